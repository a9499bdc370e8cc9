//! Reads a table's numbers, once it is known where they begin.

use super::dialect::{cells, is_empty_row};
use super::head::Head;
use super::marks::check_marks;
use super::sink::{Floats, Integers, Sink};
use super::{Decimal, Place};
use crate::array::{Array, Scalar};
use crate::files::Notes;
use anyhow::{Result, anyhow, bail};
use ndarray::ArrayView;

/// The rows from the head down.
pub(super) struct Body<Lines> {
    pub(super) lines: Lines,
    pub(super) head: Head,
    pub(super) delimiter: u8,
}

impl<'a, Lines: Iterator<Item = (usize, &'a str)> + Clone> Body<Lines> {
    /// Gives `sink` each cell that must be a number. Returns the first row that has only delimiters.
    fn pour(&self, sink: &mut impl Sink<'a>) -> Result<Option<usize>> {
        let Head { line: first_line, ref columns, cells: first_cells, labelled } = self.head;
        let empty = |line, column| {
            anyhow!("{}: the cell is empty: write nan for a missing value", Place { line, column })
        };
        let mut gap = None;
        for (line, text) in self.lines.clone() {
            if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && is_empty_row(text, self.delimiter)
            {
                gap.get_or_insert(line);
                continue;
            }
            if columns.start == 0 && sink.plain_row(text, self.delimiter, columns.end) {
                continue;
            }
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
                    (true, false) => sink.cell(Place { line, column }, cell.text)?,
                    (true, true) => return Err(empty(line, column)),
                    (false, true) => {}
                    (false, false) if labelled && column == 0 => {}
                    (false, false) if column == 0 => bail!(
                        "{}. If the line is a header above row labels, give `--numbered-header skip`",
                        empty(first_line, column)
                    ),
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
        let mut floats = Floats::default();
        let gap = self.pour(&mut floats)?;
        let Floats { reals, complex, points, commas, rounded } = floats;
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
        let mut integers = Integers(Vec::<T>::new());
        self.pour(&mut integers)?;
        self.matrix(&integers.0)
    }
}
