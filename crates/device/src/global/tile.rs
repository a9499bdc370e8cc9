//! The part of an array that belongs to one block.

use super::cells::{self, Cell};
use crate::index::{AnyTile, Axes};
use crate::{Alignment, Element, ReadOnly, ReadWrite, Readable, Strided, ViewBase};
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
        // SAFETY: the view has these generic arguments.
        unsafe { cells::share(self.view.raw(), self.origin) }
    }
}

impl<'a, T, A: Axes, M, S, L> Deref for TileBase<'a, T, A, M, S, L> {
    type Target = ViewBase<'a, T, A, M, L>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.view
    }
}
