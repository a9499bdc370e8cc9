//! The arcsine, arccosine and arctangent of `f32`.

use super::{fma, odd_series};
use crate::Real;
use core::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

/// The arcsine's series, up to [`NEAR_ZERO`].
const ARCSINE: [f32; 6] =
    [1.6666616e-1, 7.5028166e-2, 4.412e-2, 3.477035e-2, 4.421729e-3, 5.0107855e-2];
const NEAR_ZERO: f32 = 0.57;

/// The arctangent's series, up to 1.
const ARCTANGENT: [f32; 9] = [
    -3.33333e-1,
    1.9998534e-1,
    -1.4264102e-1,
    1.0951506e-1,
    -8.401582e-2,
    5.792723e-2,
    -3.1148937e-2,
    1.08996965e-2,
    -1.7904058e-3,
];

/// π/2 - `angle`.
#[inline(always)]
fn complement(angle: f32) -> f32 {
    /// Their product is π/2 to 42 bits, and the fused multiply-add does not round it.
    const FACTORS: [f32; 2] = [1.110095, 1.4150107];
    fma(FACTORS[0], FACTORS[1], -angle)
}

/// asin x up to [`NEAR_ZERO`], and beyond that acos |x|, by the half-angle formula.
#[inline(always)]
fn small_angle(x: f32) -> f32 {
    let is_near = x.abs() <= NEAR_ZERO;
    let angle = odd_series(if is_near { x } else { Real::sqrt(fma(-0.5, x.abs(), 0.5)) }, ARCSINE);
    if is_near { angle } else { 2.0 * angle }
}

#[inline]
pub(crate) fn asin(x: f32) -> f32 {
    let angle = small_angle(x);
    if x.abs() <= NEAR_ZERO { angle } else { complement(angle).copysign(x) }
}

#[inline]
pub(crate) fn acos(x: f32) -> f32 {
    let angle = small_angle(x);
    let far = if x < 0.0 { PI - angle } else { angle };
    if x.abs() <= NEAR_ZERO { complement(angle) } else { far }
}

#[inline]
pub(crate) fn atan(x: f32) -> f32 {
    let is_steep = x.abs() > 1.0;
    let angle = odd_series(if is_steep { 1.0 / x.abs() } else { x.abs() }, ARCTANGENT);
    (if is_steep { complement(angle) } else { angle }).copysign(x)
}

#[inline]
pub(crate) fn atan2(y: f32, x: f32) -> f32 {
    // 1. Find the angle in the first octant. Two zeros and two infinities have no quotient.
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let diagonal = if large == 0.0 { 0.0 } else { FRAC_PI_4 };
    let angle = if small == large { diagonal } else { odd_series(small / large, ARCTANGENT) };
    // 2. Reflect it into its own.
    let flat = if x.is_sign_negative() { PI - angle } else { angle };
    (if is_steep { FRAC_PI_2 - angle.copysign(x) } else { flat }).copysign(y)
}
