//! A transpose of 4-byte elements whose destination rows are not aligned to 32 bytes.
//!
//! The L2 cache is slow to take a partial write of a 32-byte sector, and a rectangular tile would make two in each of
//! its rows. So here each row of a tile is shifted to the next sector boundary. The blocks' parts are still disjoint,
//! but are not rectangles, which is why the destination is an `AtomicView`.

use super::walk::Step;
use super::{D4, D5, Dims};
use inbounds_device::index::Tile6;
use inbounds_device::prelude::*;

/// The side of a tile.
pub const SIDE: usize = 64;
/// The size of a sector in bytes.
pub const SECTOR_BYTES: usize = 32;

/// The elements in a sector. Rows this many apart have the same alignment, so a warp takes every `SECTOR`th row.
const SECTOR: usize = SECTOR_BYTES / size_of::<u32>();
const THREADS: usize = SECTOR * warp::SIZE;
/// The rows of the source that the block reads at once.
const BAND: usize = THREADS / SIDE;

/// Transposes the last two axes. The destination is contiguous along the last if `rows_last`, else along the other.
/// `tile` is `from` again: it says where this block's part begins.
#[kernel(threads = THREADS, blocks_per_sm = 4)]
pub fn transpose_ragged(
    tile: TileView<u32, Dims, Tile6<1, 1, 1, 1, SIDE, SIDE>>,
    from: View<u32, Dims>,
    to: AtomicView<u32, Dims>,
    rows_last: bool,
    stage: Shared<[[u32; SIDE + 1]; SIDE + SECTOR]>,
) {
    // Rows and columns are the destination's, counted from the tile's corner.
    let (d0, d1, d2, d3, d4, d5) = tile.origin();
    let (from, to) = (from.at(d0).at(d1).at(d2).at(d3), to.at(d0).at(d1).at(d2).at(d3));
    let index = |row, col| if rows_last { (d4 + row, d5 + col) } else { (d4 + col, d5 + row) };
    let (down, across) = (usize::from(!rows_last), usize::from(rows_last));

    // 1. Coalesced load of the tile, and a halo of one sector of columns, into shared memory. Its rows are padded by
    // one element against bank conflicts.
    let (row, col) = (thread::index() % SIDE, thread::index() / SIDE);
    let own_line = from.line::<Step>(index(row, col), across).step_by(BAND);
    let held = own_line.get_first::<{ (SIDE + SECTOR) / BAND }>();
    unroll!(i in 0..(SIDE + SECTOR) / BAND => stage.at(col + i * BAND).at(row).set(held[i]));
    block::sync();

    // 2. Coalesced store of whole sectors. What comes before a row's first sector boundary belongs to the previous
    // tile.
    let row = warp::index();
    let write = |col: usize| {
        let mut values = [0; SIDE / SECTOR];
        unroll!(i in 0..SIDE / SECTOR => values[i] = stage.at(col).at(row + i * SECTOR).get());
        to.line::<Step>(index(row, col), down).step_by(SECTOR).store_first(values);
    };
    let to_boundary = to.line::<Step>(index(row, 0), across).distance_to_boundary::<SECTOR_BYTES>();
    unroll!(part in 0..SIDE / warp::SIZE => write(to_boundary + part * warp::SIZE + warp::lane()));
    // 3. The first tile of a row has no previous one, so it stores that unaligned head too.
    let is_first = if rows_last { d5 == D5(0) } else { d4 == D4(0) };
    if is_first && warp::lane() < to_boundary {
        write(warp::lane());
    }
}
