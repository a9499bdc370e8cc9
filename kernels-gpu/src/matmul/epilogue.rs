//! The activations that are fused into a product.

use core::f64::consts::FRAC_1_SQRT_2;
use inbounds_device::prelude::*;

/// An activation of one value. A kernel takes it as a `u32`. Each passes NaN on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Pointwise {
    /// x.
    Identity,
    /// x, or 0 below 0.
    Relu,
    /// tanh x.
    Tanh,
    /// 1 / (1 + e^-x).
    Sigmoid,
    /// x times the standard normal distribution function of x.
    Gelu,
}

/// Applies the [`Pointwise`] numbered `code` to each of `values`.
#[inline(always)]
pub(super) fn activate<T: Real, const LEN: usize>(code: u32, values: &mut [T; LEN]) {
    if code == Pointwise::Relu as u32 {
        // `max` would turn NaN into 0.
        unroll!(i in 0..LEN => values[i] = if values[i] < T::ZERO { T::ZERO } else { values[i] });
    } else if code != Pointwise::Identity as u32 {
        unroll!(i in 0..LEN => values[i] = transcendental(code, values[i]));
    }
}

/// One copy serves every value: inlined, it would be most of the kernel, and slow to load.
#[inline(never)]
fn transcendental<T: Real>(code: u32, x: T) -> T {
    if code == Pointwise::Tanh as u32 {
        x.tanh()
    } else if code == Pointwise::Sigmoid as u32 {
        T::ONE / (T::ONE + (-x).exp())
    } else if x == T::NEG_INFINITY {
        T::ZERO
    } else {
        // Unlike 1 + erf, erfc keeps its digits for negative x.
        T::from_f64(0.5) * x * (-x * T::from_f64(FRAC_1_SQRT_2)).erfc()
    }
}
