//! The logarithms of `f32`.

use super::{fma, polynomial, two_to};
use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

/// `(f, n)` with x = (1 + f) 2^n, and 1 + f from 1/√2 to √2. `x` is positive and finite.
#[inline(always)]
pub(super) fn log_parts(x: f32) -> (f32, i32) {
    let (x, shift) = if x < f32::MIN_POSITIVE { (x * two_to(23), 23) } else { (x, 0) };
    let bits = x.to_bits() as i32;
    let n = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    (f32::from_bits(bits.wrapping_sub(n << 23) as u32) - 1.0, n - shift)
}

/// (ln(1 + f) - f) / f, for an `f` of [`log_parts`].
#[inline(always)]
fn excess(f: f32) -> f32 {
    const TERMS: [f32; 9] = [
        -4.9999988e-1,
        3.3333325e-1,
        -2.5001603e-1,
        2.0002007e-1,
        -1.6608667e-1,
        1.4180936e-1,
        -1.3245289e-1,
        1.2910962e-1,
        -7.624563e-2,
    ];
    f * polynomial(f, TERMS)
}

/// `logarithm` if `x` is positive and finite, and else what every logarithm of `x` is.
#[inline(always)]
fn or_limit(x: f32, logarithm: f32) -> f32 {
    let limit = if x == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    let logarithm = if x == f32::INFINITY { x } else { logarithm };
    if x > 0.0 { logarithm } else { limit }
}

#[inline]
pub(crate) fn ln(x: f32) -> f32 {
    let (f, n) = log_parts(x);
    or_limit(x, fma(n as f32, LN_2, fma(excess(f), f, f)))
}

#[inline]
pub(crate) fn ln_1p(x: f32) -> f32 {
    let (rounded, n) = log_parts(1.0 + x);
    // `1 + x` has lost the low bits of `x`, so scale the two terms apart. The 1 is nothing to a large `x`.
    let factor = two_to(-n);
    let f = if n < 24 { fma(x, factor, factor - 1.0) } else { rounded };
    or_limit(1.0 + x, fma(n as f32, LN_2, fma(excess(f), f, f)).copysign(x))
}

#[inline]
pub(crate) fn log2(x: f32) -> f32 {
    /// log2(e), less `LOG2_E`.
    const LOW: f32 = 1.925963e-8;
    let (f, n) = log_parts(x);
    or_limit(x, n as f32 + fma(f, LOG2_E, f * fma(excess(f), LOG2_E, LOW)))
}

#[inline]
pub(crate) fn log10(x: f32) -> f32 {
    /// log10(e), less `LOG10_E`.
    const E_LOW: f32 = -1.010305e-8;
    /// log10(2), less `LOG10_2`.
    const TWO_LOW: f32 = -1.4320989e-8;
    let (f, n) = log_parts(x);
    let small = fma(f, fma(excess(f), LOG10_E, E_LOW), n as f32 * TWO_LOW);
    or_limit(x, fma(n as f32, LOG10_2, fma(f, LOG10_E, small)))
}
