//! Signed 16-bit samples that were saved as unsigned ones.

use crate::{Array, DType};
use anyhow::{Result, ensure};

const RANGE: f64 = 65536.0;

fn is_16_bits(part: f64) -> bool {
    part.fract() == 0.0 && (0.0..RANGE).contains(&part)
}

/// Runs `$body` with the numbers of a complex array.
macro_rules! with_parts {
    ($array:expr, $method:ident, $parts:ident => $body:expr) => {
        match $array.dtype() {
            DType::Complex64 => {
                let $parts = $array.$method::<f32>();
                $body
            }
            _ => {
                let $parts = $array.$method::<f64>();
                $body
            }
        }
    };
}

#[allow(clippy::useless_conversion, reason = "the parts have one of two types")]
impl Array {
    /// Whether this complex array holds whole numbers that crowd both ends of 0 to 65535, as small signed ones then do.
    pub fn looks_unsigned(&self) -> bool {
        let mut quarters = [0usize; 4];
        let all_fit = with_parts!(self, elements, parts => parts.iter().map(|&part| f64::from(part)).all(|part| {
            quarters[(part / RANGE * 4.0) as usize % 4] += usize::from(part != 0.0);
            is_16_bits(part)
        }));
        let [low, a, b, high] = quarters;
        all_fit && low.min(high) > 2 * (a + b)
    }

    /// Takes each part of this complex array as the bits of an `int16`.
    pub fn make_signed(&mut self) -> Result<()> {
        with_parts!(self, elements_mut, parts => parts.iter_mut().try_for_each(|part| {
            let value = f64::from(*part);
            ensure!(is_16_bits(value), "--signed is for whole numbers from 0 to 65535, and it holds {value}");
            *part = (value as u16).cast_signed().into();
            Ok(())
        }))
    }
}
