//! Chooses a tile, and into how many parts to split the inner axis, by estimating each choice's time.

use super::Precision;
use super::cost::{Load, extra};
use super::engine::AnyEngine;
use super::kernels::Kernels;
use super::unit::Unit;
use crate::ops::ProductElement;
use crate::{DeviceInfo, Element, TensorView};
use inbounds_device::abi::MAX_BULK_EXTENT;
use std::any::TypeId;
use std::cell::RefCell;

/// The most that the partial sums of a split product may take.
const WORKSPACE_BYTES: usize = 32 << 20;
/// With a shorter inner axis, an `f32` product runs as `Exact` whatever its precision.
const MIN_ROUNDED_DEPTH: usize = 16;
/// The longest part of an inner axis, since kernels count along one in 32 bits.
const MAX_DEPTH: usize = 1 << 31;
/// The shared memory that the driver keeps for each block.
const RESERVED_BYTES: usize = 1024;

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
        let depth = inner.div_ceil(splits).clamp(1, MAX_DEPTH).next_multiple_of(self.slice);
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

impl<T> Choice<T> {
    /// The rows and columns that its kernel writes, for a result of `m` by `n`.
    fn sides(&self, m: usize, n: usize) -> (usize, usize) {
        if self.is_swapped { (n, m) } else { (m, n) }
    }
}

/// The tiles that can take a product of this `size`.
pub(super) fn tiles<T: Kernels>(
    size @ [.., inner]: [usize; 3],
    precision: Precision,
    device: &DeviceInfo,
) -> impl Iterator<Item = Choice<T>> {
    let suits_hopper = inner > 0 && size.iter().all(|&extent| extent <= MAX_BULK_EXTENT);
    let has_precision = inner >= MIN_ROUNDED_DEPTH && Unit::WarpTf32.rate(device).is_some();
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
        let operands = [Operand { matrices: 1, suits_bulk_copies: true, is_aligned: true }; 2];
        Problem { size, batch: 1, precision, operands }.plan::<T>(device)
    }
}

/// What a plan depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Problem {
    /// `[m, n, k]`, with a non-empty result.
    pub size: [usize; 3],
    /// The number of products.
    pub batch: usize,
    /// One that the element type has.
    pub precision: Precision,
    /// A and W.
    pub operands: [Operand; 2],
}

/// What the planner knows of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    matrices: usize,
    suits_bulk_copies: bool,
    /// Whether its rows or its columns are contiguous, and start on 16 bytes.
    is_aligned: bool,
}

impl Operand {
    /// Of `view`, which is `[matrices, lines, k]`.
    pub fn of<T: Element>(view: TensorView<'_, T, 3>) -> Self {
        Self {
            matrices: view.shape()[0],
            suits_bulk_copies: view.suits_bulk_copies(),
            is_aligned: view.is_aligned()
                || view.permute([0, 2, 1]).is_ok_and(|view| view.is_aligned()),
        }
    }
}

impl Problem {
    /// The plan with the least estimated time. A thread remembers its last, as finding one takes half as long as a launch.
    pub(super) fn plan<T: Kernels>(&self, device: &DeviceInfo) -> Plan {
        thread_local!(static LAST: RefCell<Option<(TypeId, Problem, DeviceInfo, Plan)>> = const { RefCell::new(None) });
        let remembered = LAST.try_with(|last| match &mut *last.borrow_mut() {
            Some((element, problem, info, plan))
                if (*element, &*problem, &*info) == (TypeId::of::<T>(), self, device) =>
            {
                *plan
            }
            last => {
                last.insert((TypeId::of::<T>(), *self, device.clone(), self.search::<T>(device))).3
            }
        });
        remembered.unwrap_or_else(|_| self.search::<T>(device))
    }

    fn search<T: Kernels>(&self, device: &DeviceInfo) -> Plan {
        let mut best = (f64::INFINITY, Plan { tile: 0, splits: 1 });
        self.for_each_candidate::<T>(device, |plan, info, load| {
            let time = load.time(info.cost);
            best = if time < best.0 { (time, plan) } else { best }
        });
        best.1
    }

    /// Each plan that is worth a look, with its tile and its load.
    pub fn loads<T: ProductElement>(&self, device: &DeviceInfo) -> Vec<(Plan, TileInfo, Load)> {
        let mut all = Vec::new();
        self.for_each_candidate::<T>(device, |plan, info, load| all.push((plan, *info, load)));
        all
    }

