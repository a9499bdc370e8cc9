//! The steps of a product of real matrices, each with its error: the sums, added terms and the activation.

use crate::{Expected, Precision};
use ndarray::{Array2, ArrayRef1, ArrayRef2, ArrayViewMut1, Axis, Zip};
use std::f64::consts::SQRT_2;

unsafe extern "C" {
    /// From the system's C library.
    pub(crate) safe fn erfc(x: f64) -> f64;
}

/// The roundings allowed to an elementary function.
const FUNCTION_ROUNDINGS: f64 = 8.0;
/// No activation is steeper than GELU.
const STEEPEST_SLOPE: f64 = 1.13;

/// What is applied to a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Activation {
    None,
    Relu,
    Tanh,
    Sigmoid,
    Gelu,
    Softmax,
}

/// Where a product rounds.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// What the operands are rounded to first. Exact ones have zeros here.
    pub operands: Precision,
    /// What sums and activations are worked out in.
    pub sums: Precision,
    /// What the result is rounded to last, if that is less.
    pub result: Precision,
    /// Whether each number has two parts, which round apart.
    pub is_complex: bool,
}

impl Arithmetic {
    /// That of tensors with NumPy's type name `dtype`, at the precision of this name.
    pub fn of(dtype: &str, precision: impl ToString) -> Self {
        let exact = Precision { epsilon: 0.0, tiny: 0.0 };
        let digits = |digits: i32, tiny: i32| Precision {
            epsilon: 2f64.powi(1 - digits),
            tiny: 2f64.powi(tiny),
        };
        let operands = match &*precision.to_string() {
            "split" => Precision { epsilon: 0.0, ..digits(8, -133) },
            "tf32" => digits(11, -136),
            "bf16" => digits(8, -133),
            _ => exact,
        };
        let result = match dtype {
            "bfloat16" => digits(8, -133),
            "float16" => digits(11, -24),
            _ => exact,
        };
        let sums = match dtype {
            "float64" | "complex128" => Precision::of::<f64>(),
            _ => Precision::of::<f32>(),
        };
        Self { operands, sums, result, is_complex: dtype.starts_with("complex") }
    }
}

/// The most that rounding to `precision` changes a number of this `size`.
fn rounding(precision: Precision, size: f64) -> f64 {
    if size.is_finite() { (precision.epsilon * size + precision.tiny) / 2.0 } else { 0.0 }
}

/// `activation(a w + bias)` as computed in `arithmetic`.
///
/// Any error that `a` may carry is passed on, so that layers can be chained.
pub fn matmul<T: Copy + Into<f64>>(
    a: &Expected,
    w: &ArrayRef2<T>,
    bias: Option<&ArrayRef1<T>>,
    activation: Activation,
    arithmetic: Arithmetic,
) -> Expected {
    let shape = [a.values.nrows(), w.ncols()];
    if shape.contains(&0) {
        // `ndarray` would visit each of any number of empty rows.
        return Expected::exact(&Array2::<f64>::zeros(shape));
    }
    let mut expected = sums(a, &w.mapv(Into::into), arithmetic);
    if let Some(bias) = bias {
        add(
            &mut expected,
            &Expected::exact(&bias.view().insert_axis(Axis(0))),
            w.nrows(),
            arithmetic,
        );
    }
    finish(expected, activation, arithmetic)
}

/// `a w`, with room for two more terms in each sum.
pub(crate) fn sums(a: &Expected, w: &ArrayRef2<f64>, arithmetic: Arithmetic) -> Expected {
    let Arithmetic { operands, sums: Precision { epsilon, tiny }, .. } = arithmetic;
    // A sum of n terms, in any order, is within n roundings of the sum of their magnitudes.
    let terms = (w.nrows() + 2) as f64;
    let a_error = a.values.abs().mapv(|size| rounding(operands, size)) + &a.tolerance;
    let a_size = a.values.abs() + &a_error;
    let slack = &a_size * (terms * epsilon) + a_error;
    let mut tolerance = slack.dot(&w.abs()) + tiny * terms;
    if operands.tiny > 0.0 {
        tolerance += &a_size.dot(&w.abs().mapv(|size| rounding(operands, size)));
    }
    Expected { values: a.values.dot(w), tolerance }
}

