//! Chooses among the copy kernels, by layout alone.

use super::pair::{Pair, PerAxis};
use super::tile::{Capacity, Cut};
use crate::{Element, Layout, Result, TensorView, TensorViewMut, Tiled};
use inbounds_device::ByValue;
use inbounds_kernels::copy::walk::{Patch, Walk};
use inbounds_kernels::copy::{RANK, direct, rows};

/// A run of this many bytes is a cache line, so staging cannot save an access.
const LONG_RUN: usize = 128;

/// A row of this many elements, or of 1 KiB, fills a warp well enough to be worth aligning.
const LONG_ROW: usize = 256;

/// One side of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Tiles {
    pub(super) layout: Layout<RANK>,
    pub(super) tile: PerAxis,
}

impl Tiles {
    /// The argument for `view`, whose bytes the layout must cover as words `W`.
    pub(crate) fn read<'a, W: Element, T: Element, const N: usize>(
        self,
        view: TensorView<'a, T, N>,
    ) -> Result<Tiled<TensorView<'a, W, RANK>, RANK>> {
        Ok(view.recast(self.layout)?.tiles(self.tile))
    }

    /// As [`read`](Self::read).
    pub(crate) fn write<'a, W: Element, T: Element, const N: usize>(
        self,
        view: TensorViewMut<'a, T, N>,
    ) -> Result<Tiled<TensorViewMut<'a, W, RANK>, RANK>> {
        Ok(view.recast(self.layout)?.tiles(self.tile))
    }
}

/// Whether the two sides run along different axes, so that a tile must pass through shared memory.
pub(crate) fn needs_staging(pair: &Pair) -> bool {
    let common = &pair.to.order[..pair.common_axes()];
    let run: usize = common.iter().map(|&axis| pair.shape[axis]).product();
    common.len() < RANK && run * pair.element < LONG_RUN
}

/// The arguments of a kernel that keeps elements in registers.
pub(crate) struct Unstaged {
    pub(crate) from: Tiles,
    pub(crate) to: Tiles,
    pub(crate) method: Method,
}

pub(crate) enum Method {
    Direct(ByValue<Walk>),
    /// With the logarithm of the threads to a row.
    Rows(u32),
}

impl Unstaged {
    /// `steps` is what the direct kernel is compiled for.
    pub(crate) fn new(pair: &Pair, steps: usize) -> Self {
        match pair.row_bytes() {
            Some(bytes) if pair.element < 16 && bytes >= LONG_ROW * pair.element.min(4) => {
                Self::rows(pair, bytes)
            }
            _ => Self::direct(pair, steps),
        }
    }

    fn rows(pair: &Pair, bytes: usize) -> Self {
        let per_thread = 16 * rows::VECTORS;
        let team = bytes.div_ceil(per_thread).clamp(32, rows::THREADS).next_power_of_two();
        let mut tile = [1; RANK];
        (tile[RANK - 2], tile[RANK - 1]) = (rows::THREADS / team, team * per_thread / pair.element);
        Self::of(Cut { pair: *pair, tile }, Method::Rows(team.ilog2()))
    }

    fn direct(pair: &Pair, steps: usize) -> Self {
        let capacity = Capacity { places: direct::THREADS, steps };
        let cut = Cut::new(pair, capacity);
        let (patch, axis) = capacity.walk(cut.tile, &cut.pair.to);
        Self::of(
            cut,
            Method::Direct(ByValue(Walk::new(Patch::new(patch, cut.pair.to.order), axis))),
        )
    }

    fn of(Cut { pair, tile }: Cut, method: Method) -> Self {
        let [from, to] =
            [pair.from, pair.to].map(|side| Tiles { layout: side.layout(pair.shape), tile });
        Self { from, to, method }
    }
}
