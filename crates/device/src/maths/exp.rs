//! The exponentials of `f32`.

use super::{fma, nearest_integer, polynomial, scale, two_to};
use core::f32::consts::{LN_2, LOG2_E};

/// ln 2, less `LN_2`.
const LN_2_LOW: f32 = -1.9046542e-9;

/// `(p, n)` with e^(x + low) = (1 + p) 2^n and |p| < 0.42. `low` is a correction to the last bits of `x`.
/// An `x` whose exponential is far out of range counts as one that is just out of it.
#[inline(always)]
pub(super) fn exp_parts(x: f32, low: f32) -> (f32, i32) {
    /// (e^r - 1 - r) / r^2, for |r| up to ln(2) / 2.
    const TERMS: [f32; 6] =
        [0.5, 1.6666666e-1, 4.1666493e-2, 8.333544e-3, 1.3932327e-3, 1.9763333e-4];
    let x = x.clamp(-110.0, 110.0);
    let (steps, n) = nearest_integer(x, LOG2_E);
    let r = fma(steps, -LN_2, x) + fma(steps, -LN_2_LOW, low);
    (fma(r * r, polynomial(r, TERMS), r), n)
}

#[inline]
pub(crate) fn exp(x: f32) -> f32 {
    let (p, n) = exp_parts(x, -0.0);
    scale(1.0 + p, n)
}

#[inline]
pub(crate) fn exp2(x: f32) -> f32 {
    /// 2^r, for |r| up to 1/2.
    const TERMS: [f32; 7] =
        [1.0, LN_2, 2.4022648e-1, 5.5503596e-2, 9.618499e-3, 1.339097e-3, 1.532931e-4];
    let x = x.clamp(-160.0, 160.0);
    let (steps, n) = nearest_integer(x, 1.0);
    scale(polynomial(x - steps, TERMS), n)
}

#[inline]
pub(crate) fn exp_m1(x: f32) -> f32 {
    let (p, n) = exp_parts(x.clamp(-20.0, 89.0), -0.0);
    // Half of the result, as 2^128 is out of range.
    let power = two_to(n.wrapping_sub(1));
    if n == 0 { p.copysign(x) } else { 2.0 * fma(p, power, power - 0.5) }
}
