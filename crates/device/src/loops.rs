//! Indices and loops that the compiler leaves where they are written.
//!
//! A kernel with many phases in one loop spills if each phase's index arithmetic is moved out of that loop and
//! held in registers. These count in 32 bits, through [`hint::anchor`], so every value must be below 2^31.

use crate::{block, hint, thread};

/// [`hint::anchor`] for an index.
#[inline(always)]
pub fn anchor(value: usize) -> usize {
    hint::anchor(value as u32) as usize
}

/// [`thread::index`], anchored.
#[inline(always)]
pub fn thread_index() -> usize {
    anchor(thread::index())
}

/// `first`, `first + step` and so on, below `end`.
#[inline(always)]
pub fn every(first: usize, step: usize, end: usize) -> impl Iterator<Item = usize> {
    let (mut next, end) = (first as u32, end as u32);
    core::iter::from_fn(move || {
        let this = hint::anchor(next);
        next = this.wrapping_add(step as u32);
        (this < end).then_some(this as usize)
    })
}

/// `0..end`.
#[inline(always)]
pub fn below(end: usize) -> impl Iterator<Item = usize> {
    every(0, 1, end)
}

/// This thread's share of `0..end`, as [`block::share`] gives it.
#[inline(always)]
pub fn share(end: usize) -> impl Iterator<Item = usize> {
    every(thread::index(), block::size(), end)
}
