//! How a warp's 16 rows of a tile leave: through shared memory, one box of 128-byte rows at a time.

use super::{Factor, ROW_BYTES, TileQueue};
use crate::abi::Label;
use crate::abi::{RawView, STORE_ROWS};
use crate::arch::{self, Space};
use crate::element::VECTOR_BYTES;
use crate::index::Axes;
use crate::{check, unroll, warp};

const BOX_BYTES: usize = STORE_ROWS * ROW_BYTES;
/// One box is filled while the other leaves.
const BOXES: usize = 2;
pub(super) const STAGING_BYTES: usize = BOXES * BOX_BYTES;

/// A consumer's values for a tile, rounded and waiting in registers to be stored.
///
/// Those of 16 bits take half the registers of the sums, so they can leave while the next tile's products
/// run: see [`Consumer::store_some`](super::Consumer::store_some).
#[must_use = "give it to `Consumer::store`"]
pub struct Outgoing<'q, T, A: Axes, const ROWS: usize, const COLS: usize> {
    queue: TileQueue<'q, T, A, ROWS, COLS>,
    /// The matrix, row and column of a tile of this block.
    origin: [u32; 3],
    /// For each 8 columns, the bits of two neighbours in each of two rows. Those that hold nothing take no
    /// register.
    pairs: [[[u32; 2]; 2]; 32],
    next_box: u32,
}

/// Where byte `across` of `row` lies in the box at `address`, under the swizzle.
#[inline(always)]
fn place(address: u32, row: usize, across: usize) -> u64 {
    (address + (row * ROW_BYTES + (across ^ (row % 8 * VECTOR_BYTES))) as u32).into()
}

impl<'q, T: Factor, A: Axes<Array = [usize; 3]>, const ROWS: usize, const COLS: usize>
    Outgoing<'q, T, A, ROWS, COLS>
{
    #[inline(always)]
    pub(super) fn none(queue: TileQueue<'q, T, A, ROWS, COLS>) -> Self {
        Self { queue, origin: [0; 3], pairs: [[[0; 2]; 2]; 32], next_box: u32::MAX }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn new(
        queue: TileQueue<'q, T, A, ROWS, COLS>,
        origin: [u32; 3],
        values: &[[f32; 4]],
        round: impl Fn([f32; 2]) -> [T; 2],
    ) -> Self {
        check::index(COLS / 8 - 1, values.len(), Label::NONE);
        check::start(values.len(), COLS / 8, Label::NONE);
        let mut pairs = [[[0; 2]; 2]; 32];
        unroll!(j in 0..COLS / 8 => unroll!(half in 0..2 => {
            let pair = round([values[j][2 * half], values[j][2 * half + 1]]);
            pairs[j][half] = match size_of::<T>() {
                2 => [bytemuck::cast(pair), 0],
                _ => bytemuck::cast(pair),
            };
        }));
        Self { queue, origin, pairs, next_box: 0 }
    }

    #[inline(always)]
    pub(super) fn has_box(&self) -> bool {
        self.next_box < (COLS / T::DEPTH) as u32
    }

    /// Stores the next box, through the buffer at `staging` whose `turn` it is.
    ///
    /// # Safety
    /// There must be a next box. `STAGING_BYTES` at `staging`, a multiple of 1024, must be the calling
    /// warp's alone, and `warp` its number among the consumers. It must wait for its stores before it ends.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn store_box(&mut self, staging: u32, turn: u32, warp: u32) {
        let ([matrix, row, col], number) = (self.origin, self.next_box);
        self.next_box += 1;
        // Or else each address below would hold a register throughout the caller's loop.
        let lane = arch::anchor(warp::lane() as u32) as usize;
        let buffer = staging + turn % BOXES as u32 * BOX_BYTES as u32;
        let first = place(buffer, lane / 4, lane % 4 * 2 * size_of::<T>()) as u32;

        arch::tma_store_wait::<{ BOXES - 1 }>();
        warp::sync();
        unroll!(each in 0..COLS / T::DEPTH => if arch::anchor(number) == each as u32 {
            unroll!(j in 0..T::DEPTH / 8 => unroll!(half in 0..2 => {
                let pair = self.pairs[each * T::DEPTH / 8 + j][half];
                // This is the pair's `place`.
                let to = (first ^ (8 * j * size_of::<T>()) as u32) + (8 * half * ROW_BYTES) as u32;
                // SAFETY: the row is below 16, and the pair is aligned and within its 128 bytes.
                unsafe {
                    match size_of::<T>() {
                        2 => arch::store(Space::Shared, to.into(), pair[0]),
                        _ => arch::store(Space::Shared, to.into(), pair),
                    }
                }
            }));
        });
        arch::fence_async_proxy();
        warp::sync();

        let corner = [col + number * T::DEPTH as u32, row + warp * STORE_ROWS as u32, matrix];
        // SAFETY: the box lies in this block's tile, on a multiple of 128 bytes from a row's start.
        unsafe {
            match self.queue.map {
                Some(map) if lane == 0 => {
                    arch::tma_store(map, corner, buffer, arch::Caller::here())
                }
                Some(_) => {}
                None => {
                    // This box makes no group, so the next wait would miss another output's last one.
                    arch::tma_store_wait::<0>();
                    scatter::<T, A>(buffer, self.queue.raw, corner)
                }
            }
        }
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
    // A batch stays in the box, whose size is a multiple of a warp's batches.
    let mut next = arch::anchor(warp::lane() as u32) as usize;
    let end = match by_columns {
        true => STORE_ROWS * O::DEPTH.min(cols as usize),
        false => STORE_ROWS.min(rows as usize) * O::DEPTH,
    };
    while next < end {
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
