//! New layouts from old ones. Each reaches only elements that the old one reached, and all but
//! `broadcast` reach an element no more often than the old one did.

use crate::{Layout, LayoutError};
use core::array;
use core::ops::{Bound, RangeBounds};

impl<const N: usize> Layout<N> {
    fn extent(&self, axis: usize) -> Result<usize, LayoutError> {
        let missing = || LayoutError::NoSuchAxis { axis, shape: self.shape().into() };
        self.shape().get(axis).copied().ok_or_else(missing)
    }

    /// Replaces `axis` by `extent` positions, `step` apart, from position `start`.
    fn resample(
        &self,
        axis: usize,
        start: usize,
        extent: usize,
        step: isize,
    ) -> Result<Self, LayoutError> {
        let (mut shape, mut strides, mut first) = (self.shape(), self.strides(), [0; N]);
        shape[axis] = extent;
        first[axis] = start;
        if extent > 1 && !self.is_empty() {
            strides[axis] *= step;
        }
        // The first index is missing only when the result is empty.
        Self::strided(shape, strides, self.offset_of(first).unwrap_or(0))
    }

    /// Keeps the positions in `range` along `axis`.
    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self, LayoutError> {
        let extent = self.extent(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => extent,
        };
        if start > end || end > extent {
            return Err(LayoutError::OutOfRange { axis, start, end, shape: self.shape().into() });
        }
        self.resample(axis, start, end - start, 1)
    }

    /// Keeps every `step`-th position along `axis`, from the first.
    pub fn step_by(&self, axis: usize, step: usize) -> Result<Self, LayoutError> {
        let extent = self.extent(axis)?;
        if step == 0 {
            return Err(LayoutError::ZeroStep { axis });
        }
        self.resample(axis, 0, extent.div_ceil(step), step.min(extent) as isize)
    }

    /// Reverses `axis`.
    pub fn flip(&self, axis: usize) -> Result<Self, LayoutError> {
        let extent = self.extent(axis)?;
        self.resample(axis, extent.saturating_sub(1), extent, -1)
    }

    /// Splits `axis` into the positions before `mid` and those from it on.
    pub fn split_at(&self, axis: usize, mid: usize) -> Result<(Self, Self), LayoutError> {
        Ok((self.slice(axis, ..mid)?, self.slice(axis, mid..)?))
    }

    /// Reorders the axes: axis `i` of the result is axis `order[i]` of `self`.
    pub fn permute(&self, order: [usize; N]) -> Result<Self, LayoutError> {
        if !(0..N).all(|axis| order.contains(&axis)) {
            return Err(LayoutError::NotPermutation { order: order.into() });
        }
        let (shape, strides) = (self.shape(), self.strides());
        Self::strided(order.map(|axis| shape[axis]), order.map(|axis| strides[axis]), self.offset())
    }

    /// Reverses the order of the axes.
    #[doc(alias = "CUBLAS_OP_T")]
    #[must_use]
    pub fn transposed(&self) -> Self {
        self.permute(array::from_fn(|axis| N - 1 - axis)).expect("a reversal is a permutation")
    }

    /// Repeats the elements to fill `shape`, by NumPy's rules.
    pub fn broadcast<const M: usize>(&self, shape: [usize; M]) -> Result<Layout<M>, LayoutError> {
        const { assert!(M >= N, "a broadcast cannot drop axes") };
        let mut strides = [0; M];
        for (axis, (extent, stride)) in self.shape().into_iter().zip(self.strides()).enumerate() {
            if extent == shape[M - N + axis] {
                strides[M - N + axis] = stride;
            } else if extent != 1 {
                return Err(LayoutError::Broadcast { from: self.shape().into(), to: shape.into() });
            }
        }
        Layout::strided(shape, strides, self.offset())
    }

    /// Fixes `axis` at `position` and drops it. `M` is `N - 1`.
    pub fn select<const M: usize>(
        &self,
        axis: usize,
        position: usize,
    ) -> Result<Layout<M>, LayoutError> {
        const { assert!(M + 1 == N, "`select` lowers the rank by one") };
        let part = self.slice(axis, position..=position)?;
        let kept: [usize; M] = array::from_fn(|i| i + usize::from(i >= axis));
        Layout::strided(
            kept.map(|i| part.shape()[i]),
            kept.map(|i| part.strides()[i]),
            part.offset(),
        )
    }

    /// Adds an axis of extent 1, which becomes axis `axis`. `M` is `N + 1`.
    pub fn insert_axis<const M: usize>(&self, axis: usize) -> Result<Layout<M>, LayoutError> {
        const { assert!(M == N + 1, "`insert_axis` raises the rank by one") };
        if axis > N {
            return Err(LayoutError::NoSuchAxis { axis, shape: self.shape().into() });
        }
        let (mut shape, mut strides) = ([1; M], [0; M]);
        for old in 0..N {
            let new = old + usize::from(old >= axis);
            (shape[new], strides[new]) = (self.shape()[old], self.strides()[old]);
        }
        Layout::strided(shape, strides, self.offset())
    }

    /// The same elements, in the same row-major order, with another `shape`.
    ///
    /// It is an error if the number of elements differs, or if no strides can give that: axes merge only where one
    /// goes on as the next ends.
    pub fn reshape<const M: usize>(&self, shape: [usize; M]) -> Result<Layout<M>, LayoutError> {
        let dense = Layout::row_major(shape)?;
        let refusal = || LayoutError::Reshape { from: self.shape().into(), to: shape.into() };
        if dense.len() != self.len() {
            return Err(refusal());
        }
        if dense.is_empty() {
            return Ok(dense);
        }
        let axes = self.shape().into_iter().zip(self.strides());
        let mut axes = axes.rev().filter(|&(extent, _)| extent > 1);
        // From the last axis on, `left` evenly spaced positions are still to be shared out.
        let (mut strides, mut left, mut step) = ([0; M], 1usize, 1isize);
        for axis in (0..M).rev() {
            while !left.is_multiple_of(shape[axis]) {
                let (extent, stride) = axes.next().ok_or_else(refusal)?;
                if left == 1 {
                    step = stride;
                } else if step.checked_mul(left as isize) != Some(stride) {
                    return Err(refusal());
                }
                left *= extent;
            }
            (strides[axis], left) = (step, left / shape[axis]);
            // It can overflow only with nothing left, and is then the stride of no more than axes of extent 1.
            step = step.checked_mul(shape[axis] as isize).unwrap_or(0);
        }
        Layout::strided(shape, strides, self.offset())
    }

    /// The elements whose last two indices are equal, with one axis for both. `M` is `N - 1`.
    pub fn diagonal<const M: usize>(&self) -> Result<Layout<M>, LayoutError> {
        const { assert!(M + 1 == N && M > 0, "`diagonal` makes one axis of two") };
        let (mut shape, mut strides) = ([0; M], [0; M]);
        shape.copy_from_slice(&self.shape()[..M]);
        strides.copy_from_slice(&self.strides()[..M]);
        shape[M - 1] = shape[M - 1].min(self.shape()[M]);
        // Only a stride that no index steps along can wrap.
        strides[M - 1] = strides[M - 1].wrapping_add(self.strides()[M]);
        Layout::strided(shape, strides, self.offset())
    }

    /// The box of extents `shape` whose first index is `origin`, as [`Tiling`](crate::Tiling) gives.
    pub fn tile(&self, origin: [usize; N], shape: [usize; N]) -> Result<Self, LayoutError> {
        (0..N).try_fold(*self, |layout, axis| {
            layout.slice(axis, origin[axis]..origin[axis].saturating_add(shape[axis]))
        })
    }
}
