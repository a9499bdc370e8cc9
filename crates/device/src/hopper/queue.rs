//! The output of a kernel whose blocks each take several tiles.

use super::{Factor, Outgoing};
use crate::abi::{RawView, Schedule};
use crate::arch::Map;
use crate::index::Axes;
use crate::{Real, arch, block};
use core::marker::PhantomData;

/// This block's share of a stack of matrices, to write in tiles of `ROWS` by `COLS`.
///
/// The host passes `tensor.view_mut()`, in any layout, with no axis longer than 2^30. It is fastest with
/// contiguous rows that start and end on 16-byte boundaries.
#[doc(alias("persistent", "tile_scheduler"))]
pub struct TileQueue<'a, T, A: Axes, const ROWS: usize, const COLS: usize> {
    // Invariants, for all of `'a`:
    // 1. `raw` is a view that only this launch reaches.
    // 2. Any `map` describes the same elements, in boxes for a store.
    // 3. `schedule` is for its shape, and for the launch's pairs of blocks.
    pub(super) raw: RawView<A>,
    pub(super) map: Option<Map>,
    schedule: Schedule,
    marker: PhantomData<(&'a (), *mut T)>,
}

/// A tile that belongs to this block.
pub struct QueuedTile<'q, T, A: Axes, const ROWS: usize, const COLS: usize> {
    queue: TileQueue<'q, T, A, ROWS, COLS>,
    number: u32,
}

impl<'a, T: Factor, A: Axes<Array = [usize; 3]>, const ROWS: usize, const COLS: usize>
    TileQueue<'a, T, A, ROWS, COLS>
{
    /// # Safety
    /// The arguments must meet the type's invariants.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: RawView<A>, map: Option<Map>, schedule: Schedule) -> Self {
        Self { raw, map, schedule, marker: PhantomData }
    }

    /// The extent of each axis.
    #[inline(always)]
    pub fn shape(&self) -> A {
        A::from_array(self.raw.shape)
    }

    /// Values that need no storing, for a loop to start with.
    #[inline(always)]
    pub fn nothing(&self) -> Outgoing<'a, T, A, ROWS, COLS> {
        Outgoing::none(*self)
    }

    /// This block's tiles, in the same order for each of its threads.
    ///
    /// The two blocks of a pair get equally many, with the same columns. So a tile may lie wholly past the
    /// last row.
    #[inline(always)]
    #[track_caller]
    pub fn tiles(
        &self,
    ) -> impl Iterator<Item = QueuedTile<'a, T, A, ROWS, COLS>> + use<'a, T, A, ROWS, COLS> {
        let (queue, Schedule { count, pairs, .. }) = (*self, self.schedule);
        let mut next = block::index() as u32 / 2;
        core::iter::from_fn(move || {
            let number = next;
            next = next.saturating_add(pairs);
            (number < count).then_some(number)
        })
        .map(move |number| QueuedTile { queue, number })
    }
}

impl<T, A: Axes, const ROWS: usize, const COLS: usize> Clone for TileQueue<'_, T, A, ROWS, COLS> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A: Axes, const ROWS: usize, const COLS: usize> Copy for TileQueue<'_, T, A, ROWS, COLS> {}

impl<'q, T: Factor, A: Axes<Array = [usize; 3]>, const ROWS: usize, const COLS: usize>
    QueuedTile<'q, T, A, ROWS, COLS>
{
    #[inline(always)]
    #[track_caller]
    fn corner(&self) -> [u32; 3] {
        let ([matrix, row, col], rank) =
            (self.queue.schedule.place(self.number), block::index() % 2);
        [matrix, (2 * row + rank as u32) * ROWS as u32, col * COLS as u32]
    }

    /// The index of the tile's corner. It is worked out here, so a call can hide behind a product.
    #[inline(always)]
    #[track_caller]
    pub fn origin(&self) -> A {
        let [matrix, row, col] = self.corner();
        A::from_array([matrix as usize, row as usize, col as usize])
    }

    /// What the tile holds at `row` and `col` before it is stored, or `None` outside it or the matrix.
    #[inline(always)]
    #[track_caller]
    pub fn try_get(&self, [row, col]: [usize; 2]) -> Option<T> {
        let ([matrix, top, left], raw) = (self.corner().map(|at| at as usize), self.queue.raw);
        let index = [matrix, top + row % ROWS, left + col % COLS];
        if row >= ROWS || col >= COLS || index[1] >= raw.shape[1] || index[2] >= raw.shape[2] {
            return None;
        }
        // SAFETY: the element is inside the shape, and in this block's tile.
        Some(unsafe { arch::load(arch::Space::Global, raw.address_of(index)) })
    }

    /// Rounds a consumer's `values` for this tile, which lie as its [`Sums`](super::Sums) do. Faults unless
    /// there are `COLS / 8` groups of them.
    #[inline(always)]
    #[track_caller]
    pub fn fill(&self, values: &[[f32; 4]]) -> Outgoing<'q, T, A, ROWS, COLS> {
        Outgoing::new(self.queue, self.corner(), values, T::round_pair)
    }

    /// Like [`fill`](Self::fill), with the [`positive_part`](Real::positive_part) of each value. For 16-bit
    /// elements that costs nothing more.
    #[inline(always)]
    #[track_caller]
    pub fn fill_positive(&self, values: &[[f32; 4]]) -> Outgoing<'q, T, A, ROWS, COLS> {
        Outgoing::new(self.queue, self.corner(), values, |pair| {
            #[cfg(target_arch = "nvptx64")]
            if size_of::<T>() == 2 {
                return arch::pack_positive(pair);
            }
            T::round_pair(pair.map(Real::positive_part))
        })
    }
}
