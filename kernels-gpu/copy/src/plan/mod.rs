//! Chooses among the copy kernels, by layout alone. It runs on the host.
//!
//! `pair` simplifies the layouts, `tile` cuts the work into blocks, and `stage` lays a tile out in shared memory.
//! `transposes` finds those that have a kernel of their own.

mod pair;
mod stage;
mod tile;
mod transposes;

pub use pair::Pair;
pub use stage::Staged;
pub use transposes::{narrow, planes, quads, ragged, small};

use crate::walk::{Patch, Walk};
use crate::{RANK, direct, rows};
use inbounds_device::ByValue;
use inbounds_device::index::Layout;
use inbounds_device::warp::SIZE as WARP;
use pair::{PerAxis, Side};
use tile::{Capacity, Cut};

/// A contiguous run of this many bytes is a cache line, so shared memory cannot improve its coalescing.
const LONG_RUN: usize = 128;

/// A row of this many elements, or of this many 4-byte words, is long enough to get a warp of its own.
const LONG_ROW: usize = 160;

/// One side of a launch.
#[derive(Clone, Copy)]
pub struct Tiles {
    /// In the kernel's elements.
    pub layout: Layout<RANK>,
    /// The extents of a block's part.
    pub tile: PerAxis,
}

/// Whether the sides' fastest axes differ, so that a tile must be transposed in shared memory.
pub fn needs_staging(pair: &Pair) -> bool {
    let common = &pair.to.order[..pair.common_axes()];
    let run: usize = common.iter().map(|&axis| pair.shape[axis]).product();
    common.len() < RANK && run * pair.element < LONG_RUN
}

/// The layout on each side, if the copy is one aligned run.
pub fn flat(pair: &Pair) -> Option<[Layout<1>; 2]> {
    let (Some(_), 16, [1, 1, 1, 1, 1, len]) = (pair.row_bytes(), pair.element, pair.shape) else {
        return None;
    };
    let run = |side: Side| Layout::strided([len], [1], side.offset).ok();
    Some([run(pair.from)?, run(pair.to)?])
}

/// The tiles of both sides, and what tells a kernel how its threads share one.
pub struct Plan<How> {
    /// The source.
    pub from: Tiles,
    /// The destination.
    pub to: Tiles,
    /// The kernel's next argument.
    pub how: How,
}

impl<How> Plan<How> {
    fn new(pair: &Pair, tile: PerAxis, how: How) -> Self {
        let tiles = |side: Side| Tiles { layout: side.layout(pair.shape), tile };
        Self { from: tiles(pair.from), to: tiles(pair.to), how }
    }
}

/// A tile of `rows` by `cols` along the last two axes.
fn matrix_tile(rows: usize, cols: usize) -> PerAxis {
    [1, 1, 1, 1, rows, cols]
}

/// The plan of a kernel that gives each row to a team of threads, if the rows are contiguous and long.
pub fn rows(pair: &Pair) -> Option<Plan<u32>> {
    let bytes = pair.row_bytes().filter(|&bytes| bytes >= LONG_ROW * pair.element.min(4))?;
    let per_thread = 16 * rows::VECTORS;
    let team = bytes.div_ceil(per_thread).clamp(WARP, rows::THREADS).next_power_of_two();
    let tile = matrix_tile(rows::THREADS / team, team * per_thread / pair.element);
    Some(Plan::new(pair, tile, team.ilog2()))
}

/// The plan of a direct kernel that is compiled for `steps`.
pub fn direct(pair: &Pair, steps: usize) -> Plan<ByValue<Walk>> {
    let (warps, [.., rows, cols]) = (direct::THREADS / WARP, pair.shape);
    let (tile, (patch, axis)) = if pair.element < 16 && rows >= warps && cols >= WARP * steps / 2 {
        // Rows that could not be widened are often unaligned. When one warp writes along a row, the
        // two parts of a sector follow one another, and the cache takes them faster.
        let even_share = cols.div_ceil(cols.div_ceil(WARP * steps)).next_multiple_of(WARP);
        (matrix_tile(warps, even_share), (matrix_tile(warps, WARP), RANK - 1))
    } else {
        let capacity = Capacity { threads: direct::THREADS, packed: 1, steps };
        let Cut { tile, walks: [_, walk] } = Cut::new(pair, &pair.to, capacity);
        (tile, walk)
    };
    Plan::new(pair, tile, ByValue(Walk::new(Patch::new(patch, pair.to.order), axis)))
}
