//! Chooses a tile, and into how many parts to split the inner axis, by estimating each choice's time.

use crate::DeviceInfo;
use crate::ops::MatmulElement;

/// The most that the partial sums of a split product may take.
const WORKSPACE_BYTES: usize = 32 << 20;
/// Each part of the inner axis is a multiple of this, so that no tile's last slice is half empty.
const DEPTH_STEP: usize = 32;

// Costs, in the time that one multiprocessor takes for a multiply-add at its full rate (4 ps on
// an H100).
/// A block's start and end, as if its inner axis were this much longer.
const BLOCK_OVERHEAD: f64 = 24.0;
/// The second launch of a split product.
const SUM_LAUNCH: f64 = 8e5;
/// Each element that it writes, and each partial sum that it reads.
const SUM_ELEMENT: f64 = 1.5;
const SUM_TERM: f64 = 0.3;

/// How to run a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// An index into [`tile_shapes`].
    pub tile: usize,
    /// At most this many parts of the inner axis.
    pub splits: usize,
}

/// The rows and columns of each tile that `T` has.
pub fn tile_shapes<T: MatmulElement>() -> Vec<[usize; 2]> {
    T::TILES.iter().map(|tile| tile.shape).collect()
}

impl Plan {
    /// The plan with the least estimated time for a non-empty result of `rows` by `cols`.
    pub fn choose<T: MatmulElement>([rows, cols, inner]: [usize; 3], device: &DeviceInfo) -> Self {
        let elements = rows.saturating_mul(cols);
        let most_splits =
            (WORKSPACE_BYTES / size_of::<T>() / elements).min(inner.div_ceil(DEPTH_STEP));
        let mut best = (f64::INFINITY, Self { tile: 0, splits: 1 });
        for (index, tile) in T::TILES.iter().enumerate() {
            let [tile_rows, tile_cols] = tile.shape;
            let tiles = rows.div_ceil(tile_rows).saturating_mul(cols.div_ceil(tile_cols));
            // No split, and the splits that just give each multiprocessor 1, 2, ... blocks.
            let filling = (1..=tile.resident.max(2))
                .map(|each| (each * device.multiprocessors / tiles).min(most_splits));
            for splits in [1].into_iter().chain(filling.filter(|&splits| splits > 1)) {
                let plan = Self { tile: index, splits };
                let (splits, depth) = plan.parts(inner);
                let each = tiles.saturating_mul(splits).div_ceil(device.multiprocessors);
                let [alone, full] = tile.efficiency;
                let efficiency = full - (full - alone) / each.min(tile.resident).pow(2) as f64;
                let block = (tile_rows * tile_cols) as f64 * (depth as f64 + BLOCK_OVERHEAD);
                let mut time = each as f64 * block / efficiency;
                if splits > 1 {
                    time += SUM_LAUNCH + elements as f64 * (SUM_ELEMENT + splits as f64 * SUM_TERM);
                }
                if time < best.0 {
                    best = (time, plan);
                }
            }
        }
        best.1
    }

    /// The number of parts of an inner axis, none of them empty, and the length of each.
    pub(super) fn parts(self, inner: usize) -> (usize, usize) {
        let depth = inner.div_ceil(self.splits).max(1).next_multiple_of(DEPTH_STEP);
        (inner.div_ceil(depth).max(1), depth)
    }
}
