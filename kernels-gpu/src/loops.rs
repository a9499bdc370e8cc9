//! Indices and loops that the compiler leaves where they are written.
//!
//! Some kernels have many phases in one loop. If each phase's index arithmetic were moved out of it,
//! the phases' sums would no longer fit in registers. All values here are below 2^31.

use inbounds_device::prelude::*;

#[inline(always)]
pub(crate) fn anchor(value: usize) -> usize {
    hint::anchor(value as u32) as usize
}

/// This thread's index.
#[inline(always)]
pub(crate) fn me() -> usize {
    anchor(thread::index())
}

/// `first`, `first + step` and so on, below `end`.
#[inline(always)]
pub(crate) fn every(first: usize, step: usize, end: usize) -> impl Iterator<Item = usize> {
    let (mut next, end) = (first as u32, end as u32);
    core::iter::from_fn(move || {
        let this = hint::anchor(next);
        next = this.wrapping_add(step as u32);
        (this < end).then_some(this as usize)
    })
}

/// `0..end`.
#[inline(always)]
pub(crate) fn below(end: usize) -> impl Iterator<Item = usize> {
    every(0, 1, end)
}

/// This thread's share of `0..end`.
#[inline(always)]
pub(crate) fn share(end: usize) -> impl Iterator<Item = usize> {
    every(thread::index(), block::size(), end)
}
