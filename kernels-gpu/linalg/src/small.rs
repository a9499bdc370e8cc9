//! LU in registers, for matrices whose rows fit in a warp or part of one.
//!
//! Each matrix is staged in shared memory, where a row keeps its original *place* until the end. A pivot row is final,
//! so its lane writes it there to broadcast it to the others. Columns are eliminated a vector (a *run*) at a time,
//! after which each row shifts down by a vector in its registers. So the code is one short loop with constant register
//! indices, and a matrix's cost follows its own size, not the instance's largest.

use super::cells::{Cells, Stage};
use super::pivot::{INELIGIBLE, argmax, pivot_key};
use super::scalar::{Divisor, Scalar};
use super::substitute::{self, Factored};
use super::{Batch, N, Rhs, peel};
use crate::instances;
use inbounds_device::loops::{anchor, below, every, thread_index};
use inbounds_device::prelude::*;

/// The warps of a block, which are independent.
pub const WARPS: usize = 2;

/// A tag packs a row's pivoted position above these bits, and its original place in them.
const PLACE_BITS: u32 = 8;

/// Unrolls `body` for each vector `run` in `first..RUNS` of a row in registers. `at` is `start + run`, that vector's
/// index in shared memory, and the loop ends when it reaches `end`.
///
/// It tests for the end only between bursts of vectors, so that their accesses overlap. Rows in shared memory are
/// padded for the last burst's overrun, so no access needs a check.
macro_rules! each_run {
    (($run:ident, $at:ident) from $first:literal, $start:expr, $end:expr => $body:expr) => {
        each_run!($run, $at, $first, $start, $end, $body; 0 1 2 3 4 5 6 7)
    };
    ($run:ident, $at:ident, $first:literal, $start:expr, $end:expr, $body:expr; $($burst:literal)+) => {
        'runs: {
            let len = const { PITCH - SIZE / VECTOR + 1 };
            const { assert!(RUNS <= 8 * (PITCH - SIZE / VECTOR + 1)) };
            $(
                let burst_start = len.wrapping_mul($burst) + $first;
                if burst_start >= RUNS || ($start + burst_start) as u32 >= $end as u32 {
                    break 'runs;
                }
                let place = hint::anchor(($start + burst_start) as u32).min((SIZE / VECTOR) as u32 - 1) as usize;
                unroll!(i in 0..PITCH - SIZE / VECTOR + 1 => if burst_start + i < RUNS {
                    let ($run, $at) = (burst_start + i, place + i);
                    $body
                });
            )+
        }
    };
}

/// Records a step's pivot, if that is wanted and the batch has this matrix.
#[inline(always)]
fn set_pivot(pivots: Option<ViewMut<i32, (Batch, N)>>, at: (Batch, N), position: u32) {
    if let Some(pivots) = pivots
        && pivots.contains(at)
    {
        pivots.set(at, position as i32 + 1);
    }
}

/// Factors matrices of up to `SIZE` rows. In shared memory a row is `PITCH` vectors of `VECTOR` elements: an odd
/// number, against bank conflicts. A matrix has `LANES` lanes, each with `RUNS` vectors of `ROWS` rows in registers. A
/// warp has `PER_WARP` matrices, and a tile has those of `WARPS` warps.
///
/// The `batch` of matrices of `n` rows comes from `source`, or else from `factors`. With `x` it also solves for `b`, or else for the
/// identity. `reciprocal` is 2^20 over `n`, rounded up.
#[kernel(threads = WARPS * warp::SIZE, blocks_per_sm = BLOCKS, instances = instances::small)]
pub fn lu_small<
    T: Scalar,
    const SIZE: usize,
    const VECTOR: usize,
    const RUNS: usize,
    const PITCH: usize,
    const LANES: usize,
    const ROWS: usize,
    const PER_WARP: usize,
    const BLOCKS: usize,
