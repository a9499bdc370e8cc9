//! The elementary functions behind [`Real`].
//!
//! Those of `f32` are here. They use integers and correctly rounded `f32` operations alone, so the GPU and the
//! simulator give the same bits, and they keep no table in memory. Each reduces its argument to a short interval and
//! evaluates a polynomial there, which is a minimax fit of the result's error. Those of `f64` are in [`double`].

pub(crate) mod double;
mod erf;
mod exp;
mod generic;
mod hyperbolic;
mod inverse_trig;
mod log;
mod power;
mod trig;

pub(crate) use generic::{div_euclid, hypot, positive_part, powi, rem_euclid};

/// The functions of `f32`.
pub(crate) mod single {
    pub(crate) use super::{
        erf::*, exp::*, hyperbolic::*, inverse_trig::*, log::*, power::*, trig::*,
    };
    pub(crate) use libm::fmodf as fmod;
}

use crate::Real;

/// Adding this to a number below 2^22 rounds it to an integer, and leaves that in the low bits.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

#[inline(always)]
fn fma(a: f32, b: f32, c: f32) -> f32 {
    Real::mul_add(a, b, c)
}

/// The polynomial at `x` whose coefficients are `terms`, lowest power first.
#[inline(always)]
fn polynomial<const LEN: usize>(x: f32, terms: [f32; LEN]) -> f32 {
    let (mut sum, mut power) = (terms[LEN - 1], LEN - 1);
    while power > 0 {
        power -= 1;
        sum = fma(sum, x, terms[power]);
    }
    sum
}

/// `x + x^3 P(x^2)`, where `P` has the coefficients `terms`. It keeps the sign of a zero.
#[inline(always)]
fn odd_series<const LEN: usize>(x: f32, terms: [f32; LEN]) -> f32 {
    let square = x * x;
    fma(square * polynomial(square, terms), x, x).copysign(x)
}

/// The integer nearest to `x * factor`, in both types. The product must be below 2^22.
#[inline(always)]
fn nearest_integer(x: f32, factor: f32) -> (f32, i32) {
    let shifted = fma(x, factor, ROUNDER);
    (shifted - ROUNDER, shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32)
}

/// 2^n, for `n` from -126 to 127.
#[inline(always)]
const fn two_to(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) << 23) as u32)
}

/// `x * 2^n`, in two steps, so that the result may be subnormal or infinite.
#[inline(always)]
fn scale(x: f32, n: i32) -> f32 {
    x * two_to(n >> 1) * two_to(n - (n >> 1))
}

/// `a * b`, and its rounding error.
#[inline(always)]
fn exact_product(a: f32, b: f32) -> (f32, f32) {
    let product = a * b;
    (product, fma(a, b, -product))
}
