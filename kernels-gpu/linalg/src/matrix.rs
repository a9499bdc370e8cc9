//! The matrix that a block factors, in shared or in global memory.

use super::N;
use super::scalar::Scalar;
use inbounds_device::loops::{every, thread_index};
use inbounds_device::prelude::*;

/// The loads that a thread has in flight, when a matrix is staged.
const BURST: usize = 8;

/// It is indexed as it lies in global memory, with the fastest axis last.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T, const ON_CHIP: bool> {
    pub(super) global: ViewMut<'a, T, (N, N)>,
    /// Its pitch is an odd number of elements, against bank conflicts.
    pub(super) shared: SharedSlice<'a, T>,
}

impl<T: Scalar, const ON_CHIP: bool> Matrix<'_, T, ON_CHIP> {
    #[inline(always)]
    pub(super) fn size(&self) -> usize {
        self.global.shape().0.0 as u32 as usize
    }

    #[inline(always)]
    fn place(&self, slow: usize, fast: usize) -> usize {
        (slow as u32 * (self.size() as u32 | 1) + fast as u32) as usize
    }

    #[inline(always)]
    pub(super) fn get(&self, [slow, fast]: [usize; 2]) -> T {
        if ON_CHIP {
            self.shared.at(self.place(slow, fast)).get()
        } else {
            self.global.get((N(slow), N(fast)))
        }
    }

    #[inline(always)]
    pub(super) fn set(&self, [slow, fast]: [usize; 2], value: T) {
        if ON_CHIP {
            self.shared.at(self.place(slow, fast)).set(value);
        } else {
            self.global.set((N(slow), N(fast)), value);
        }
    }

    /// The `LEN` entries from `start` along `axis`, with zeros past the edge.
    #[inline(always)]
    pub(super) fn get_line<const LEN: usize>(&self, start: [usize; 2], axis: usize) -> [T; LEN] {
        if !ON_CHIP {
            return self.global.line::<N>((N(start[0]), N(start[1])), axis).get_first();
        }
        let ((first, step, len), mut values) = (self.span(start, axis), [T::ZERO; LEN]);
        unroll!(i in 0..LEN => if (i as u32) < len {
            values[i] = self.shared.at((first + i as u32 * step) as usize).get();
        });
        values
    }

    /// Writes as many of `values` as there are entries from `start` along `axis`.
    #[inline(always)]
    pub(super) fn set_line<const LEN: usize>(
        &self,
        start: [usize; 2],
        axis: usize,
        values: [T; LEN],
    ) {
        if !ON_CHIP {
            return self.global.line::<N>((N(start[0]), N(start[1])), axis).set_first(values);
        }
        let (first, step, len) = self.span(start, axis);
        unroll!(i in 0..LEN => if (i as u32) < len {
            self.shared.at((first + i as u32 * step) as usize).set(values[i]);
        });
    }

    /// A line's first place in shared memory, its step and its length.
    #[inline(always)]
    fn span(&self, [slow, fast]: [usize; 2], axis: usize) -> (u32, u32, u32) {
        let (size, along) = (self.size(), if axis == 0 { slow } else { fast });
        let len = if slow < size && fast < size { size - along } else { 0 };
        (
            self.place(slow, fast) as u32,
            if axis == 0 { size as u32 | 1 } else { 1 },
            hint::anchor(len as u32),
        )
    }

    /// Copies the matrix to shared memory, or back from it. A barrier must follow.
    #[inline(always)]
    pub(super) fn stage(&self, back: bool) {
        let (size, warps) = (self.size(), block::size() / warp::SIZE);
        for slow in every(thread_index() / warp::SIZE * BURST, warps * BURST, size) {
            for fast in every(thread_index() % warp::SIZE, warp::SIZE, size) {
                let line = self.global.line::<N>((N(slow), N(fast)), 0);
                if back {
                    line.set_first::<BURST>(self.get_line([slow, fast], 0));
                } else {
                    self.set_line::<BURST>([slow, fast], 0, line.get_first());
                }
            }
        }
    }
}