>(
    _grid: Grid,
    by_columns: bool,
    n: u32,
    reciprocal: u32,
    batch: usize,
    source: Option<View<T, (Batch, N, N)>>,
    factors: Option<TileMut<T, (Batch, N, N)>>,
    pivots: Option<TileMut<i32, (Batch, N)>>,
    info: Option<TileMut<i32, Batch>>,
    b: Option<View<T, (Batch, N, Rhs)>>,
    x: Option<ScatterView<T, (Batch, N, Rhs)>>,
    stages: Shared<[[Stage<T, SIZE, VECTOR, PITCH>; PER_WARP]; WARPS]>,
    origins: Shared<[[[u8; SIZE]; PER_WARP]; WARPS]>,
) {
    const { assert!(RUNS * VECTOR <= LANES * ROWS && LANES * PER_WARP == warp::SIZE) };
    let (top, first) = (block::index() * WARPS * PER_WARP, warp::index() * PER_WARP);
    assert!(n as usize <= SIZE);
    if top + first >= batch {
        return;
    }
    let (n, runs) = (n as usize, anchor((n as usize).div_ceil(VECTOR)).min(SIZE / VECTOR));
    let cells = Cells::<T, SIZE, VECTOR, PITCH, PER_WARP, PER_WARP> {
        stages: stages.at(warp::index()),
        n: n as u32,
        reciprocal,
        by_columns,
    };
    let matrix = || Batch(thread_index() / LANES);
    // For a solve: the row of the matrix that a place holds.
    let origin =
        |place: usize| origins.at(thread_index() / warp::SIZE).at(matrix().0 % PER_WARP).at(place);
    let pivots = pivots.map(|pivots| *pivots);
    let (stage, lane) = (cells.stages.at(warp::lane() / LANES), warp::lane() % LANES);
    // The leading vectors of columns that do not fit in registers, and are eliminated in shared memory.
    let peeled_runs = if SIZE > RUNS * VECTOR { runs.saturating_sub(RUNS) } else { 0 };
    let place = |row: usize| peeled_runs * VECTOR + lane + row * LANES;
    let read = |row: Shared<[[T; VECTOR]; PITCH]>, run: usize| row.at(run).get_vector::<VECTOR>(0);

    // 1. Load the matrices into shared memory, with rows padded by zeros. Peel steps until the trailing matrix fits in
    // registers, and then read this lane's rows.
    for row in every(lane, LANES, n) {
        unroll!(spare in 0..PITCH - SIZE / VECTOR + 1 => {
            stage.at(row).at(runs - 1 + spare).set_vector(0, [T::ZERO; VECTOR]);
        });
        if SIZE > RUNS * VECTOR {
            origin(row).set(row as u8);
        }
    }
    warp::sync();
    match (source, &factors) {
        (Some(source), _) => cells.load(source, top + first),
        (None, Some(factors)) => cells.load(**factors, first),
        (None, None) => return,
    }
    warp::sync();
    let mut first_zero = 0;
    if SIZE > RUNS * VECTOR {
        for step in below(peeled_runs * VECTOR) {
            let (row, is_zero) = peel::eliminate::<T, SIZE, VECTOR, PITCH, LANES>(stage, n, step);
            if first_zero == 0 && is_zero {
                first_zero = step as u32 + 1;
            }
            if lane == 0 {
                let (upper, lower) = (origin(step).get(), origin(row).get());
                origin(row).set(upper);
                origin(step).set(lower);
                set_pivot(pivots, (matrix(), N(step)), row as u32);
            }
        }
    }
    let (mut rows, mut tags) = ([[[T::ZERO; VECTOR]; RUNS]; ROWS], [INELIGIBLE; ROWS]);
    unroll!(row in 0..ROWS => if place(row) < n {
        tags[row] = (place(row) << PLACE_BITS | place(row)) as u32;
        each_run!((run, at) from 0, peeled_runs, runs => rows[row][run] = read(stage.at(place(row)), at));
    });

    // For a row that has been the pivot: its step, and above that the position that it came from.
    let mut pivot_records = [0; ROWS];
    for start in every(peeled_runs, 1, runs).map(|start| start.min(SIZE / VECTOR - 1)) {
        unroll!(col in 0..VECTOR => if start * VECTOR + col < n {
            // 2. Pivot search. Swap by exchanging tags, and broadcast the pivot row through shared memory.
            let step = (start * VECTOR + col) as u32;
            let mut keys = [pivot_key(T::ZERO, INELIGIBLE); ROWS];
            unroll!(row in 0..ROWS => keys[row] = pivot_key(rows[row][0][col], tags[row]));
            let (_, chosen) = argmax::<_, LANES, ROWS>(keys, tags);
            let (position, pivot_row) = (chosen >> PLACE_BITS, stage.at(usize::from(chosen as u8)));
            unroll!(row in 0..ROWS => {
                let is_pivot = tags[row] == chosen;
                if tags[row] >> PLACE_BITS == step {
                    tags[row] = position << PLACE_BITS | place(row) as u32;
                }
                if is_pivot {
                    (tags[row], pivot_records[row]) = (INELIGIBLE, position << PLACE_BITS | step);
                    each_run!((run, at) from 0, start, runs => pivot_row.at(at).set_vector(0, rows[row][run]));
                }
            });
            warp::sync();

            // 3. Scale the column, and apply the rank-1 trailing update. Earlier pivot rows are updated too, but their
            // registers are never read again.
            let head = read(pivot_row, start);
            if first_zero == 0 && head[col] == T::ZERO {
                first_zero = step + 1;
            }
            let (divisor, mut factors) = (Divisor::new(head[col]), [T::ZERO; ROWS]);
            unroll!(row in 0..ROWS => {
                factors[row] = divisor.divide(rows[row][0][col]);
                rows[row][0][col] = factors[row];
                unroll!(i in 0..VECTOR => if i > col {
                    rows[row][0][i] = rows[row][0][i].sub_product(factors[row], head[i]);
                });
                if col == VECTOR - 1 && tags[row] != INELIGIBLE {
                    stage.at(place(row).min(SIZE - 1)).at(start).set_vector(0, rows[row][0]);
                }
            });
            each_run!((run, at) from 1, start, runs => {
                let entries = read(pivot_row, at);
                let to = if col == VECTOR - 1 { run - 1 } else { run };
                unroll!(row in 0..ROWS => unroll!(i in 0..VECTOR => {
                    rows[row][to][i] = rows[row][run][i].sub_product(factors[row], entries[i]);
                }));
            });
        });
    }

    // 4. Apply the row permutation in shared memory.
    let runs = anchor(runs);
    for run in below(if SIZE > RUNS * VECTOR { peeled_runs } else { 0 }) {
        let mut vectors = [[T::ZERO; VECTOR]; ROWS];
        unroll!(row in 0..ROWS => if place(row) < n {
            vectors[row] = read(stage.at(place(row)), run);
        });
        warp::sync();
        unroll!(row in 0..ROWS => if place(row) < n {
            stage.at(usize::from(pivot_records[row] as u8)).at(run).set_vector(0, vectors[row]);
        });
    }
    let (mut rows, mut moved) = ([[[T::ZERO; VECTOR]; RUNS]; ROWS], [0; ROWS]);
    unroll!(row in 0..ROWS => if place(row) < n {
        moved[row] = if SIZE > RUNS * VECTOR { origin(place(row)).get() } else { place(row) as u8 };
        each_run!((run, at) from 0, peeled_runs, runs => rows[row][run] = read(stage.at(place(row)), at));
    });
    warp::sync();
    unroll!(row in 0..ROWS => if place(row) < n {
        let position = usize::from(pivot_records[row] as u8);
        let own = stage.at(position);
        each_run!((run, at) from 0, peeled_runs, runs => own.at(at).set_vector(0, rows[row][run]));
        origin(position).set(moved[row]);
        set_pivot(pivots, (matrix(), N(position)), pivot_records[row] >> PLACE_BITS);
    });
    warp::sync();

    // 5. Store what is wanted of the info, the factors and the solution.
    if let Some(info) = info.filter(|info| lane == 0 && info.contains(matrix())) {
        info.set(matrix(), first_zero as i32);
    }
    if let Some(factors) = factors {
        cells.store(*factors, thread_index() / warp::SIZE * PER_WARP);
    }
    if let Some(x) = x {
        let mut origins = [0; substitute::ROWS];
        unroll!(i in 0..SIZE.div_ceil(LANES) => origins[i] = origin((lane + i * LANES).min(n - 1)).get().into());
        Factored::<T, SIZE, VECTOR, PITCH, LANES, SIZE> {
            stage,
            n,
            origins,
            is_singular: first_zero != 0,
        }
        .solve(b, x, matrix() + block::index() * WARPS * PER_WARP);
    }
}
