//! `activation(A W + bias)`.

use crate::{Expected, Precision};
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayViewMut1, Zip};
use std::f64::consts::SQRT_2;

unsafe extern "C" {
    /// From the system's C library.
    safe fn erfc(x: f64) -> f64;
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

/// `activation(a w + bias)` as computed in the precision of `T`.
///
/// Any error that `a` may carry is passed on, so that layers can be chained.
pub fn matmul<T: Copy + Into<f64>>(
    a: &Expected,
    w: &ArrayRef2<T>,
    bias: Option<&ArrayRef1<T>>,
    activation: Activation,
) -> Expected {
    let shape = [a.values.nrows(), w.ncols()];
    if shape.contains(&0) {
        // `ndarray` would visit each of any number of empty rows.
        return Expected::exact(&Array2::<f64>::zeros(shape));
    }
    let precision @ Precision { epsilon, tiny } = Precision::of::<T>();
    let w = w.mapv(Into::into);
    let bias = bias.map_or_else(|| Array1::zeros(w.ncols()), |bias| bias.mapv(Into::into));
    let mut values = a.values.dot(&w) + &bias;

    // A sum of n terms, in any order, is within n roundings of the sum of their magnitudes.
    let terms = (w.nrows() + 2) as f64;
    let slack = (a.values.abs() + &a.tolerance) * (terms * epsilon) + &a.tolerance;
    let mut tolerance = slack.dot(&w.abs()) + (bias.abs() * epsilon + tiny) * terms;
    Zip::from(&mut tolerance).and(&values).for_each(|tolerance, value| {
        *tolerance = if value.is_finite() { *tolerance } else { 0.0 };
    });

    let pointwise: fn(f64) -> f64 = match activation {
        Activation::None => return Expected { values, tolerance },
        Activation::Softmax => {
            let rows = Zip::from(values.rows_mut()).and(tolerance.rows_mut());
            rows.for_each(|row, tolerance| softmax(row, tolerance, precision));
            return Expected { values, tolerance };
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
    Zip::from(&mut values).and(&mut tolerance).for_each(|value, tolerance| {
        *value = pointwise(*value);
        *tolerance =
            *tolerance * STEEPEST_SLOPE + FUNCTION_ROUNDINGS * epsilon * value.abs() + floor;
    });
    Expected { values, tolerance }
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
