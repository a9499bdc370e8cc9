//! How the threads of a block share a tile.
//!
//! The threads form a *patch* (the thread layout): the tile cut short along one axis. The patch steps along that axis,
//! so each thread's elements lie at one stride, and it computes an address only once.

use super::RANK;
use bytemuck::{Pod, Zeroable};
use inbounds_device::index::Axes;
use inbounds_device::prelude::*;
use inbounds_device::{Access, ViewBase};

axes! {
    /// A thread's elements, one for each step of the patch.
    pub Step,
}

/// A box of at most 4,096 places, with a fast map from a linear index to coordinates.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Patch {
    extents: [u32; RANK],
    /// For each axis, 2^32 over the number of places after which the position along it repeats.
    frequencies: [u32; RANK],
    len: u32,
}

impl Patch {
    /// A box whose places are numbered along the axes in `order`, fastest first.
    pub fn new(extents: [usize; RANK], order: [usize; RANK]) -> Self {
        let (mut frequencies, mut len) = ([0; RANK], 1);
        for axis in order {
            len *= extents[axis];
            // A period of 1 wraps to 0, which gives position 0 as it should.
            frequencies[axis] = (1usize << 32).div_ceil(len) as u32;
        }
        assert!(len <= 4096, "`position` is exact only in a small patch");
        Self { extents: extents.map(|extent| extent as u32), frequencies, len: len as u32 }
    }

    /// The coordinate of place `number` along `axis`, by a fixed-point reciprocal: the fractional part of
    /// `number / period`, times the extent. That takes two multiplications, where dividing would take forty
    /// instructions.
    #[inline(always)]
    pub(super) fn position(&self, number: usize, axis: usize) -> usize {
        let fraction = (number as u32).wrapping_mul(self.frequencies[axis]);
        (fraction as usize * self.extents[axis] as usize) >> 32
    }
}

/// A patch with a place for each thread that has work, and the way that it steps.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Walk {
    patch: Patch,
    axis: u32,
    log_step: u32,
}

impl Walk {
    /// A patch that steps along `axis` by its own extent there, a power of two.
    pub fn new(patch: Patch, axis: usize) -> Self {
        assert!(patch.extents[axis].is_power_of_two());
        Self { patch, axis: axis as u32, log_step: patch.extents[axis].ilog2() }
    }

    /// This thread's elements of `tile`.
    #[inline(always)]
    pub(crate) fn line<'a, T: Element, A: Axes<Array = [usize; RANK]>, M: Access>(
        &self,
        tile: &ViewBase<'a, T, A, M, Strided>,
    ) -> ViewBase<'a, T, Step, M, Strided> {
        let mut start = [0; RANK];
        unroll!(axis in 0..RANK => start[axis] = self.patch.position(thread::index(), axis));
        // A thread past the patch has no work: `line` gives an empty view for the invalid axis `RANK`.
        let axis =
            if (thread::index() as u32) < self.patch.len { self.axis as usize } else { RANK };
        tile.line(A::from_array(start), axis).step_by(1 << (self.log_step % 32))
    }
}