/// Adds `term`, which may be one row or column, to `sums` of `inner` terms. It may join them at any point.
pub(crate) fn add(sums: &mut Expected, term: &Expected, inner: usize, arithmetic: Arithmetic) {
    let roundings = (inner + 2) as f64;
    sums.values += &term.values;
    sums.tolerance +=
        &(term.values.abs() * (roundings * arithmetic.sums.epsilon) + &term.tolerance);
}

/// Applies `activation` to complete sums, and rounds them to the result's type.
pub(crate) fn finish(
    mut expected: Expected,
    activation: Activation,
    arithmetic: Arithmetic,
) -> Expected {
    let Arithmetic { sums, result, .. } = arithmetic;
    Zip::from(&mut expected.tolerance).and(&expected.values).for_each(|tolerance, value| {
        *tolerance = if value.is_finite() { *tolerance } else { 0.0 };
    });
    let round = |Expected { values, tolerance }: &mut Expected| {
        Zip::from(values).and(tolerance).for_each(|value, error| {
            *error += rounding(result, value.abs() + *error);
        });
    };
    if activation == Activation::Softmax {
        // It reads the stored result.
        round(&mut expected);
    }
    activate(&mut expected, activation, sums);
    round(&mut expected);
    expected
}

fn activate(
    Expected { values, tolerance }: &mut Expected,
    activation: Activation,
    precision: Precision,
) {
    let Precision { epsilon, tiny } = precision;
    let pointwise: fn(f64) -> f64 = match activation {
        Activation::None => return,
        Activation::Softmax => {
            let rows = Zip::from(values.rows_mut()).and(tolerance.rows_mut());
            return rows.for_each(|row, tolerance| softmax(row, tolerance, precision));
        }
        Activation::Relu => |x| if x < 0.0 { 0.0 } else { x },
        Activation::Tanh => f64::tanh,
        Activation::Sigmoid => |x| 0.5 * (1.0 + (x / 2.0).tanh()),
        Activation::Gelu => {
            |x| if x == f64::NEG_INFINITY { 0.0 } else { x * erfc(-x / SQRT_2) / 2.0 }
        }
    };
    // This form of the sigmoid has an absolute error, not a relative one.
    let floor = if activation == Activation::Sigmoid { f64::EPSILON } else { tiny };
    Zip::from(values).and(tolerance).for_each(|value, tolerance| {
        *value = pointwise(*value);
        *tolerance =
            *tolerance * STEEPEST_SLOPE + FUNCTION_ROUNDINGS * epsilon * value.abs() + floor;
    });
}

fn softmax(mut row: ArrayViewMut1<f64>, mut tolerance: ArrayViewMut1<f64>, precision: Precision) {
    let largest = |values: &ArrayRef1<f64>| values.fold(f64::NEG_INFINITY, |top, &x| top.max(x));
    let (top, input_error) = (largest(&row), largest(&tolerance));
    let sum: f64 = row.iter().map(|x| (x - top).exp()).sum();
    let roundings = row.len() as f64 + 2.0 * FUNCTION_ROUNDINGS;
    Zip::from(&mut row).and(&mut tolerance).for_each(|value, tolerance| {
        let exponent = *value - top;
        *value = exponent.exp() / sum;
        // Each logit and the normaliser may both be off by the input's error.
        let relative = (2.0 * input_error).exp_m1() + (roundings - exponent) * precision.epsilon;
        *tolerance = if *value > 0.0 { (*value * relative).min(1.0) } else { 0.0 } + precision.tiny;
    });
}
