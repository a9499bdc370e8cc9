//! Reads a table's numbers, once it is known where they begin.

use super::dialect::{cells, is_empty_row};
use super::head::Head;
use super::number::{may_be_grouped, parse_cell, parse_plain};
use super::{Decimal, Place, not_a_number};
use crate::array::{Array, Scalar, Value};
use crate::files::Notes;
use anyhow::{Context, Result, anyhow, bail};
use inbounds::Complex;
use ndarray::ArrayView;

/// `f64` holds every whole number below this.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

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

/// What takes the cells of a table.
trait Sink<'a> {
    fn cell(&mut self, place: Place, text: &'a str) -> Result<()>;

    /// May take a whole row of `width` cells at once, if nothing about it needs care.
    fn plain_row(&mut self, _line: &str, _delimiter: u8, _width: usize) -> bool {
        false
    }
}

/// Real numbers, until a complex one comes.
#[derive(Default)]
struct Floats<'a> {
    reals: Vec<f64>,
    complex: Vec<Complex<f64>>,
    points: Sightings<'a>,
    commas: Sightings<'a>,
    /// The first whole number that `f64` does not hold.
    rounded: Option<Place>,
}

impl<'a> Sink<'a> for Floats<'a> {
    fn cell(&mut self, place: Place, text: &'a str) -> Result<()> {
        self.points.look('.', place, text);
        let value = match parse_plain(text) {
            Some(value) => Value::Real(value),
            None => {
                self.commas.look(',', place, text);
                parse_cell(text).ok_or_else(|| anyhow!(not_a_number(place, text)))?
            }
        };
        if let Value::Real(value) = value
            && value.abs() >= EXACT_BELOW
            && text.parse::<i128>().is_ok_and(|exact| exact != value as i128)
        {
            self.rounded.get_or_insert(place);
        }
        match value {
            Value::Real(value) if self.complex.is_empty() => self.reals.push(value),
            value => {
                let earlier = std::mem::take(&mut self.reals).into_iter().map(Complex::from);
                self.complex.extend(earlier.chain([value.complex()]));
            }
        }
        Ok(())
    }

    #[inline]
    fn plain_row(&mut self, line: &str, delimiter: u8, width: usize) -> bool {
        let (mut rest, start) = (line.as_bytes(), self.reals.len());
        if !self.complex.is_empty() || !self.points.is_decimal && rest.contains(&b'.') {
            return false;
        }
        loop {
            while let [b' ', after @ ..] = rest {
                rest = after;
            }
            match fast_float2::parse_partial::<f64, _>(rest) {
                Ok((value, len)) if value.abs() < EXACT_BELOW => {
                    self.reals.push(value);
                    match &rest[len..] {
                        [] if self.reals.len() - start == width => return true,
                        [next, after @ ..] if *next == delimiter => rest = after,
                        _ => break,
                    }
                }
                _ => break,
            }
        }
        self.reals.truncate(start);
        false
    }
}

/// Whole numbers, each of which `T` must hold.
struct Integers<T>(Vec<T>);

impl<T: Scalar> Sink<'_> for Integers<T> {
    fn cell(&mut self, _: Place, text: &str) -> Result<()> {
        self.0.push(T::from_value(Value::Integer(text.parse()?)).context("it is out of range")?);
        Ok(())
    }
}

impl<'a, Lines: Iterator<Item = (usize, &'a str)> + Clone> Body<Lines> {
    /// Gives `sink` each cell that must be a number. Returns the first row that has only delimiters
    /// and lies above another.
    fn pour(&self, sink: &mut impl Sink<'a>) -> Result<Option<usize>> {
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
