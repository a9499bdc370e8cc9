//! Chooses among the copy kernels, by layout alone.

use super::pair::{Pair, PerAxis, Side};
use super::tile::{Capacity, Cut};
use crate::{Element, Layout, Result, TensorView, TensorViewMut, Tiled};
use inbounds_device::ByValue;
use inbounds_kernels::copy::walk::{Patch, Walk};
use inbounds_kernels::copy::{RANK, direct, ragged, rows};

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

/// The layout on each side, if the copy is one aligned run.
pub(super) fn flat(pair: &Pair) -> Option<[Layout<1>; 2]> {
    let (Some(_), 16, [1, 1, 1, 1, 1, len]) = (pair.row_bytes(), pair.element, pair.shape) else {
        return None;
    };
    let run = |side: Side| Layout::strided([len], [1], side.offset).ok();
    Some([run(pair.from)?, run(pair.to)?])
}

/// The arguments of `transpose_ragged`, if it suits: the two layouts, and whether the destination runs
/// along their last axis.
pub(super) fn ragged(pair: &Pair) -> Option<([Layout<RANK>; 2], bool)> {
    let (Pair { shape, from, to, element }, [rows, cols]) = (*pair, [pair.from.order[0], RANK - 1]);
    let bits = to.strides[..cols].iter().fold(to.offset, |bits, &stride| bits | stride as usize);
    let suits = element == size_of::<u32>()
        && rows != cols
        && to.strides[cols] == 1
        && !bits.is_multiple_of(ragged::SECTOR_BYTES / element)
        && shape[rows].min(shape[cols]) > 2 * ragged::SIDE;
    suits.then(|| {
        // Neighbours along either axis share sectors of the source, so the shorter goes first.
        let rows_last = shape[cols] <= shape[rows];
        let mut order: PerAxis = std::array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| {
            (
                axis == rows || axis == cols,
                (axis == cols) == rows_last && (axis == rows || axis == cols),
            )
        });
        let layout = |side: Side| side.layout(shape).permute(order).expect("each axis once");
        ([layout(from), layout(to)], rows_last)
    })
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
