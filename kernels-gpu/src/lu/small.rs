//! Matrices whose rows fit in the registers of a few lanes.
//!
//! Each matrix is staged in shared memory, where a row stays in its first place until the end. A pivot's
//! row is final, so its lane writes it there, and the other lanes read it. Columns are taken a vector at a
//! time, after which the rows move up a vector in their registers. So the code is one short loop, and a
//! matrix costs what its own size does and not what `SIZE` would.

use super::pivot::{OUT, rank, search};
use super::scalar::{Divisor, Scalar};
use super::{Batch, N};
use crate::loops::{anchor, every, me};
use inbounds_device::prelude::*;

/// The warps of a block, which work apart.
pub const WARPS: usize = 2;

/// A tag holds a row's position above these bits, and its first place in them.
const PLACE_BITS: u32 = 8;

/// Factors matrices of up to `SIZE` rows, `RUNS` vectors of `VECTOR` elements. A matrix has `LANES`
/// lanes with `ROWS` rows each, and a warp has `EACH` matrices. A tile is `WARPS` warps' matrices, and
/// `stages` has an item for each warp.
#[kernel(threads = WARPS * warp::SIZE, blocks_per_sm = BLOCKS, instances(
    <f32, 4, 4, 1, 2, 2, 16, 12>,
    <f32, 8, 4, 2, 4, 2, 8, 12>,
    <f32, 16, 4, 4, 8, 2, 4, 10>,
    <f32, 32, 4, 8, 16, 2, 2, 8>,
    <f32, 48, 4, 12, 16, 3, 2, 4>,
    <f64, 4, 2, 2, 2, 2, 16, 12>,
    <f64, 8, 2, 4, 4, 2, 8, 10>,
    <f64, 16, 2, 8, 8, 2, 4, 8>,
    <f64, 24, 2, 12, 16, 2, 2, 6>,
    <f64, 32, 2, 16, 32, 1, 1, 6>,
    <f64, 44, 2, 22, 32, 2, 1, 4>,
    <Complex<f32>, 4, 2, 2, 2, 2, 16, 12>,
    <Complex<f32>, 8, 2, 4, 4, 2, 8, 10>,
    <Complex<f32>, 16, 2, 8, 8, 2, 4, 8>,
    <Complex<f32>, 32, 2, 16, 32, 1, 1, 6>,
    <Complex<f32>, 44, 2, 22, 32, 2, 1, 4>,
    <Complex<f64>, 4, 1, 4, 4, 1, 8, 10>,
    <Complex<f64>, 8, 1, 8, 8, 1, 4, 10>,
    <Complex<f64>, 16, 1, 16, 16, 1, 2, 8>,
    <Complex<f64>, 32, 1, 32, 32, 1, 1, 4>,
))]
pub fn lu_small<
    T: Scalar,
    const SIZE: usize,
    const VECTOR: usize,
    const RUNS: usize,
    const LANES: usize,
    const ROWS: usize,
    const EACH: usize,
    const BLOCKS: usize,
