//! The sine, cosine and tangent of `f32`.

use super::{fma, nearest_integer, odd_series, polynomial, two_to};
use core::f32::consts::{FRAC_2_PI, FRAC_PI_2};

/// `(r, n)` with |x| = r + n π/2 and |r| up to about π/4. Only the low two bits of `n` are right.
#[inline(always)]
fn reduce(x: f32) -> (f32, u32) {
    /// π/2, less `FRAC_PI_2`, in two parts.
    const LOW: [f32; 2] = [-4.371139e-8, -1.7151245e-15];
    let size = x.abs();
    if size >= two_to(16) {
        return reduce_large(size);
    }
    // Cody and Waite's method.
    let (steps, n) = nearest_integer(size, FRAC_2_PI);
    (fma(steps, -LOW[1], fma(steps, -LOW[0], fma(steps, -FRAC_PI_2, size))), n as u32)
}

/// [`reduce`] from 2^16 up, by Payne and Hanek's method. It shifts constants where others index a table.
#[inline(always)]
fn reduce_large(size: f32) -> (f32, u32) {
    /// 2/π times 2^246, upper half first.
    const TWO_OVER_PI: [u128; 2] =
        [0x0028_be60_db93_9105_4a7f_09d5_f47d_4d37, 0x7036_d8a5_664f_10e4_107f_9458_eaf7_aef1];
    /// π/2 times 2^62.
    const HALF_PI: i128 = 0x6487_ed51_10b4_611a;
    // 1. Skip the bits of 2/π that would add only whole turns.
    let (shift, significand) =
        ((size.to_bits() >> 23) - 142, size.to_bits() & 0x7f_ffff | 0x80_0000);
    let window = TWO_OVER_PI[0] << shift | TWO_OVER_PI[1] >> (128 - shift);
    // 2. Count quarter turns, with 62 bits after the point. No `f32` cancels more than 30 of them.
    let quarters = ((window >> 32).wrapping_mul(significand.into()) >> 32) as u64;
    let (n, rest) = (quarters.wrapping_add(1 << 61) >> 62, (quarters << 2) as i64);
    // 3. Turn the rest into radians.
    let r = ((i128::from(rest) * HALF_PI) >> 64) as i64 as f32 * two_to(-62);
    (if size.is_finite() { r } else { f32::NAN }, n as u32)
}

/// sin(r + n π/2), for the parts that [`reduce`] gives.
#[inline(always)]
fn sine(r: f32, n: u32) -> f32 {
    const SINE: [f32; 3] = [-1.6666654e-1, 8.332102e-3, -1.9506797e-4];
    /// cos r, in r^2.
    const COSINE: [f32; 5] = [1.0, -0.5, 4.1666646e-2, -1.3887301e-3, 2.4430665e-5];
    let value = if n & 1 == 0 { odd_series(r, SINE) } else { polynomial(r * r, COSINE) };
    flip_sign(value, n << 30)
}

/// `value`, negated if the top bit of `bits` is set.
#[inline(always)]
fn flip_sign(value: f32, bits: u32) -> f32 {
    f32::from_bits(value.to_bits() ^ bits & 1 << 31)
}

#[inline]
pub(crate) fn sin_cos(x: f32) -> (f32, f32) {
    let (r, n) = reduce(x);
    (flip_sign(sine(r, n), x.to_bits()), sine(r, n.wrapping_add(1)))
}

#[inline]
pub(crate) fn sin(x: f32) -> f32 {
    let (r, n) = reduce(x);
    flip_sign(sine(r, n), x.to_bits())
}

#[inline]
pub(crate) fn cos(x: f32) -> f32 {
    let (r, n) = reduce(x);
    sine(r, n.wrapping_add(1))
}

#[inline]
pub(crate) fn tan(x: f32) -> f32 {
    const TERMS: [f32; 7] = [
        3.3333355e-1,
        1.3332482e-1,
        5.408006e-2,
        2.1179855e-2,
        1.1097724e-2,
        -2.391829e-4,
        4.5371335e-3,
    ];
    let (r, n) = reduce(x);
    let tangent = odd_series(r, TERMS);
    flip_sign(if n & 1 == 0 { tangent } else { -1.0 / tangent }, x.to_bits())
}
