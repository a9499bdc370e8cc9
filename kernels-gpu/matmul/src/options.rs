//! The scalar arguments that all GEMM kernels share.

use super::K;
use bytemuck::{Pod, Zeroable};
use inbounds_device::index::Axis;
use inbounds_device::prelude::*;

/// The choices of one launch.
///
/// A kernel writes a stack of matrices: the whole `batch` for the first split-K range, then for each further one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Options {
    /// The length of each split-K range.
    pub depth: usize,
    /// The number of products.
    pub batch: u32,
    /// A [`Pointwise`](super::Pointwise).
    pub activation: u32,
    /// Whether A and W are conjugated: 1 or 0.
    pub conjugates: [u32; 2],
}

impl Options {
    /// The batch index of matrix `number` of the stack, and the start of its split-K range.
    #[inline(always)]
    pub(super) fn locate(&self, number: impl Into<usize>) -> (usize, K) {
        let number = number.into() as u32;
        let split = if self.batch > 1 { number / self.batch } else { number };
        ((number - split * self.batch) as usize, K(split as usize * self.depth))
    }

    /// Whether operand `which` is conjugated.
    #[inline(always)]
    pub(super) fn conjugates(&self, which: usize) -> bool {
        self.conjugates[which] != 0
    }
}

/// The index of `part` of `product` in an operand's stack of `len` matrices. The stack holds one part after another,
/// each as one matrix per product or one that is broadcast to all.
#[inline(always)]
pub(super) fn index_in_stack<const PARTS: usize>(len: usize, part: usize, product: usize) -> usize {
    let per_part = len / PARTS;
    part * per_part + if per_part > 1 { product } else { 0 }
}

/// The matrix of `stack` at [`index_in_stack`].
#[inline(always)]
pub(super) fn matrix_of<
    'a,
    const PARTS: usize,
    T: Element,
    S: Axis,
    R: Axis,
    C: Axis,
    L: Alignment,
>(
    stack: View<'a, T, (S, R, C), L>,
    part: usize,
    product: usize,
) -> View<'a, T, (R, C), L> {
    stack.at(index_in_stack::<PARTS>(stack.shape().0.into(), part, product).into())
}
