//! How a warp's 16 rows of a tile leave: through shared memory, one box of 128-byte rows at a time.

use super::{Factor, QueuedTile, ROW_BYTES};
use crate::abi::{RawView, STORE_ROWS};
use crate::arch::{self, Space};
use crate::element::VECTOR_BYTES;
use crate::index::Axes;
use crate::{unroll, warp};

const BOX_BYTES: usize = STORE_ROWS * ROW_BYTES;
/// One box is filled while the other leaves.
const BOXES: usize = 2;
pub(super) const STAGING_BYTES: usize = BOXES * BOX_BYTES;

/// One warp's buffers.
pub(super) struct Staging {
    address: u32,
    /// The warp's first row in a tile.
    row: u32,
}

/// Where byte `across` of `row` lies in the box at `address`, under the swizzle.
#[inline(always)]
fn place(address: u32, row: usize, across: usize) -> u64 {
    (address + (row * ROW_BYTES + (across ^ (row % 8 * VECTOR_BYTES))) as u32).into()
}

impl Staging {
    /// # Safety
    /// `STAGING_BYTES` at `address`, a multiple of 1024, must be the calling warp's alone, and `warp` its
    /// number among the consumers.
    #[inline(always)]
    pub(super) unsafe fn new(address: u32, warp: u32) -> Self {
        Self { address, row: warp * STORE_ROWS as u32 }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn store<
        O: Factor,
        A: Axes<Array = [usize; 3]>,
        const ROWS: usize,
        const COLS: usize,
    >(
        &self,
        tile: &QueuedTile<O, A, ROWS, COLS>,
        values: &[[f32; 4]],
    ) {
        let ([matrix, row, col], caller) = (tile.origin, arch::Caller::here());
        // Or else each address below would hold a register throughout the caller's loop.
        let lane = arch::anchor(warp::lane() as u32) as usize;
        let first = place(self.address, lane / 4, lane % 4 * 2 * size_of::<O>()) as u32;
        // A tile has an even number of boxes, so the next tile's first one follows on from the last.
        unroll!(number in 0..COLS / O::DEPTH => {
            let buffer = self.address + (number % BOXES * BOX_BYTES) as u32;
            arch::wait_stores::<{ BOXES - 1 }>();
            warp::sync();
            unroll!(j in 0..O::DEPTH / 8 => unroll!(half in 0..2 => {
                let quad = values[number * O::DEPTH / 8 + j];
                let pair = O::round_pair([quad[2 * half], quad[2 * half + 1]]);
                // `place` of the pair, with all but one instruction left to constant offsets.
                let to = (first ^ (8 * j * size_of::<O>()) as u32) + (buffer - self.address) + (8 * half * ROW_BYTES) as u32;
                // SAFETY: the row is below 16, and the pair is aligned and within its 128 bytes.
                unsafe { arch::store(Space::Shared, to.into(), pair) };
            }));
            arch::fence_for_bulk();
            warp::sync();
            let corner = [col + (number * O::DEPTH) as u32, row + self.row, matrix];
            // SAFETY: the box lies in this block's tile, on a multiple of 128 bytes from a row's start.
            // A consumer waits for its stores before it ends.
            unsafe {
                match tile.map {
                    Some(map) if lane == 0 => arch::bulk_store(map, corner, buffer, caller),
                    Some(_) => {}
                    None => scatter::<O, A>(buffer, tile.raw, corner),
                }
            }
        });
    }
}

/// Copies a box an element at a time, for a layout that a bulk store cannot take. Neighbouring lanes
/// follow whichever axis has the smaller stride.
///
/// # Safety
/// `buffer` must hold a box, and this warp must be free to write what `out` has of the box at `corner`.
#[inline(always)]
unsafe fn scatter<O: Factor, A: Axes<Array = [usize; 3]>>(
    buffer: u32,
    out: RawView<A>,
    [col, row, matrix]: [u32; 3],
) {
    const BATCH: usize = 4;
    let ([_, rows, cols], [_, down, across]) = (out.shape, out.strides);
    let first = out.address_of([matrix as usize, row as usize, col as usize]);
    let (rows, cols) = ((rows as u32).saturating_sub(row), (cols as u32).saturating_sub(col));
    let by_columns = (down as isize).unsigned_abs() < (across as isize).unsigned_abs();
    let mut next = arch::anchor(warp::lane() as u32) as usize;
    while next < STORE_ROWS * O::DEPTH {
        let mut batch = [(0, 0, O::zeroed()); BATCH];
        unroll!(i in 0..BATCH => {
            let at = next + i * warp::SIZE;
            let (row, col) = match by_columns {
                true => (at % STORE_ROWS, at / STORE_ROWS),
                false => (at / O::DEPTH, at % O::DEPTH),
            };
            // SAFETY: the element is in the box.
            let value = unsafe { arch::load(Space::Shared, place(buffer, row, col * size_of::<O>())) };
            batch[i] = (row, col, value);
        });
        unroll!(i in 0..BATCH => {
            let (row, col, value) = batch[i];
            let offset = row.wrapping_mul(down).wrapping_add(col.wrapping_mul(across));
            if (row as u32) < rows && (col as u32) < cols {
                // SAFETY: the element is inside the shape, and the caller's to write.
                unsafe { arch::store(Space::Global, first.wrapping_add(offset as u64), value) };
            }
        });
        next = arch::anchor((next + BATCH * warp::SIZE) as u32) as usize;
    }
}
