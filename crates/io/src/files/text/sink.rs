//! Gathers a table's cells as numbers.

use super::doubts::Sightings;
use super::number::{parse_cell, parse_plain};
use super::{Place, not_a_number};
use crate::array::{Scalar, Value};
use anyhow::{Context, Result, anyhow};
use inbounds_runtime::Complex;

/// `f64` holds every whole number below this.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

/// What takes the cells of a table.
pub(super) trait Sink<'a> {
    fn cell(&mut self, place: Place, text: &'a str) -> Result<()>;

    /// May take a whole row of `width` cells at once, if nothing about it needs care.
    fn plain_row(&mut self, _line: &str, _delimiter: u8, _width: usize) -> bool {
        false
    }
}

/// Real numbers, until a complex one comes.
#[derive(Default)]
pub(super) struct Floats<'a> {
    pub(super) reals: Vec<f64>,
    pub(super) complex: Vec<Complex<f64>>,
    pub(super) points: Sightings<'a>,
    pub(super) commas: Sightings<'a>,
    /// The first whole number that `f64` does not hold.
    pub(super) rounded: Option<Place>,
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
            let quote = usize::from(rest.first() == Some(&b'"'));
            match fast_float2::parse_partial::<f64, _>(&rest[quote..]) {
                Ok((value, len))
                    if value.abs() < EXACT_BELOW
                        && (quote == 0 || rest.get(len + 1) == Some(&b'"')) =>
                {
                    self.reals.push(value);
                    match &rest[len + 2 * quote..] {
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
pub(super) struct Integers<T>(pub(super) Vec<T>);

impl<T: Scalar> Sink<'_> for Integers<T> {
    fn cell(&mut self, _: Place, text: &str) -> Result<()> {
        self.0.push(T::from_value(Value::Integer(text.parse()?)).context("it is out of range")?);
        Ok(())
    }
}
