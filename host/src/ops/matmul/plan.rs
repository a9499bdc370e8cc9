//! Chooses a tile, and into how many parts to split the inner axis, by estimating each choice's time.
//!
//! `bench/tune.py` has the same model, and fits its constants and each tile's `cost` to a sweep.

use super::Precision;
use super::engine::AnyEngine;
use super::kernels::Kernels;
use super::unit::Unit;
use crate::DeviceInfo;
use crate::ops::ProductElement;
use inbounds_device::abi::MAX_BULK_EXTENT;

/// The most that the partial sums of a split product may take.
const WORKSPACE_BYTES: usize = 32 << 20;
/// With a shorter inner axis, an `f32` product runs as `Exact` whatever its precision.
const LEAST_ROUNDED_DEPTH: usize = 16;
/// The longest part of an inner axis, since kernels count along one in 32 bits.
const MOST_DEPTH: usize = 1 << 31;
/// The shared memory that the driver keeps for each block.
const RESERVED_BYTES: usize = 1024;

/// The share of the memory's peak rate that a kernel reaches.
const MEMORY_SHARE: f64 = 0.9;
/// The bytes that a multiprocessor gets from the L2 cache in a cycle.
const CACHE_BYTES: f64 = 32.0;
/// The microseconds that a further launch adds.
const LAUNCH: f64 = 2.0;

/// What the planner knows of a tile.
#[derive(Clone, Copy, Debug)]
pub struct TileInfo {
    /// Where it multiplies.
    pub unit: Unit,
    /// Rows and columns.
    pub shape: [usize; 2],
    /// Each part of the inner axis is a multiple of this.
    pub slice: usize,
    /// The multiply-adds that its unit does for one of the product's.
    pub products: usize,
    /// What it reads for one element of an operand.
    pub element_bytes: usize,
    /// The most blocks that a multiprocessor has registers for.
    pub resident: usize,
    /// The shared memory of a block.
    pub shared_bytes: usize,
    /// The microseconds of a launch, the share of the unit's rate that a block reaches alone, the microseconds of each
    /// block, and the share that a full multiprocessor reaches.
    pub cost: [f64; 4],
}

impl TileInfo {
    /// The number of parts of an inner axis, at most `splits` unless it is vast and none empty, and the length of each.
    pub(super) fn parts(&self, inner: usize, splits: usize) -> (usize, usize) {
        let depth = inner.div_ceil(splits).clamp(1, MOST_DEPTH).next_multiple_of(self.slice);
        (inner.div_ceil(depth).max(1), depth)
    }
}

/// A tile that a device can run.
pub(super) struct Choice<T: 'static> {
    pub(super) engine: &'static dyn AnyEngine<T>,
    /// Its number in the engine.
    pub(super) number: usize,
    pub(super) info: &'static TileInfo,
    /// Whether it works out the transposed product, so that Hopper's pairs of blocks lie side by side.
    pub(super) is_swapped: bool,
    /// That of its unit.
    rate: f64,
}

/// The tiles that can take a product of this `size`.
pub(super) fn tiles<T: Kernels>(
    size @ [.., inner]: [usize; 3],
    precision: Precision,
    device: &DeviceInfo,
) -> impl Iterator<Item = Choice<T>> {
    let suits_hopper = inner > 0 && size.iter().all(|&extent| extent <= MAX_BULK_EXTENT);
    let has_precision = inner >= LEAST_ROUNDED_DEPTH && Unit::WarpTf32.rate(device).is_some();
    let engines = T::engines(if has_precision { precision } else { Precision::Exact });
    engines.iter().flat_map(move |&engine| {
        let unit = engine.info(0).expect("an engine has a tile").unit;
        let rate = unit.rate(device).filter(|_| suits_hopper || !unit.is_hopper());
        let all = (0..).map_while(move |turn| {
            let (number, is_swapped) =
                if unit.is_hopper() { (turn / 2, turn % 2 == 1) } else { (turn, false) };
            Some(Choice { engine, number, is_swapped, rate: rate?, info: engine.info(number)? })
        });
        all.filter(|tile| tile.info.shared_bytes <= device.shared_bytes)
    })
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
    /// The plan that one product of this `size` takes, if its operands need no copy.
    pub fn choose<T: ProductElement>(
        size: [usize; 3],
        precision: Precision,
        device: &DeviceInfo,
    ) -> Self {
        Problem { size, batch: 1, precision, matrices: [1; 2], suits_bulk_copies: [true; 2] }
            .plan::<T>(device)
    }
}

