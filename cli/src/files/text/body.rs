//! Reads a table's numbers, once it is known where they begin.

use super::dialect::{cells, is_empty_row};
use super::head::Head;
use super::number::{is_integer, may_be_grouped, parse_cell, parse_plain};
use super::{Decimal, Place, not_a_number};
use crate::array::{Array, Scalar, Value};
use crate::files::Notes;
use anyhow::{Result, anyhow, bail, ensure};
use inbounds::Complex;
use ndarray::ArrayView;

/// The rows from the head down.
pub(super) struct Body<Lines> {
    pub(super) lines: Lines,
    pub(super) head: Head,
    pub(super) delimiter: u8,
}

/// What has been seen of one of the two decimal marks.
#[derive(Default)]
struct Sightings<'a> {
    first: Option<(Place, &'a str)>,
    /// Whether it has stood where it cannot be separating thousands.
    is_decimal: bool,
}

impl<'a> Sightings<'a> {
    #[inline]
    fn look(&mut self, mark: char, place: Place, text: &'a str) {
        if !self.is_decimal && text.contains(mark) {
            self.first.get_or_insert((place, text));
            self.is_decimal = !may_be_grouped(text, mark) || text.ends_with(['i', 'j', ')']);
        }
    }
}

impl<'a, Lines: Iterator<Item = (usize, &'a str)> + Clone> Body<Lines> {
    /// Shows `visit` each cell that must be a number. Returns the first row that has only delimiters
    /// and lies above another.
    fn for_each_cell(
        &self,
        mut visit: impl FnMut(Place, &'a str) -> Result<()>,
    ) -> Result<Option<usize>> {
        let Head { line: first_line, ref columns, cells: first_cells, labelled } = self.head;
        let empty = |line, column| {
            anyhow!("{}: the cell is empty: write nan for a missing value", Place { line, column })
        };
        let (mut pending_gap, mut gap) = (None, None);
        for (line, text) in self.lines.clone() {
            if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && is_empty_row(text, self.delimiter)
            {
                pending_gap.get_or_insert(line);
                continue;
            }
            gap = gap.or(pending_gap);
            let ragged = |column: usize| {
                let (found, place) = (cells(text, self.delimiter).count(), Place { line, column });
                let decimals = self.delimiter == b',' && found.max(first_cells) == 2;
                let hint = if decimals {
                    ". If its commas are decimal commas, give `--decimal comma`"
                } else {
                    ""
                };
                let noun = if found == 1 { "cell" } else { "cells" };
                anyhow!(
                    "{place}: the row has {found} {noun}, and that on line {first_line} has {first_cells}{hint}"
                )
            };
            let mut count = 0;
            for (column, cell) in cells(text, self.delimiter).enumerate() {
                match (columns.contains(&column), cell.text.is_empty()) {
                    (true, false) => visit(Place { line, column }, cell.text)?,
                    (true, true) => return Err(empty(line, column)),
                    (false, true) => {}
                    (false, false) if labelled && column == 0 => {}
                    (false, false) if column < first_cells => {
                        return Err(empty(first_line, column));
                    }
                    (false, false) => return Err(ragged(column)),
                }
                count += 1;
            }
            if count < columns.end {
                return Err(ragged(count));
            }
        }
        Ok(gap)
    }

    fn matrix<T: Scalar>(&self, values: &[T]) -> Result<Array> {
        let cols = self.head.columns.len();
        Array::from_view(ArrayView::from_shape(&[values.len() / cols, cols][..], values)?)
    }

    pub(super) fn read(&self, decimal: Option<Decimal>, notes: &mut Notes) -> Result<Array> {
        let (mut reals, mut complex) = (Vec::new(), Vec::<Complex<f64>>::new());
        let (mut points, mut commas, mut rounded) =
            (Sightings::default(), Sightings::default(), None);
        let gap = self.for_each_cell(|place, text| {
            points.look('.', place, text);
            let value = match parse_plain(text) {
                Some(value) => Value::Real(value),
                None => {
                    commas.look(',', place, text);
                    parse_cell(text).ok_or_else(|| anyhow!(not_a_number(place, text)))?
                }
            };
            if let Value::Real(value) = value
                && value.abs() >= 2f64.powi(53)
                && text.parse::<i128>().is_ok_and(|exact| exact != value as i128)
            {
                rounded.get_or_insert(place);
            }
            match value {
                Value::Real(value) if complex.is_empty() => reals.push(value),
                value => complex.extend(
                    std::mem::take(&mut reals)
                        .into_iter()
                        .map(Complex::from)
                        .chain([value.complex()]),
                ),
            }
            Ok(())
        })?;
        check_marks(points, commas, self.delimiter, decimal)?;
        notes.extend(
            gap.map(|line| format!("skipping rows of empty cells, the first on line {line}")),
        );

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
        let mut values = Vec::new();
        self.for_each_cell(|_, text| {
            ensure!(is_integer(text));
            values.push(
                T::from_value(Value::Integer(text.parse()?))
                    .ok_or_else(|| anyhow!("out of range"))?,
            );
            Ok(())
        })?;
        self.matrix(&values)
    }
}

/// Refuses a mark that has been read as decimal, but may be separating thousands.
fn check_marks(
    points: Sightings<'_>,
    commas: Sightings<'_>,
    delimiter: u8,
    asked: Option<Decimal>,
) -> Result<()> {
    const RESAVE: &str = "save the numbers without separators between thousands";
    if let (Some((place, text)), Some((other, other_text))) = (points.first, commas.first) {
        bail!(
            "{place}: {text:?} has a point, but {other_text:?} at {other} has a comma: use one decimal mark, and {RESAVE}"
        );
    }
    // Semicolons part the cells where commas are decimal.
    let (seen, mark, name, usual) = match commas.first {
        Some(_) => (commas, Decimal::Comma, "comma", delimiter == b';'),
        None => (points, Decimal::Point, "point", delimiter != b';'),
    };
    match seen.first {
        Some((place, text)) if !seen.is_decimal && !usual && asked != Some(mark) => {
            bail!(
                "{place}: the {name} in {text:?} may be decimal or separate thousands: give `--decimal {name}`, or {RESAVE}"
            )
        }
        _ => Ok(()),
    }
}
