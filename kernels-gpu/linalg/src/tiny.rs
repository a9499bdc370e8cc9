//! LU with one thread for each matrix, which swaps its rows in registers.

use super::cells::{Cells, Stage};
use super::scalar::{Divisor, Part, Scalar};
use super::substitute::Factored;
use super::{Batch, N, Rhs};
use crate::instances;
use inbounds_device::loops::thread_index;
use inbounds_device::prelude::*;

/// The most rows.
pub const SIZE: usize = 4;
/// The threads of a block, and the matrices of its tile.
pub const THREADS: usize = 64;
/// A matrix in shared memory is padded by a row, against bank conflicts between adjacent threads.
const STAGE: usize = SIZE + 1;

/// In shared memory a row is `PITCH` vectors of `VECTOR` elements: an odd number. The other parameters are those of
/// [`lu_small`](super::small::lu_small).
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, instances = instances::tiny)]
pub fn lu_tiny<T: Scalar, const VECTOR: usize, const PITCH: usize, const BLOCKS: usize>(
    _grid: Grid,
    by_columns: bool,
    n: u32,
    reciprocal: u32,
    batch: usize,
    source: Option<View<T, (Batch, N, N)>>,
    factors: Option<TileMut<T, (Batch, N, N), Tile3<THREADS, WHOLE, WHOLE>>>,
    pivots: Option<TileMut<i32, (Batch, N), Tile2<THREADS, WHOLE>>>,
    info: Option<TileMut<i32, Batch, Tile1<THREADS>>>,
    b: Option<View<T, (Batch, N, Rhs)>>,
    x: Option<ScatterView<T, (Batch, N, Rhs)>>,
    stages: Shared<[[Stage<T, STAGE, VECTOR, PITCH>; warp::SIZE]; THREADS / warp::SIZE]>,
) {
    let (top, first) = (block::index() * THREADS, warp::index() * warp::SIZE);
    assert!(n as usize <= SIZE);
    if top + first >= batch {
        return;
    }
    let stages = stages.at(warp::index());
    let cells =
        Cells::<T, STAGE, VECTOR, PITCH, { warp::SIZE }, 16> { stages, n, reciprocal, by_columns };
    let n = n as usize;
    let vector = |row: usize, run: usize| stages.at(warp::lane()).at(row).at(run);

    // 1. Coalesced load through shared memory into registers, padded with zeros. A padding row is never a pivot row.
    if n < SIZE {
        unroll!(row in 0..SIZE => unroll!(run in 0..SIZE / VECTOR => vector(row, run).set_vector(0, [T::ZERO; VECTOR])));
        warp::sync();
    }
    match (source, &factors) {
        (Some(source), _) => cells.load(source, top + first),
        (None, Some(factors)) => cells.load(**factors, first),
        (None, None) => return,
    }
    warp::sync();
    let mut rows = [[T::ZERO; SIZE]; SIZE];
    unroll!(row in 0..SIZE => unroll!(run in 0..SIZE / VECTOR => {
        let entries: [T; VECTOR] = vector(row, run).get_vector(0);
        unroll!(i in 0..VECTOR => rows[row][run * VECTOR + i] = entries[i]);
    }));

    // 2. For each column: pivot search, row swap by selects, and rank-1 trailing update.
    let (mut chosen, mut first_zero) = ([0; SIZE], 0);
    unroll!(step in 0..SIZE => if step < n {
        let (mut top, mut best) = (rows[step][step].abs1().pivot_key(), step as u32);
        unroll!(row in 0..SIZE => if row > step && row < n && rows[row][step].abs1().pivot_key() > top {
            (top, best) = (rows[row][step].abs1().pivot_key(), row as u32);
        });
        unroll!(row in 0..SIZE => unroll!(col in 0..SIZE => if row > step {
            let (upper, lower) = (rows[step][col], rows[row][col]);
            (rows[step][col], rows[row][col]) = if best == row as u32 { (lower, upper) } else { (upper, lower) };
        }));
        chosen[step] = best as i32 + 1;
        if first_zero == 0 && rows[step][step] == T::ZERO {
            first_zero = step as i32 + 1;
        }
        let divisor = Divisor::new(rows[step][step]);
        unroll!(row in 0..SIZE => if row > step {
            rows[row][step] = divisor.divide(rows[row][step]);
            unroll!(col in 0..SIZE => if col > step {
                rows[row][col] = rows[row][col].sub_product(rows[row][step], rows[step][col]);
            });
        });
    });

    // 3. Store what is wanted of the info, the pivots, the factors and the solution. The last two go through shared memory.
    unroll!(row in 0..SIZE => unroll!(run in 0..SIZE / VECTOR => {
        let mut entries = [T::ZERO; VECTOR];
        unroll!(i in 0..VECTOR => entries[i] = rows[row][run * VECTOR + i]);
        vector(row, run).set_vector(0, entries);
    }));
    let matrix = Batch(thread::index());
    if let Some(info) = info.filter(|info| info.contains(matrix)) {
        info.set(matrix, first_zero);
    }
    if let Some(pivots) = pivots.filter(|pivots| matrix < pivots.shape().0) {
        match pivots.at(matrix).aligned() {
            Some(own) if n == SIZE => own.set_vector(N(0), chosen),
            _ => pivots.at(matrix).set_first(chosen),
        }
    }
    warp::sync();
    if let Some(factors) = factors {
        cells.store(*factors, first);
    }
    if let Some(x) = x {
        let mut origins = [0, 1, 2, 3];
        unroll!(step in 0..SIZE => unroll!(row in 0..SIZE => if row > step && chosen[step] == row as i32 + 1 {
            (origins[step], origins[row]) = (origins[row], origins[step]);
        }));
        let stage = stages.at(warp::lane());
        Factored::<T, SIZE, VECTOR, PITCH, 1, STAGE> {
            stage,
            n,
            origins,
            is_singular: first_zero != 0,
        }
        .solve(b, x, Batch(top + thread_index()));
    }
}
