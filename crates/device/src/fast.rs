//! Approximate `f32` functions on the special-function unit, as CUDA's `__expf` and `__sinf` are.
//!
//! Each is one or two PTX instructions, with no branch. A subnormal argument or result counts as zero,
//! except in [`tanh`]. The simulator flushes them too, but it is more accurate than the GPU, so
//! the last bits differ. The methods of [`Real`](crate::Real) are accurate over the whole range.
//!
//! ```
//! use inbounds_device::prelude::*;
//!
//! #[kernel(threads = 256)]
//! pub fn sigmoid(x: TileMut<f32, Row>) {
//!     x.cells().for_each(|cell| cell.set(fast::recip(1.0 + fast::exp(-cell.get()))));
//! }
//! ```

use crate::arch::approx;
use core::f32::consts::{LN_2, LOG2_E};

/// 2 to the power of `x`, within 2.5 ulps. Negative infinity gives 0.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    approx::exp2(x)
}

/// e to the power of `x`, within 3 + 1.2 |`x`| ulps. Negative infinity gives 0.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    approx::exp2(x * LOG2_E)
}

/// The logarithm to base 2, within 2<sup>-22</sup> for `x` from 0.5 to 2, and elsewhere within 4 ulps.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    approx::log2(x)
}

/// The natural logarithm, within 2<sup>-21</sup> for `x` from 0.5 to 2, and elsewhere within 4 ulps.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    approx::log2(x) * LN_2
}

/// The sine of `x` radians, within 2<sup>-20</sup> for |`x`| up to π. Beyond that the error grows with `x`.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    approx::sin(x)
}

/// The cosine of `x` radians, within 2<sup>-20</sup> for |`x`| up to π. Beyond that the error grows with `x`.
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    approx::cos(x)
}

/// The hyperbolic tangent, with a relative error of up to 2<sup>-10</sup>.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    approx::tanh(x)
}

/// `1 / sqrt(x)`, within 2.5 ulps.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    approx::rsqrt(x)
}

/// The square root, within 2 ulps.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    approx::sqrt(x)
}

/// `1 / x`, within 1.5 ulps.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    approx::recip(x)
}

/// `x / y`, within 2.5 ulps. It is `x * recip(y)`, so a `y` beyond ±2<sup>126</sup> counts as infinite.
#[inline(always)]
pub fn div(x: f32, y: f32) -> f32 {
    approx::div(x, y)
}
