//! The hyperbolic functions of `f32`, and their inverses.

use super::exp::{exp, exp_parts};
use super::log::ln_1p;
use super::{fma, odd_series, scale};
use crate::Real;
use core::f32::consts::LN_2;

/// From here on, asinh x and acosh x are ln(2 x) to the last bit.
const LARGE: f32 = 4096.0;

/// e^|x| / 2, which is finite a little further than e^|x|.
#[inline(always)]
fn half_exp(x: f32) -> f32 {
    let (p, n) = exp_parts(x.abs(), -0.0);
    scale(1.0 + p, n.wrapping_sub(1))
}

#[inline]
pub(crate) fn sinh(x: f32) -> f32 {
    const TERMS: [f32; 4] = [1.6666667e-1, 8.333311e-3, 1.9842635e-4, 2.783925e-6];
    let half = half_exp(x);
    if x.abs() < 1.0 { odd_series(x, TERMS) } else { fma(-0.25, 1.0 / half, half).copysign(x) }
}

#[inline]
pub(crate) fn cosh(x: f32) -> f32 {
    let half = half_exp(x);
    fma(0.25, 1.0 / half, half)
}

#[inline]
pub(crate) fn tanh(x: f32) -> f32 {
    const TERMS: [f32; 5] =
        [-3.3333284e-1, 1.3331488e-1, -5.374341e-2, 2.0650815e-2, -5.7177646e-3];
    let far = fma(-2.0, 1.0 / (exp(2.0 * x.abs().min(10.0)) + 1.0), 1.0);
    if x.abs() >= 0.62 { far.copysign(x) } else { odd_series(x, TERMS) }
}

#[inline]
pub(crate) fn asinh(x: f32) -> f32 {
    // ln(x + sqrt(x^2 + 1)), with 1 taken out of the root so that a small x keeps its digits.
    let size = x.abs();
    let excess = fma(size, size / (1.0 + Real::sqrt(fma(x, x, 1.0))), size);
    let (excess, term) = if size < LARGE { (excess, 0.0) } else { (size - 1.0, LN_2) };
    (ln_1p(excess) + term).copysign(x)
}

#[inline]
pub(crate) fn acosh(x: f32) -> f32 {
    // ln(x + sqrt(x^2 - 1)), in t = x - 1.
    let t = if x < 1.0 { f32::NAN } else { x - 1.0 };
    let (root, term) = if x < LARGE { (Real::sqrt(fma(t, t, 2.0 * t)), 0.0) } else { (0.0, LN_2) };
    ln_1p(t + root) + term
}

#[inline]
pub(crate) fn atanh(x: f32) -> f32 {
    let size = x.abs();
    (0.5 * ln_1p(2.0 * size / (1.0 - size))).copysign(x)
}
