//! A reference result with its error bounds, and comparing against it.

use ndarray::{Array2, ArrayRef2};
use std::fmt;

/// The arithmetic that a result was computed in.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// Twice the relative error of one rounding.
    pub epsilon: f64,
    /// The smallest normal number: below it, errors are absolute.
    pub tiny: f64,
}

impl Precision {
    /// That of `f32` or `f64`.
    pub fn of<T: Into<f64>>() -> Self {
        match size_of::<T>() {
            4 => Self { epsilon: f32::EPSILON.into(), tiny: f32::MIN_POSITIVE.into() },
            _ => Self { epsilon: f64::EPSILON, tiny: f64::MIN_POSITIVE },
        }
    }
}

/// A matrix, and how far from it a correct result may lie.
#[derive(Clone, Debug)]
pub struct Expected {
    /// The reference values.
    pub values: Array2<f64>,
    /// The largest absolute error of each.
    pub tolerance: Array2<f64>,
}

/// How a result differs from its reference.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The largest absolute error among the finite values.
    pub max_error: f64,
    /// The norm of those errors over the norm of the reference.
    pub relative_error: f64,
    /// The first element that is out of bounds.
    pub mismatch: Option<Mismatch>,
}

/// An element that is out of bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub(crate) index: Vec<usize>,
    /// `real` or `imaginary`, if the element is complex.
    pub(crate) part: Option<&'static str>,
    got: f64,
    expected: f64,
    tolerance: f64,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, part, got, expected, tolerance } = self;
        if let Some(part) = part {
            write!(f, "the {part} part of ")?;
        }
        write!(
            f,
            "element {index:?} is {got:e}, and should be within {tolerance:.1e} of {expected:e}"
        )
    }
}

impl Expected {
    /// An input, which has no error.
    pub fn exact<T: Copy + Into<f64>>(values: &ArrayRef2<T>) -> Self {
        Self { values: values.mapv(Into::into), tolerance: Array2::zeros(values.raw_dim()) }
    }

    /// Compares `result`, which must have the same shape. NaN and infinity must match exactly.
    pub fn compare<T: Copy + Into<f64>>(&self, result: &ArrayRef2<T>) -> Comparison {
        assert_eq!(result.shape(), self.values.shape());
        let (mut max_error, mut error_norm, mut norm, mut mismatch) = (0f64, 0f64, 0f64, None);
        for ((row, col), &expected) in self.values.indexed_iter() {
            let (got, tolerance): (f64, _) =
                (result[[row, col]].into(), self.tolerance[[row, col]]);
            let error = (got - expected).abs();
            if error.is_finite() {
                max_error = max_error.max(error);
                (error_norm, norm) = (error_norm.hypot(error), norm.hypot(expected));
            }
            let close = error.is_finite() && error <= tolerance;
            if !(close || got == expected || got.is_nan() && expected.is_nan()) {
                mismatch.get_or_insert_with(|| Mismatch {
                    index: vec![row, col],
                    part: None,
                    got,
                    expected,
                    tolerance,
                });
            }
        }
        let relative_error = if error_norm == 0.0 { 0.0 } else { error_norm / norm };
        Comparison { max_error, relative_error, mismatch }
    }
}
