//! A thread's share of a tile.

use crate::abi::RawView;
use crate::arch::{self, Space};
use crate::index::Axes;
use crate::{Element, ReadWrite, Readable, Real, Strided, ViewBase, block, thread, unroll};
use core::marker::PhantomData;

/// The index of element `number` of `shape`, counted in row-major order. The number is at most 1024, and no extent is 0.
///
/// A GPU has no integer division. For numbers this small, a reciprocal in `f32` gives the exact quotient.
#[inline(always)]
fn unravel<A: Axes>(number: usize, shape: A::Array) -> A::Array {
    let (mut rest, mut index) = (number as u32, A::Array::default());
    unroll!(from_last in 0..A::RANK - 1 => {
        let axis = A::RANK - 1 - from_last;
        let extent = shape.as_ref()[axis].clamp(1, 2048) as u32;
        let quotient = ((rest as f32 + 0.5) * (extent as f32).quick_recip()) as u32;
        (index.as_mut()[axis], rest) = ((rest - quotient * extent) as usize, quotient);
    });
    index.as_mut()[0] = rest as usize;
    index
}

/// Every `block::size()`-th element of `tile` in row-major order, from this thread's index on.
///
/// # Safety
/// `tile` must be that of a `ViewBase<'a, T, A, M, _>`.
#[inline(always)]
#[track_caller]
pub(super) unsafe fn share<'a, T: Element, A: Axes, M: Readable>(
    tile: RawView<A>,
    origin: A::Array,
) -> impl Iterator<Item = Cell<'a, T, A, M>> {
    let shape = tile.shape;
    let (mut next, step) =
        (unravel::<A>(thread::index(), shape), unravel::<A>(block::size(), shape));
    let mut end = shape.as_ref()[0];
    unroll!(axis in 0..A::RANK - 1 => end = if shape.as_ref()[axis + 1] == 0 { 0 } else { end });
    core::iter::from_fn(
        #[inline(always)]
        move || {
            if next.as_ref()[0] >= end {
                return None;
            }
            // Adds the step digit by digit. So each position but the first stays below its extent.
            let (local, mut index, mut carry) = (next, origin, 0);
            unroll!(from_last in 0..A::RANK => {
                let axis = A::RANK - 1 - from_last;
                let (sum, extent) = (local.as_ref()[axis] + step.as_ref()[axis] + carry, shape.as_ref()[axis]);
                carry = usize::from(axis > 0 && sum >= extent);
                next.as_mut()[axis] = if carry == 1 { sum - extent } else { sum };
                index.as_mut()[axis] += local.as_ref()[axis];
            });
            Some(Cell { address: tile.address_of(local), index, local, marker: PhantomData })
        },
    )
}

/// One element of a tile, already checked to lie inside it.
pub struct Cell<'a, T, A: Axes, M = ReadWrite> {
    address: u64,
    index: A::Array,
    local: A::Array,
    marker: PhantomData<ViewBase<'a, T, A, M, Strided>>,
}

impl<T: Element, A: Axes, M: Readable> Cell<'_, T, A, M> {
    /// The element's index in the whole array, which is what a whole [`View`](crate::View) takes.
    #[inline(always)]
    pub fn index(&self) -> A {
        A::from_array(self.index)
    }

    /// The element's index in its tile, which is what a tile's `get` and `set` take.
    #[inline(always)]
    pub fn index_in_tile(&self) -> A {
        A::from_array(self.local)
    }

    /// Reads the element.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        // SAFETY: `share` took the address from an index inside a view with this lifetime and access.
        unsafe { arch::load(ViewBase::<T, A, M, Strided>::SPACE, self.address) }
    }
}

impl<T: Element, A: Axes> Cell<'_, T, A, ReadWrite> {
    /// Writes the element.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        // SAFETY: as in `get`.
        unsafe { arch::store(Space::Global, self.address, value) }
    }
}