    fn for_each_candidate<T: Kernels>(
        &self,
        device: &DeviceInfo,
        mut visit: impl FnMut(Plan, &TileInfo, Load),
    ) {
        let Self { size: [m, n, inner], batch, .. } = *self;
        let elements = batch * m * n;
        let max_splits = WORKSPACE_BYTES / size_of::<T::Sum>() / elements;
        for (tile, choice) in tiles::<T>(self.size, self.precision, device).enumerate() {
            let info @ &TileInfo { shape: [tile_rows, tile_cols], .. } = choice.info;
            if choice.is_swapped && m >= n {
                continue;
            }
            let (rows, cols) = choice.sides(m, n);
            // Hopper's blocks work in pairs, one above the other.
            let down =
                rows.div_ceil(tile_rows).next_multiple_of(1 + usize::from(info.unit.is_hopper()));
            let tiles = batch * down * cols.div_ceil(tile_cols);
            // No split, and the splits that just give each multiprocessor so many blocks.
            let filling =
                [1, 2, 3, 4, 6, 8].into_iter().map(|each| each * device.multiprocessors / tiles);
            let (limit, mut last) = (max_splits.min(inner / info.slice / 2), 0);
            for most in [1].into_iter().chain(filling.take_while(|_| limit > 1)) {
                let (splits, depth) = info.parts(inner, most.min(limit).max(1));
                if std::mem::replace(&mut last, splits) != splits {
                    visit(
                        Plan { tile, splits },
                        info,
                        self.load(&choice, tiles, [splits, depth], device),
                    );
                }
            }
        }
    }

    /// The load of the result's `tiles`, with the inner axis in `splits` parts of `depth`.
    fn load<T: Kernels>(
        &self,
        choice: &Choice<T>,
        tiles: usize,
        [splits, depth]: [usize; 2],
        device: &DeviceInfo,
    ) -> Load {
        let (Self { size: [m, n, inner], batch, .. }, info) = (*self, choice.info);
        let (rows, cols) = choice.sides(m, n);
        let ([tile_rows, tile_cols], depth) = (info.shape, depth as f64);
        let cycle = 1e6 / device.rates.clock_hertz as f64;
        let byte = 1e6 / device.rates.memory_bytes_per_second as f64;

        let blocks = (tiles * splits).div_ceil(device.multiprocessors);
        let fit = (device.shared_bytes + RESERVED_BYTES) / (info.shared_bytes + RESERVED_BYTES);
        // A pair of Hopper's blocks reads its columns once.
        let read =
            tile_rows.min(rows) + tile_cols.min(cols) / (1 + usize::from(info.unit.is_hopper()));
        let share = (tiles * splits) as f64 / device.multiprocessors as f64;

        let results = (batch * m * n) as f64;
        let result_time = results * size_of::<T>() as f64 * byte;
        let (mut memory, mut loose, mut extras) = (result_time, 0, [0.0; extra::COUNT]);
        for ((operand, lines), tile_lines) in self.operands.into_iter().zip([m, n]).zip(info.shape)
        {
            let len = operand.matrices as f64 * lines as f64 * inner as f64;
            memory += len * info.element_bytes as f64 * byte;
            if let Some(copied) = choice.engine.copied_bytes(operand.suits_bulk_copies) {
                extras[extra::COPIES] += 1.0;
                extras[extra::COPY_TIME] += len * (size_of::<T>() + copied) as f64 * byte;
            } else if !operand.is_aligned && !matches!(info.unit, Unit::F32 | Unit::F64) {
                loose += tile_lines;
            }
        }
        if splits > 1 {
            let sums = results * (splits * size_of::<T::Sum>()) as f64 * byte;
            extras[extra::SPLIT_K_LAUNCH] = 1.0;
            extras[extra::SPLITS] = splits as f64;
            extras[extra::PARTIAL_SUMS_TIME] = sums;
            extras[extra::TRANSPOSED_RESULT_TIME] =
                if choice.is_swapped { result_time } else { 0.0 };
        } else if choice.is_swapped {
            extras[extra::TRANSPOSED_STORES] =
                (blocks * tile_rows * tile_cols.min(cols)) as f64 / 8192.0;
        }
        Load {
            blocks: blocks as f64,
            together: blocks.min(info.resident).min(fit) as f64,
            work: (tile_rows * tile_cols * info.products) as f64 * depth / choice.rate * cycle,
            loose: loose as f64 * depth * cycle,
            cache: share * (read * info.element_bytes) as f64 * depth * cycle,
            memory,
            extras,
        }
    }
}
