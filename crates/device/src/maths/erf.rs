//! The error function of `f32`, and its complement.

use super::exp::{exp, exp_parts};
use super::{exact_product, fma, polynomial, scale};

#[inline]
pub(crate) fn erf(x: f32) -> f32 {
    /// erf(x) / x - 1, in x^2, up to 1.
    const NEAR: [f32; 7] = [
        1.2837917e-1,
        -3.761263e-1,
        1.1283618e-1,
        -2.6855126e-2,
        5.190734e-3,
        -8.0307614e-4,
        7.920368e-5,
    ];
    /// ln(erfc x), in x - 1, from 1 to 4.
    const FAR: [f32; 7] = [
        -1.8496056,
        -2.638963,
        -8.431687e-1,
        -4.1279294e-2,
        9.4845295e-3,
        -1.5061275e-3,
        9.6969874e-5,
    ];
    if x.abs() >= 1.0 {
        (1.0 - exp(polynomial(x.abs().min(4.0) - 1.0, FAR))).copysign(x)
    } else {
        fma(polynomial(x * x, NEAR), x, x)
    }
}

#[inline]
pub(crate) fn erfc(x: f32) -> f32 {
    /// (1 + 2 x) e^(x^2) erfc(x) - 1, in q = (x - 2) / (x + 2), from 0 to 10.2: the form of Shepherd and Laframboise.
    const TERMS: [f32; 11] = [
        2.769784e-1,
        -9.2763826e-2,
        -1.6603217e-1,
        1.6405097e-1,
        -5.41969e-2,
        -8.0254115e-3,
        8.615128e-3,
        1.2109772e-3,
        -1.2478045e-3,
        -2.9762523e-4,
        5.8414338e-5,
    ];
    let size = x.abs().clamp(0.0, 10.2);
    // 1. The two quotients. Each is corrected by its residual, as the sums in them are rounded.
    let inverse = 1.0 / (size + 2.0);
    let q = (size - 2.0) * inverse;
    let q = fma(fma(-q, size, fma(-2.0, q + 1.0, size)), inverse, q);
    let (excess, inverse) = (polynomial(q, TERMS), 1.0 / fma(2.0, size, 1.0));
    let ratio = fma(excess, inverse, inverse);
    let ratio = fma(fma(-2.0 * ratio, size, 1.0 - ratio) + excess, inverse, ratio);
    // 2. Multiply by e^(-x^2). The square's rounding error would grow in the exponential.
    let (square, low) = exact_product(-size, size);
    let (p, n) = exp_parts(square, low);
    let tail = scale(fma(p, ratio, ratio), n);
    if x < 0.0 { 2.0 - tail } else { tail }
}
