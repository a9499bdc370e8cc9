//! The activations that are fused into a product.

use super::Smooth;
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
pub(super) fn activate<T: Smooth, const LEN: usize>(code: u32, values: &mut [T; LEN]) {
    if code == Pointwise::Relu as u32 {
        unroll!(i in 0..LEN => values[i] = values[i].positive_part());
    } else if code == Pointwise::Tanh as u32 {
        unroll!(i in 0..LEN => values[i] = values[i].smooth_tanh());
    } else if code == Pointwise::Sigmoid as u32 {
        unroll!(i in 0..LEN => values[i] = values[i].sigmoid());
    } else if code == Pointwise::Gelu as u32 {
        unroll!(i in 0..LEN => values[i] = values[i].gelu());
    }
}
