//! The output of a kernel whose blocks each take several tiles.

use super::Factor;
use crate::abi::RawView;
use crate::arch::Map;
use crate::block;
use crate::index::Axes;
use core::marker::PhantomData;

/// Tiles go down a band of this many pairs before they go across, so that the tiles in work at one time
/// form a square and share their operands in the cache.
const BAND: u32 = 8;

/// This block's share of a stack of matrices, to write in tiles of `ROWS` by `COLS`.
///
/// The host passes `tensor.view_mut()`, in any layout, with no axis longer than 2^30. It is fastest with
/// contiguous rows that start and end on 16-byte boundaries.
pub struct TileQueue<'a, T, A: Axes, const ROWS: usize, const COLS: usize> {
    // Invariants, for all of `'a`:
    // 1. `raw` is a view that only this launch reaches, with under 2^31 pairs of tiles.
    // 2. Any `map` describes the same elements, in boxes for a store.
    // 3. The launch has `pairs` pairs of blocks.
    raw: RawView<A>,
    map: Option<Map>,
    pairs: u32,
    marker: PhantomData<(&'a (), *mut T)>,
}

/// A tile that belongs to this block.
pub struct QueuedTile<'q, T, A: Axes, const ROWS: usize, const COLS: usize> {
    /// The queue's.
    pub(super) raw: RawView<A>,
    pub(super) map: Option<Map>,
    pub(super) origin: [u32; 3],
    marker: PhantomData<(&'q (), *mut T)>,
}

impl<T: Factor, A: Axes<Array = [usize; 3]>, const ROWS: usize, const COLS: usize>
    TileQueue<'_, T, A, ROWS, COLS>
{
    /// # Safety
    /// The arguments must meet the type's invariants.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: RawView<A>, map: Option<Map>, pairs: u32) -> Self {
        Self { raw, map, pairs, marker: PhantomData }
    }

    /// The extent of each axis.
    #[inline(always)]
    pub fn shape(&self) -> A {
        A::from_array(self.raw.shape)
    }

    /// This block's tiles, in the same order for each of its threads.
    ///
    /// The two blocks of a pair get equally many, with the same columns. So a tile may lie wholly past the
    /// last row.
    #[inline(always)]
    #[track_caller]
    pub fn tiles(&self) -> impl Iterator<Item = QueuedTile<'_, T, A, ROWS, COLS>> {
        let [matrices, rows, cols] = self.raw.shape;
        // No count is 0 in a block that runs; `max` spares the divisions their own checks.
        let [down, across] = [rows.div_ceil(2 * ROWS) as u32, cols.div_ceil(COLS) as u32];
        let (per_matrix, per_band) = ((down * across).max(1), (BAND * across).max(1));
        let (pair, rank) = (block::index() as u32 / 2, block::index() as u32 % 2);
        let (&Self { raw, map, pairs, .. }, count) = (self, matrices as u32 * per_matrix);
        (0..count.saturating_sub(pair).div_ceil(pairs.max(1))).map(move |turn| {
            let next = pair + turn * pairs;
            let (matrix, number) = (next / per_matrix, next % per_matrix);
            let (band, number) = (number / per_band, number % per_band);
            let height = (down - band * BAND).clamp(1, BAND);
            let (row, col) = (band * BAND + number % height, number / height);
            // Each band starts where the last one ended.
            let col = if band % 2 == 1 { across - 1 - col } else { col };
            let origin = [matrix, (2 * row + rank) * ROWS as u32, col * COLS as u32];
            QueuedTile { raw, map, origin, marker: PhantomData }
        })
    }
}

impl<T, A: Axes<Array = [usize; 3]>, const ROWS: usize, const COLS: usize>
    QueuedTile<'_, T, A, ROWS, COLS>
{
    /// The index of the tile's corner.
    #[inline(always)]
    pub fn origin(&self) -> A {
        let [matrix, row, col] = self.origin;
        A::from_array([matrix as usize, row as usize, col as usize])
    }
}
