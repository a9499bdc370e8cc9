//! Chooses a tile, and into how many parts to split the inner axis, by estimating each choice's time.

use super::{AnyEngine, Precision, engine};
use crate::DeviceInfo;
use crate::ops::MatmulElement;

/// The most that the partial sums of a split product may take.
const WORKSPACE_BYTES: usize = 32 << 20;

// Costs, in the time that one multiprocessor takes for a multiply-add at its full rate (4 ps on
// an H100).
/// The second launch of a split product.
const SUM_LAUNCH: f64 = 8e5;
/// Each element that it writes, and each partial sum that it reads.
const SUM_ELEMENT: f64 = 1.5;
const SUM_TERM: f64 = 0.3;

/// What the planner knows of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// Rows and columns.
    pub(super) shape: [usize; 2],
    /// How many blocks work together, one above another.
    stacked: usize,
    /// How many of its blocks a multiprocessor holds.
    resident: usize,
    /// Its speed over a multiprocessor's plain arithmetic rate: alone, and with all those.
    speed: [f64; 2],
    /// A tile's start and end, as if its inner axis were this much longer.
    overhead: f64,
    /// Each part of the inner axis is a multiple of this, so that no tile's last slice is half empty.
    depth_step: usize,
}

impl Cost {
    pub(super) const fn plain(shape: [usize; 2], resident: usize, speed: [f64; 2]) -> Self {
        Self { shape, stacked: 1, resident, speed, overhead: 24.0, depth_step: 32 }
    }

    pub(super) const fn tensor(shape: [usize; 2], speed: f64) -> Self {
        let overhead = 8.0 * speed;
        Self { shape, stacked: 2, resident: 1, speed: [speed; 2], overhead, depth_step: 64 }
    }

    /// The number of parts of an inner axis, at most `splits` and none empty, and the length of each.
    pub(super) fn parts(&self, inner: usize, splits: usize) -> (usize, usize) {
        let depth = inner.div_ceil(splits).max(1).next_multiple_of(self.depth_step);
        (inner.div_ceil(depth).max(1), depth)
    }
}

/// How to run a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// An index into [`tile_shapes`](super::tile_shapes).
    pub tile: usize,
    /// At most this many parts of the inner axis.
    pub splits: usize,
}

impl Plan {
    /// The plan that a product of this `size` takes. Panics unless `T` has the `precision`.
    pub fn choose<T: MatmulElement>(
        size: [usize; 3],
        precision: Precision,
        device: &DeviceInfo,
    ) -> Self {
        Self::cheapest(
            engine::<T>(size, precision, device).expect("a precision of the type"),
            size,
            device,
        )
    }

    /// The plan with the least estimated time for a non-empty result of `rows` by `cols`.
    pub(super) fn cheapest<T: MatmulElement>(
        engine: &'static dyn AnyEngine<T>,
        [rows, cols, inner]: [usize; 3],
        device: &DeviceInfo,
    ) -> Self {
        let elements = rows.saturating_mul(cols);
        let most_splits = WORKSPACE_BYTES / size_of::<T::Wide>() / elements;
        let mut best = (f64::INFINITY, Self { tile: 0, splits: 1 });
        for (tile, cost) in engine.costs().enumerate() {
            let Cost {
                shape: [tile_rows, tile_cols], stacked, resident, speed: [alone, full], ..
            } = cost;
            let down = rows.div_ceil(tile_rows).next_multiple_of(stacked);
            let tiles = down.saturating_mul(cols.div_ceil(tile_cols));
            // No split, and the splits that just give each multiprocessor 1, 2, ... blocks.
            let filling = (1..=resident.max(2))
                .map(|each| (each * device.multiprocessors / tiles).min(most_splits));
            for most in [1].into_iter().chain(filling.filter(|&splits| splits > 1)) {
                let (splits, depth) = cost.parts(inner, most);
                let each = tiles.saturating_mul(splits).div_ceil(device.multiprocessors);
                let speed = full - (full - alone) / each.min(resident).pow(2) as f64;
                let block = (tile_rows * tile_cols) as f64 * (depth as f64 + cost.overhead);
                let mut time = each as f64 * block / speed;
                if splits > 1 {
                    time += SUM_LAUNCH + elements as f64 * (SUM_ELEMENT + splits as f64 * SUM_TERM);
                }
                if time < best.0 {
                    best = (time, Self { tile, splits });
                }
            }
        }
        best.1
    }
}
