//! The functions that are written once for `f32` and `f64`.

use crate::Real;

#[inline(always)]
pub(crate) fn positive_part<T: Real>(value: T) -> T {
    if value <= T::ZERO { T::ZERO } else { value }
}

#[inline]
pub(crate) fn rem_euclid<T: Real>(x: T, divisor: T) -> T {
    let rest = x.fmod(divisor);
    if rest < T::ZERO { rest + divisor.abs() } else { rest }
}

#[inline]
pub(crate) fn div_euclid<T: Real>(x: T, divisor: T) -> T {
    let quotient = (x / divisor).trunc();
    if x.fmod(divisor) < T::ZERO { quotient - T::ONE.copysign(divisor) } else { quotient }
}

/// Squares and multiplies. The loop unrolls if `exponent` is a constant.
#[inline(always)]
pub(crate) fn powi<T: Real>(mut base: T, exponent: i32) -> T {
    let (mut power, mut bits) = (T::ONE, exponent.unsigned_abs());
    while bits != 0 {
        if bits & 1 != 0 {
            power *= base;
        }
        (base, bits) = (base * base, bits >> 1);
    }
    if exponent < 0 { T::ONE / power } else { power }
}

#[inline]
pub(crate) fn hypot<T: Real>(x: T, y: T) -> T {
    // Scale by a power of two where a square would overflow or underflow.
    let (size, up, down) = (x.abs().max(y.abs()), T::RESCALE, T::ONE / T::RESCALE);
    let (before, after) = if size > T::SQUARABLE {
        (down, up)
    } else if size < T::ONE / T::SQUARABLE {
        (up, down)
    } else {
        (T::ONE, T::ONE)
    };
    let (x, y) = (x * before, y * before);
    // An infinity wins over a NaN.
    if size == T::INFINITY { size } else { x.mul_add(x, y * y).sqrt() * after }
}