>(
    by_columns: bool,
    matrices: TileMut<T, (Batch, N, N)>,
    pivots: TileMut<i32, (Batch, N)>,
    info: TileMut<i32, Batch>,
    stages: Shared<[[[Padded<[T; SIZE]>; SIZE]; EACH]; WARPS]>,
) {
    const { assert!(SIZE == RUNS * VECTOR && SIZE <= LANES * ROWS && LANES * EACH == warp::SIZE) };
    let (n, first) = (pivots.shape().1.0, warp::index() * EACH);
    assert!(n <= SIZE);
    if !info.contains(Batch(first)) {
        return;
    }
    let matrices = matrices.window((Batch(first), N(0), N(0)), (Batch(EACH), N(n), N(n)));
    let cells = Cells::<T, SIZE, EACH> {
        matrices,
        stages: stages.at(warp::index()),
        n: n as u32,
        by_columns,
    };
    let (stage, lane) = (cells.stages.at(warp::lane() / LANES), warp::lane() % LANES);

    // 1. Stage the matrices, with zeros to the end of each row's last vector, and take this lane's rows.
    let place = |row: usize| lane + row * LANES;
    unroll!(row in 0..ROWS => if place(row) < n {
        stage.at(place(row)).set_vector((n - 1) / VECTOR * VECTOR, [T::NOUGHT; VECTOR]);
    });
    warp::sync();
    cells.load();
    warp::sync();
    let (mut rows, mut tags) = ([[[T::NOUGHT; VECTOR]; RUNS]; ROWS], [OUT; ROWS]);
    unroll!(row in 0..ROWS => if place(row) < n {
        tags[row] = (place(row) << PLACE_BITS | place(row)) as u32;
        unroll!(run in 0..RUNS => if run * VECTOR < n {
            rows[row][run] = stage.at(place(row)).get_vector(run * VECTOR);
        });
    });

    // For a row that has been the pivot: its step, and above that the position that it came from.
    let (mut fates, mut first_zero) = ([0; ROWS], 0);
    for start in every(0, VECTOR, n).map(|start| start / VECTOR * VECTOR) {
        let left = anchor(n - start);
        unroll!(col in 0..VECTOR => if col < left {
            // 2. Find the pivot. Its row goes to the stage, and the row at the step's position takes its.
            let step = (start + col) as u32;
            let mut ranks = [rank(T::NOUGHT, OUT); ROWS];
            unroll!(row in 0..ROWS => ranks[row] = rank(rows[row][0][col], tags[row]));
            let (_, chosen) = search::<_, LANES, ROWS>(ranks, tags);
            let position = chosen >> PLACE_BITS;
            unroll!(row in 0..ROWS => if tags[row] == chosen {
                (tags[row], fates[row]) = (OUT, position << PLACE_BITS | step);
                let own = stage.at(place(row));
                each_run!(run in 0..RUNS, left, VECTOR => own.set_vector(start + run * VECTOR, rows[row][run]));
            } else if tags[row] >> PLACE_BITS == step {
                tags[row] = position << PLACE_BITS | place(row) as u32;
            });
            warp::sync();

            // 3. Eliminate. Rows that are out are changed too, and never read again.
            let pivot_row = stage.at(usize::from(chosen as u8));
            let head: [T; VECTOR] = pivot_row.get_vector(start);
            if first_zero == 0 && head[col] == T::NOUGHT {
                first_zero = step + 1;
            }
            let (divisor, mut factors) = (Divisor::new(head[col]), [T::NOUGHT; ROWS]);
            unroll!(row in 0..ROWS => {
                factors[row] = divisor.divide(rows[row][0][col]);
                rows[row][0][col] = factors[row];
                unroll!(i in 0..VECTOR => if i > col {
                    rows[row][0][i] = rows[row][0][i].less(factors[row], head[i]);
                });
                if col == VECTOR - 1 && tags[row] != OUT {
                    stage.at(place(row)).set_vector(start, rows[row][0]);
                }
            });
            each_run!(run in 1..RUNS, left, VECTOR => {
                let entries: [T; VECTOR] = pivot_row.get_vector(start + run * VECTOR);
                let to = if col == VECTOR - 1 { run - 1 } else { run };
                unroll!(row in 0..ROWS => unroll!(i in 0..VECTOR => {
                    rows[row][to][i] = rows[row][run][i].less(factors[row], entries[i]);
                }));
            });
        });
    }

    // 4. Move each row to its position, and write the results.
    let (matrix, n) = (Batch(first + me() % warp::SIZE / LANES), anchor(n));
    let mut rows = [[[T::NOUGHT; VECTOR]; RUNS]; ROWS];
    unroll!(row in 0..ROWS => if place(row) < n {
        each_run!(run in 0..RUNS, n, VECTOR => rows[row][run] = stage.at(place(row)).get_vector(run * VECTOR));
    });
    warp::sync();
    unroll!(row in 0..ROWS => if place(row) < n {
        let position = usize::from(fates[row] as u8);
        let own = stage.at(position);
        each_run!(run in 0..RUNS, n, VECTOR => own.set_vector(run * VECTOR, rows[row][run]));
        if info.contains(matrix) {
            pivots.set((matrix, N(position)), (fates[row] >> PLACE_BITS) as i32 + 1);
        }
    });
    if lane == 0 && info.contains(matrix) {
        info.set(matrix, first_zero as i32);
    }
    warp::sync();
    cells.store();
}

