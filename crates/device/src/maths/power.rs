//! Powers and cube roots of `f32`.

use super::exp::exp_parts;
use super::log::log_parts;
use super::{exact_product, fma, polynomial, scale, two_to};
use crate::Real;

/// ln x as a sum of two, to about 34 bits. `x` is positive and finite.
#[inline(always)]
fn long_ln(x: f32) -> (f32, f32) {
    /// ln 2 in two parts. The first has 16 bits, so its product with an exponent is exact.
    const LN_2: [f32; 2] = [45426.0 / 65536.0, 1.4286068e-6];
    const TWO_THIRDS: f32 = 2.0 / 3.0;
    /// (2 atanh(s) - 2 s) / s^3 - `TWO_THIRDS`, in s^2.
    const TERMS: [f32; 4] = [-3.0098526e-8, 4.0000334e-1, 2.853738e-1, 2.3580712e-1];
    // 1. ln(1 + f) is 2 atanh(s), where s = f / (2 + f). The residual of that division gives its low part.
    let (f, n) = log_parts(x);
    let inverse = 1.0 / (2.0 + f);
    let s = f * inverse;
    let s_low = fma(-s, f, fma(-2.0, s, f)) * inverse;
    // 2. The series is 2 s + 2/3 s^3 + ..., and its second term needs a low part too.
    let (square, square_low) = exact_product(s, s);
    let (cube, cube_low) = exact_product(square, s);
    let (second, low) = exact_product(cube, TWO_THIRDS);
    let low = fma(fma(square_low, s, cube_low), TWO_THIRDS, low);
    let low = fma(2.0 * s_low, 1.0 + fma(square, square, square), low);
    let low = fma(cube, polynomial(square, TERMS), low);
    // 3. Add n ln 2 and those, from the largest, and keep the rounding errors.
    let (sum, first_error) = exact_sum(n as f32 * LN_2[0], 2.0 * s);
    let (sum, second_error) = exact_sum(sum, second);
    exact_sum(sum, fma(n as f32, LN_2[1], first_error + second_error + low))
}

/// `large + small`, and its rounding error. `large` is 0, or has the larger magnitude.
#[inline(always)]
fn exact_sum(large: f32, small: f32) -> (f32, f32) {
    let sum = large + small;
    (sum, (large - sum) + small)
}

#[inline]
pub(crate) fn powf(x: f32, y: f32) -> f32 {
    // 1. |x|^y is e^(y ln |x|). That exponent's absolute error is the result's relative one, so it needs a low part.
    let size = x.abs();
    let (ln, ln_low) = long_ln(size);
    let ln = if size == 0.0 { f32::NEG_INFINITY } else { ln };
    let ln = if size.is_finite() { ln } else { size };
    let (exponent, low) = exact_product(y, ln);
    let (p, n) =
        exp_parts(exponent, if exponent.abs() < 110.0 { fma(y, ln_low, low) } else { 0.0 });
    let power = scale(1.0 + p, n);
    // 2. The signs and exceptions of IEEE 754.
    let power = if y == 0.0 || size == 1.0 && (x > 0.0 || !y.is_nan()) { 1.0 } else { power };
    let is_integer = Real::trunc(y) == y;
    let is_odd = is_integer && 2.0 * Real::trunc(0.5 * y) != y;
    let power = if is_odd { power.copysign(x) } else { power };
    if x < 0.0 && x.is_finite() && !is_integer { f32::NAN } else { power }
}

#[inline]
pub(crate) fn cbrt(x: f32) -> f32 {
    const THIRD: f32 = 1.0 / 3.0;
    // 1. Scale the ends of the range inwards, where no step overflows or underflows.
    let (before, after) = if x.abs() < 1.0 { (two_to(48), two_to(-16)) } else { (0.125, 2.0) };
    let size = x.abs() * before;
    // 2. Guess size^(-1/3) within 4% from the bits, and take two of Newton's steps, which need no division.
    let step = |r: f32| fma(fma(-size * r, r * r, 1.0), THIRD * r, r);
    let r = step(step(f32::from_bits(0x54a2_3000 - size.to_bits() / 3)));
    // 3. One more step, on the root itself.
    let root = size * r * r;
    let root = fma(fma(-root * root, root, size), THIRD * r * r, root);
    if x == 0.0 || x.is_infinite() { x } else { (root * after).copysign(x) }
}
