//! The part of an array that belongs to one block.

use crate::arch::{self, Space};
use crate::index::{AnyTile, Axes};
use crate::{Alignment, Element, ReadOnly, ReadWrite, Readable, Strided, ViewBase, block, thread};
use core::marker::PhantomData;
use core::ops::Deref;

/// This block's tile of an array, to read and write. No other block can reach it.
///
/// `S` fixes the tile's extents, as `Tile2<32, 32>` does. The launch has a block for each tile.
pub type TileMut<'a, T, A, S = AnyTile, L = Strided> = TileBase<'a, T, A, ReadWrite, S, L>;

/// This block's tile of an array, to read. Like a [`TileMut`], it sets the number of blocks.
pub type TileView<'a, T, A, S = AnyTile, L = Strided> = TileBase<'a, T, A, ReadOnly, S, L>;

/// The type behind [`TileMut`] and [`TileView`].
///
/// It derefs to a view whose indices count from the tile's corner, and whose shape is cut short at
/// the array's edges.
pub struct TileBase<'a, T, A: Axes, M, S, L> {
    view: ViewBase<'a, T, A, M, L>,
    origin: A::Array,
    shape: PhantomData<S>,
}

impl<'a, T: Element, A: Axes, M: Readable, S, L: Alignment> TileBase<'a, T, A, M, S, L> {
    #[inline(always)]
    pub(crate) fn new(view: ViewBase<'a, T, A, M, L>, origin: A::Array) -> Self {
        Self { view, origin, shape: PhantomData }
    }

    /// The index of the tile's corner in the whole array.
    #[inline(always)]
    pub fn origin(&self) -> A {
        A::from_array(self.origin)
    }

    /// This thread's share of the tile. Each element goes to exactly one thread of the block, and
    /// neighbours along the last axis go to neighbouring threads.
    #[inline(always)]
    #[track_caller]
    pub fn cells(&self) -> impl Iterator<Item = Cell<'a, T, A, M>> + use<'a, T, A, M, S, L> {
        let (raw, origin) = (self.view.raw(), self.origin);
        let len: usize = raw.shape.as_ref().iter().product();
        let (mut next, step) = (thread::index(), block::size());
        core::iter::from_fn(move || {
            if next >= len {
                return None;
            }
            let (mut rest, mut local, mut index) = (next, A::Array::default(), origin);
            for axis in (0..A::RANK).rev() {
                // No extent is 0 here; `max` spares the division its own check.
                let extent = raw.shape.as_ref()[axis].max(1);
                local.as_mut()[axis] = if axis == 0 { rest } else { rest % extent };
                index.as_mut()[axis] += local.as_ref()[axis];
                rest /= extent;
            }
            next += step;
            Some(Cell { address: raw.address_of(local), index, local, marker: PhantomData })
        })
    }
}

impl<'a, T, A: Axes, M, S, L> Deref for TileBase<'a, T, A, M, S, L> {
    type Target = ViewBase<'a, T, A, M, L>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.view
    }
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
        // SAFETY: `cells` took the address from an index inside a view with this lifetime and access.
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
