//! LU with one thread for each matrix, which swaps its rows in registers.

use super::cells::{Cells, Stage};
use super::scalar::{Divisor, Part, Scalar};
use super::{Batch, N};
use crate::instances;
use inbounds_device::prelude::*;

/// The most rows.
pub const SIZE: usize = 4;
/// The threads of a block, and the matrices of its tile.
pub const THREADS: usize = 64;
/// A matrix in shared memory is padded by a row, against bank conflicts between adjacent threads.
const STAGE: usize = SIZE + 1;

/// In shared memory a row is `PITCH` vectors of `VECTOR` elements: an odd number. `reciprocal` is 2^20 over the
/// matrices' size, rounded up.
#[kernel(threads = THREADS, instances = instances::tiny)]
pub fn lu_tiny<T: Scalar, const VECTOR: usize, const PITCH: usize>(
    by_columns: bool,
    reciprocal: u32,
    matrices: TileMut<T, (Batch, N, N), Tile3<THREADS, WHOLE, WHOLE>>,
    pivots: TileMut<i32, (Batch, N), Tile2<THREADS, WHOLE>>,
    info: TileMut<i32, Batch, Tile1<THREADS>>,
    stages: Shared<[[Stage<T, STAGE, VECTOR, PITCH>; warp::SIZE]; THREADS / warp::SIZE]>,
) {
    let (n, first) = (pivots.shape().1.0, warp::index() * warp::SIZE);
    assert!(n <= SIZE);
    if !info.contains(Batch(first)) {
        return;
    }
    let matrices = matrices.window((Batch(first), N(0), N(0)), (Batch(warp::SIZE), N(n), N(n)));
    let stages = stages.at(warp::index());
    let cells = Cells::<T, STAGE, VECTOR, PITCH, { warp::SIZE }, 16> {
        matrices,
        stages,
        n: n as u32,
        reciprocal,
        by_columns,
    };
    let vector = |row: usize, run: usize| stages.at(warp::lane()).at(row).at(run);

    // 1. Coalesced load through shared memory into registers, padded with zeros. A padding row is never a pivot row.
    if n < SIZE {
        unroll!(row in 0..SIZE => unroll!(run in 0..SIZE / VECTOR => vector(row, run).set_vector(0, [T::ZERO; VECTOR])));
        warp::sync();
    }
    cells.load();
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

    // 3. Store the pivots and info, and the factors through shared memory.
    unroll!(row in 0..SIZE => unroll!(run in 0..SIZE / VECTOR => {
        let mut entries = [T::ZERO; VECTOR];
        unroll!(i in 0..VECTOR => entries[i] = rows[row][run * VECTOR + i]);
        vector(row, run).set_vector(0, entries);
    }));
    let matrix = Batch(thread::index());
    if info.contains(matrix) {
        info.set(matrix, first_zero);
        match pivots.at(matrix).aligned() {
            Some(own) if n == SIZE => own.set_vector(N(0), chosen),
            _ => pivots.at(matrix).set_first(chosen),
        }
    }
    warp::sync();
    cells.store();
}
