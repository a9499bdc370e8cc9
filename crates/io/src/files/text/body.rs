//! Reads a table's numbers, once it is known where they are.

use super::columns::Role;
use super::dialect::{Dialect, comment, without_remark};
use super::doubts::check_marks;
use super::number::{flaw, parse_cell};
use super::sink::{Floats, Integers, Sink};
use super::{Decimal, Place, lines};
use crate::array::{Array, Scalar};
use crate::files::Notes;
use anyhow::{Result, anyhow, bail, ensure};
use ndarray::ArrayView;

pub(super) struct Body<'a> {
    pub(super) text: &'a str,
    pub(super) dialect: &'a Dialect,
    /// The number of lines down to the header's end.
    pub(super) top: usize,
    /// The line that gave the `roles`.
    pub(super) first: usize,
    pub(super) roles: &'a [Role],
}

impl<'a> Body<'a> {
    /// Gives `sink` each cell that must be a number. Returns a note on each kind of line that it skips.
    fn pour(&self, sink: &mut impl Sink<'a>) -> Result<Notes> {
        let is_plain = self.roles.iter().all(|&role| role == Role::Number);
        let (mut blank, mut empty, mut remark, mut last) = (None, None, None, 0);
        for (line, whole) in lines(self.text).skip(self.top) {
            if is_plain && sink.plain_row(whole, self.dialect.delimiter, self.roles.len()) {
                last = line;
                continue;
            }
            let text = if comment(whole).is_some() && !self.is_marked_row(whole) {
                ""
            } else {
                without_remark(whole)
            };
            if text.len() < whole.len() && (self.top > 0 || line >= self.first) {
                remark.get_or_insert(line);
            }
            if !self.dialect.is_empty_row(text) {
                self.row(line, text, last, sink)?;
                last = line;
            } else if (self.top > 0 || last > 0 || !text.trim().is_empty())
                && text.len() == whole.len()
            {
                (if text.trim_matches(' ').is_empty() { &mut blank } else { &mut empty })
                    .get_or_insert(line);
            }
        }
        let kinds = [
            ("blank lines", blank.filter(|&line| line < last)),
            ("rows of empty cells", empty),
            ("comments", remark),
        ];
        let note = |(kind, line): (_, Option<_>)| {
            Some(format!("skipping {kind}, the first on line {}", line?))
        };
        Ok(kinds.into_iter().filter_map(note).collect())
    }

    /// Whether a line that starts like a comment is a row with a label such as `#2` or `% change`.
    fn is_marked_row(&self, line: &str) -> bool {
        let cells: Vec<_> = self.dialect.cells(line).collect();
        self.roles[0] == Role::Label
            && !line.starts_with("# ")
            && self.roles.iter().rposition(|&role| role == Role::Number) < Some(cells.len())
            && cells.len() <= self.roles.len() + 1
            && cells.iter().any(|cell| parse_cell(cell.text).is_some())
    }

    fn if_header(&self) -> String {
        format!(". If line {0} is a title or a header, give `--header-rows {0}`", self.first)
    }

    /// What may help with a row that has an empty cell, or a `faulty` one in some column.
    fn advice(&self, line: usize, text: &str, faulty: Option<(usize, &str)>) -> String {
        let has_numbers = self.dialect.cells(text).any(|cell| parse_cell(cell.text).is_some());
        let may_be_header =
            line == self.first && (self.top == 0 && faulty.is_some() || !has_numbers);
        let header = if may_be_header { self.if_header() } else { String::new() };
        let is_label = |&(column, cell): &(usize, &str)| {
            !self.roles[..column].contains(&Role::Number) && flaw(cell).is_none_or(str::is_empty)
        };
        match faulty.filter(is_label) {
            Some(_) if line > self.first => {
                ". If the line is a footer or a remark, put # and a space before it".to_owned()
            }
            Some((column, _)) if has_numbers => format!(
                "{header}. If the column holds labels, give `--label-columns {}`",
                column + 1
            ),
            _ => header,
        }
    }

    /// `last` is the line of the row before.
    fn row(&self, line: usize, text: &'a str, last: usize, sink: &mut impl Sink<'a>) -> Result<()> {
        let first = self.first;
        let empty = |line, column| {
            format!("{}: the cell is empty: write nan for a missing value", Place { line, column })
        };
        let ragged = |column| {
            let (found, width) = (self.dialect.cells(text).count(), self.roles.len());
            let hint = match self.dialect.delimiter == b',' && found.max(width) == 2 {
                true => ". If its commas are decimal commas, give `--decimal comma`".to_owned(),
                false if last == first => self.if_header(),
                false => String::new(),
            };
            let (place, noun) = (Place { line, column }, if found == 1 { "cell" } else { "cells" });
            anyhow!(
                "{place}: the row has {found} {noun}, and that on line {first} has {width}{hint}"
            )
        };
        let mut count = 0;
        for (column, cell) in self.dialect.cells(text).enumerate() {
            match (self.roles.get(column), cell.text.is_empty()) {
                (Some(Role::Number), false) => {
                    sink.cell(Place { line, column }, cell.text).map_err(|error| {
                        anyhow!("{error}{}", self.advice(line, text, Some((column, cell.text))))
                    })?
                }
                (Some(Role::Number), true) => {
                    bail!("{}{}", empty(line, column), self.advice(line, text, None))
                }
                (Some(Role::Margin), false) => {
                    bail!("{}{}", empty(first, column), self.if_header())
                }
                (None, false) => return Err(ragged(column)),
                (Some(Role::Label), _) | (_, true) => {}
            }
            count += 1;
        }
        if self.roles.iter().skip(count).any(|&role| role == Role::Number) {
            Err(ragged(count))
        } else {
            Ok(())
        }
    }

    fn matrix<T: Scalar>(&self, values: &[T]) -> Result<Array> {
        let cols = self.roles.iter().filter(|&&role| role == Role::Number).count();
        ensure!(!values.is_empty(), "it holds no numbers");
        Array::from_view(ArrayView::from_shape(&[values.len() / cols, cols][..], values)?)
    }

    pub(super) fn read(&self, decimal: Option<Decimal>, notes: &mut Notes) -> Result<Array> {
        let mut floats = Floats::default();
        notes.extend(self.pour(&mut floats)?);
        let Floats { reals, complex, points, commas, rounded } = floats;
        check_marks(points, commas, self.dialect.delimiter, decimal)?;
        if let Some(place) = rounded {
            if let Ok(exact) = self.integers::<i64>().or_else(|_| self.integers::<u64>()) {
                return Ok(exact);
            }
            notes.push(format!("{place}: whole numbers past 2^53 are rounded to float64"));
        }
        if complex.is_empty() { self.matrix(&reals) } else { self.matrix(&complex) }
    }

    /// The table as integers, if every cell is one that `T` holds.
    fn integers<T: Scalar>(&self) -> Result<Array> {
        let mut integers = Integers(Vec::<T>::new());
        self.pour(&mut integers)?;
        self.matrix(&integers.0)
    }
}