/// Unrolls `body` for each run from `first` that starts before `len` elements.
macro_rules! each_run {
    ($run:ident in $first:literal..$runs:expr, $len:expr, $vector:expr => $body:expr) => {{
        let mut is_inside = true;
        unroll!($run in 0..$runs => if $run + 1 > $first {
            // Said so, the first run that is outside jumps over all the others.
            is_inside = is_inside && $run * $vector < $len;
            if is_inside {
                $body
            }
        });
    }};
}
use each_run;

/// Moves a warp's matrices to and from their stages. Lanes take neighbouring cells, each in every matrix.
struct Cells<'a, T, const SIZE: usize, const EACH: usize> {
    matrices: ViewMut<'a, T, (Batch, N, N)>,
    stages: Shared<'a, [[Padded<[T; SIZE]>; SIZE]; EACH]>,
    n: u32,
    by_columns: bool,
}

impl<'a, T: Scalar, const SIZE: usize, const EACH: usize> Cells<'a, T, SIZE, EACH> {
    /// The cells that a lane has on their way at once.
    const TURNS: usize = {
        let (all, most) = ((SIZE * SIZE).div_ceil(warp::SIZE), 128 / size_of::<T>() / EACH);
        if all < most {
            all
        } else if most > 16 {
            16
        } else {
            most
        }
    };

    /// A cell of each matrix, and its row and column.
    #[inline(always)]
    fn cell(&self, number: usize) -> (ViewMut<'a, T, Batch>, [usize; 2]) {
        // Exact, as `number` is below 2^12 and `n` below 2^8.
        let slow = (number as u32 * (1u32 << 20).div_ceil(self.n.max(1))) >> 20;
        let (slow, fast) = (slow as usize, (number as u32 - slow * self.n) as usize);
        let line = self.matrices.line((Batch(0), N(slow), N(fast)), 0);
        (line, if self.by_columns { [fast, slow] } else { [slow, fast] })
    }

    /// A matrix past the end of the batch is zeros.
    #[inline(always)]
    fn load(&self) {
        let cells = (self.n * self.n) as usize;
        for first in every(me() % warp::SIZE, Self::TURNS * warp::SIZE, cells) {
            let (mut values, mut places) = ([[T::NOUGHT; EACH]; 16], [[0; 2]; 16]);
            unroll!(turn in 0..16 => if turn < Self::TURNS {
                let (line, place) = self.cell((first + turn * warp::SIZE).min(cells - 1));
                (values[turn], places[turn]) = (line.get_first(), place);
            });
            unroll!(turn in 0..16 => if turn < Self::TURNS && first + turn * warp::SIZE < cells {
                let [row, col] = places[turn];
                unroll!(matrix in 0..EACH => self.stages.at(matrix).at(row).at(col).set(values[turn][matrix]));
            });
        }
    }

    #[inline(always)]
    fn store(&self) {
        for number in every(me() % warp::SIZE, warp::SIZE, (self.n * self.n) as usize) {
            let ((line, [row, col]), mut values) = (self.cell(number), [T::NOUGHT; EACH]);
            unroll!(matrix in 0..EACH => values[matrix] = self.stages.at(matrix).at(row).at(col).get());
            line.set_first(values);
        }
    }
}
