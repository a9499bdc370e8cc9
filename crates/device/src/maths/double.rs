//! The functions of `f64`: `libm`'s, with two corrections.

use crate::Real;

pub(crate) use libm::{
    acos, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, erf, erfc, exp, exp2, expm1 as exp_m1,
    fmod, log as ln, log1p as ln_1p, log2, log10, sin, sincos as sin_cos, sinh, tan, tanh,
};

/// `libm` gives a number for some negative arguments.
#[inline]
pub(crate) fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// `libm` is hundreds of ulps off for an exponent beyond 2^31.
#[inline]
pub(crate) fn powf(x: f64, y: f64) -> f64 {
    let power = libm::pow(x, y);
    if y.abs() <= 2147483648.0 || !y.is_finite() || !power.is_finite() || power == 0.0 {
        return power;
    }
    // The power is in range, so |x| is 1 + t with |t| below 2^-21. Its logarithm is y (t - t^2/2 + t^3/3), in two parts.
    let t = x.abs() - 1.0;
    let (first, rest) = (y * t, t * (t / 3.0 - 0.5));
    let high = Real::mul_add(first, rest, first);
    let low = Real::mul_add(first, rest, first - high) + Real::mul_add(y, t, -first);
    let size = exp(high).min(f64::MAX);
    Real::mul_add(size, low, size).copysign(power)
}