/// What a plan depends on.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    /// `[m, n, k]`, with a non-empty result.
    pub size: [usize; 3],
    /// The number of products.
    pub batch: usize,
    /// One that the element type has.
    pub precision: Precision,
    /// The number of matrices in A and in W.
    pub matrices: [usize; 2],
    /// Of A and W.
    pub suits_bulk_copies: [bool; 2],
}

impl Problem {
    /// The plan with the least estimated time.
    pub(super) fn plan<T: Kernels>(&self, device: &DeviceInfo) -> Plan {
        let mut best = (f64::INFINITY, Plan { tile: 0, splits: 1 });
        self.weigh::<T>(device, |plan, _, time| {
            best = if time < best.0 { (time, plan) } else { best }
        });
        best.1
    }

    /// Each plan that is worth a look, with its tile and its estimated microseconds.
    pub fn estimates<T: ProductElement>(&self, device: &DeviceInfo) -> Vec<(Plan, TileInfo, f64)> {
        let mut all = Vec::new();
        self.weigh::<T>(device, |plan, info, time| all.push((plan, *info, time)));
        all
    }

    fn weigh<T: Kernels>(&self, device: &DeviceInfo, mut visit: impl FnMut(Plan, &TileInfo, f64)) {
        let Self { size: [m, n, inner], batch, .. } = *self;
        let elements = batch * m * n;
        let most_splits = WORKSPACE_BYTES / size_of::<T::Sum>() / elements;
        for (tile, choice) in tiles::<T>(self.size, self.precision, device).enumerate() {
            let info @ &TileInfo { shape: [tile_rows, tile_cols], .. } = choice.info;
            if choice.is_swapped && m >= n {
                continue;
            }
            let (rows, cols) = if choice.is_swapped { (n, m) } else { (m, n) };
            // Hopper's blocks work in pairs, one above the other.
            let down =
                rows.div_ceil(tile_rows).next_multiple_of(1 + usize::from(info.unit.is_hopper()));
            let tiles = batch * down * cols.div_ceil(tile_cols);
            // No split, and the splits that just give each multiprocessor so many blocks.
            let filling =
                [1, 2, 3, 4, 6, 8].into_iter().map(|each| each * device.multiprocessors / tiles);
            let (limit, mut last) = (most_splits.min(inner / info.slice / 2), 0);
            for most in [1].into_iter().chain(filling.take_while(|_| limit > 1)) {
                let (splits, depth) = info.parts(inner, most.min(limit).max(1));
                if std::mem::replace(&mut last, splits) != splits {
                    visit(
                        Plan { tile, splits },
                        info,
                        self.time(&choice, tiles, [splits, depth], device),
                    );
                }
            }
        }
    }

    /// The microseconds that the result's `tiles` take, with the inner axis in `splits` parts of `depth`.
    fn time<T: Kernels>(
        &self,
        choice: &Choice<T>,
        tiles: usize,
        [splits, depth]: [usize; 2],
        device: &DeviceInfo,
    ) -> f64 {
        let (Self { size: [rows, cols, inner], batch, .. }, info) = (*self, choice.info);
        let ([tile_rows, tile_cols], [start, alone, end, full]) = (info.shape, info.cost);
        let cycles = device.rates.clock_hertz as f64 * 1e-6;
        let memory_rate = device.rates.memory_bytes_per_second as f64 * 1e-6 * MEMORY_SHARE;

        let each = (tiles * splits).div_ceil(device.multiprocessors);
        let fit = (device.shared_bytes + RESERVED_BYTES) / (info.shared_bytes + RESERVED_BYTES);
        let speed = full - (full - alone) / each.min(info.resident).min(fit).pow(2) as f64;
        let work =
            (tile_rows * tile_cols * info.products) as f64 * depth as f64 / choice.rate / cycles;
        let busy = each as f64 * (work / speed + end);

        let lines =
            tile_rows.min(rows) + tile_cols.min(cols) / (1 + usize::from(info.unit.is_hopper()));
        let cache =
            each as f64 * (lines * info.element_bytes) as f64 * depth as f64 / CACHE_BYTES / cycles;

        let results = (batch * rows * cols) as f64;
        let (mut bytes, mut extra) = (results * size_of::<T>() as f64, 0.0);
        for (which, lines) in [rows, cols].into_iter().enumerate() {
            let len = self.matrices[which] as f64 * lines as f64 * inner as f64;
            bytes += len * info.element_bytes as f64;
            if let Some(copied) = choice.engine.copied_bytes(self.suits_bulk_copies[which]) {
                extra += LAUNCH + len * (size_of::<T>() + copied) as f64 / memory_rate;
            }
        }
        if splits > 1 {
            extra += LAUNCH + results * (splits * size_of::<T::Sum>()) as f64 / memory_rate;
        }
        start + busy.max(cache).max(bytes / memory_rate) + extra
    }
}
