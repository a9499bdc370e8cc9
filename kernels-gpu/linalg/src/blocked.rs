//! Right-looking blocked LU, with one thread block for each matrix.
//!
//! A *line* is a row of a row-major matrix, or a column of a column-major one.

use super::matrix::Matrix;
use super::pivot::{INELIGIBLE, PivotKey, argmax, pivot_key};
use super::scalar::{Divisor, Scalar};
use super::{Batch, N};
use crate::instances;
use inbounds_device::loops::{anchor, every, share, thread_index};
use inbounds_device::prelude::*;

/// Those of any matrix here.
pub const MOST_ROWS: usize = 256;
/// The lines of the trailing matrix whose multipliers are in shared memory at once.
const STAGED: usize = 128;
/// The lines that a warp updates with one set of multipliers in its registers.
const STRIPE: usize = 32;
/// The lines that it loads at once.
const BURST: usize = 8;
/// A tag packs a row's current position above these bits, and its position before this panel in them.
const ORIGIN_BITS: u32 = 16;

/// Factors matrices of up to `THREADS` rows, in panels of `PANEL` columns. With `ON_CHIP`, the matrix is held in
/// `stage`, at an odd pitch against bank conflicts.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, instances = instances::blocked)]
pub fn lu_blocked<
    T: Scalar,
    const THREADS: usize,
    const PANEL: usize,
    const VECTOR: usize,
    const BLOCKS: usize,
    const ON_CHIP: bool,
>(
    by_columns: bool,
    matrices: TileMut<T, (Batch, N, N), Tile3<1, WHOLE, WHOLE>>,
    pivots: TileMut<i32, (Batch, N), Tile2<1, WHOLE>>,
    info: TileMut<i32, Batch, Tile1<1>>,
    stage: SharedSlice<T>,
    lines: Shared<[[T; PANEL]; STAGED]>,
    diagonal_block: Shared<[[T; PANEL]; PANEL]>,
    keys: Shared<[[PivotKey<T>; 16]; 2]>,
    tags: Shared<[[u32; 16]; 2]>,
    moves: Shared<[[u32; PANEL]; 2]>,
    chosen: Shared<[u8; MOST_ROWS]>,
) {
    let matrix = Matrix::<T, ON_CHIP> { global: matrices.at(Batch(0)), shared: stage };
    let n = matrix.size();
    assert!(n <= THREADS);
    if ON_CHIP {
        matrix.stage(false);
        block::sync();
    }
    for start in every(0, PANEL, n) {
        let panel = Panel { matrix, by_columns, start, lines, diagonal_block, moves };
        // 1. Panel factorisation (`getf2`).
        panel.factor::<THREADS, VECTOR>(Candidates { keys, tags }, chosen);
        block::sync();
        // 2. Row swaps outside the panel (`laswp`), and the triangular solve for U's block row (`trsm`).
        panel.swap_and_solve::<VECTOR>();
        // 3. Trailing update (`gemm`).
        panel.update::<VECTOR>();
    }
    if ON_CHIP {
        matrix.stage(true);
    }

    // 4. Store the swaps, and the first pivot that is 0. The pivots are now the diagonal.
    share(n).for_each(|step| pivots.set((Batch(0), N(step)), i32::from(chosen.at(step).get()) + 1));
    if warp::index() == 0 {
        let mut first = u32::MAX;
        unroll!(i in 0..THREADS / warp::SIZE => {
            let step = (thread_index() + i * warp::SIZE).min(n - 1);
            first = first.min(if matrix.get([step, step]) == T::ZERO { step as u32 } else { u32::MAX });
        });
        let first = warp::min(first);
        if warp::lane() == 0 {
            info.set(Batch(0), first.wrapping_add(1) as i32);
        }
    }
}

/// Each warp's pivot candidate. It is double-buffered, so that a step needs only one barrier.
struct Candidates<'a, R> {
    keys: Shared<'a, [[R; 16]; 2]>,
    tags: Shared<'a, [[u32; 16]; 2]>,
}

/// The columns from `start` on, and the shared memory that goes with them.
struct Panel<'a, T, const PANEL: usize, const ON_CHIP: bool> {
    matrix: Matrix<'a, T, ON_CHIP>,
    by_columns: bool,
    start: usize,
    /// First the warps' candidate rows, and then the trailing lines' multipliers.
    lines: Shared<'a, [[T; PANEL]; STAGED]>,
    /// The panel's factored diagonal block.
    diagonal_block: Shared<'a, [[T; PANEL]; PANEL]>,
    /// For each position in that block: where its new row was, and where its old row goes.
    moves: Shared<'a, [[u32; PANEL]; 2]>,
}

/// A row of shared memory from column `first` on, with zeros or its own entries before that.
#[inline(always)]
fn read<T: Scalar, const PANEL: usize, const VECTOR: usize>(
    row: Shared<[T; PANEL]>,
    first: usize,
) -> [T; PANEL] {
    let mut entries = [T::ZERO; PANEL];
    unroll!(run in 0..PANEL / VECTOR => if run >= first / VECTOR {
        let vector: [T; VECTOR] = row.get_vector(run * VECTOR);
        unroll!(i in 0..VECTOR => entries[run * VECTOR + i] = vector[i]);
    });
    entries
}

/// Writes a row of shared memory from the vector that holds column `first` on.
#[inline(always)]
fn write<T: Scalar, const PANEL: usize, const VECTOR: usize>(
    row: Shared<[T; PANEL]>,
    first: usize,
    entries: [T; PANEL],
) {
    unroll!(run in 0..PANEL / VECTOR => if run >= first / VECTOR {
        let mut vector = [T::ZERO; VECTOR];
        unroll!(i in 0..VECTOR => vector[i] = entries[run * VECTOR + i]);
        row.set_vector(run * VECTOR, vector);
    });
}

impl<T: Scalar, const PANEL: usize, const ON_CHIP: bool> Panel<'_, T, PANEL, ON_CHIP> {
    /// The index in memory of a row and a column.
    #[inline(always)]
    fn at(&self, row: usize, col: usize) -> [usize; 2] {
        let (row, col) = (row as u32, col as u32);
        let (slow, fast) = if self.by_columns { (col, row) } else { (row, col) };
        [anchor(slow as usize), anchor(fast as usize)]
    }

    /// Factors the panel in registers, with a row in each thread.
    #[inline(always)]
    fn factor<const THREADS: usize, const VECTOR: usize>(
        &self,
        candidates: Candidates<PivotKey<T>>,
        pivots: Shared<[u8; MOST_ROWS]>,
    ) {
        let (n, start, along_row) =
            (self.matrix.size(), anchor(self.start), usize::from(!self.by_columns));
        let origin = || (start + thread_index()) as u32;
        let (mut row, mut tag) = ([T::ZERO; PANEL], INELIGIBLE);
        if (origin() as usize) < n {
            row = self.matrix.get_line(self.at(origin() as usize, start), along_row);
            tag = origin() << ORIGIN_BITS | origin();
        }
        // Warps that have no row have no candidate.
        let warps = (n - start).min(THREADS).div_ceil(warp::SIZE);
        let mut pivoted = INELIGIBLE;

        unroll!(col in 0..PANEL => if start + col < n {
            // 1. Pivot search within each warp, which puts its candidate row in shared memory.
            let (step, set, warp) = ((start + col) as u32, col % 2, thread_index() / warp::SIZE % 16);
            if warp < warps {
                let (top, best) = argmax::<_, { warp::SIZE }, 1>([pivot_key(row[col], tag)], [tag]);
                if thread_index().is_multiple_of(warp::SIZE) {
                    candidates.keys.at(set).at(warp).set(top);
                    candidates.tags.at(set).at(warp).set(best);
                }
                if tag == best && best != INELIGIBLE {
                    write::<T, PANEL, VECTOR>(self.lines.at(16 * set + warp), col, row);
                }
            }
            block::sync();
            if warp >= warps {
                return;
            }

            // 2. Pivot search across the warps' candidates, and a broadcast of the winner's row.
            let other = (thread_index() % 16).min(warps - 1);
            let (keys, tags) = ([candidates.keys.at(set).at(other).get()], [candidates.tags.at(set).at(other).get()]);
            let (_, chosen) = argmax::<_, { warp::SIZE }, 1>(keys, tags);
            let (position, owner) = (chosen >> ORIGIN_BITS, (u32::from(chosen as u16) - start as u32) as usize % THREADS);
            let entries = read::<T, PANEL, VECTOR>(self.lines.at(16 * set + owner / warp::SIZE), col);

            // 3. Swap by exchanging tags, scale the column, and apply the rank-1 update to the rest of the panel.
            let divisor = Divisor::new(entries[col]);
            if tag == chosen {
                // `pivoted` has the row's step, and where it came from, for `pivots`.
                (tag, pivoted) = (INELIGIBLE, step << ORIGIN_BITS | position);
            } else if tag != INELIGIBLE {
                if tag >> ORIGIN_BITS == step {
                    tag = position << ORIGIN_BITS | u32::from(tag as u16);
                }
                let factor = divisor.divide(row[col]);
                row[col] = factor;
                unroll!(i in 0..PANEL => if i > col {
                    row[i] = row[i].sub_product(factor, entries[i]);
                });
            }
        });

        // 4. Write each row to its pivoted position, and record the pivots and the swaps.
        if (origin() as usize) < n {
            let position = (tag.min(pivoted) >> ORIGIN_BITS) as usize;
            self.matrix.set_line(self.at(position, start), along_row, row);
            if tag == INELIGIBLE {
                pivots.at(position).set(pivoted as u8);
                self.moves.at(0).at(position - start).set(origin());
                write::<T, PANEL, VECTOR>(self.diagonal_block.at(position - start), 0, row);
            }
            if thread_index() < PANEL {
                self.moves.at(1).at(thread_index()).set(position as u32);
            }
        }
    }

    /// Applies the panel's row swaps to the other columns, and to its right solves for U's block row by forward
    /// substitution. A thread takes a column. It ends with a barrier.
    #[inline(always)]
    fn swap_and_solve<const VECTOR: usize>(&self) {
        let (n, start) = (anchor(self.matrix.size()), anchor(self.start));
        let (width, along_column) = (PANEL.min(n - start), usize::from(self.by_columns));
        for col in share(n - width).map(|col| if col < start { col } else { col + PANEL }) {
            let old: [T; PANEL] = self.matrix.get_line(self.at(start, col), along_column);
            let (mut new, moved) =
                ([T::ZERO; PANEL], |list: usize, i| self.moves.at(list).at(i).get() as usize);
            unroll!(i in 0..PANEL => if i < width {
                new[i] = self.matrix.get(self.at(moved(0, i), col));
            });
            unroll!(i in 0..PANEL => if i < width && moved(1, i) >= start + PANEL {
                self.matrix.set(self.at(moved(1, i), col), old[i]);
            });
            if col > start {
                unroll!(i in 0..PANEL => unroll!(run in 0..PANEL / VECTOR => if run * VECTOR < i {
                    let factors: [T; VECTOR] = self.diagonal_block.at(i).get_vector(run * VECTOR);
                    unroll!(j in 0..VECTOR => if run * VECTOR + j < i {
                        new[i] = new[i].sub_product(factors[j], new[run * VECTOR + j]);
                    });
                }));
            }
            self.matrix.set_line(self.at(start, col), along_column, new);
        }
        block::sync();
    }

    /// The trailing update `A22 -= L21 U12`, which ends with a barrier. It has the same form for the transpose, so in
    /// either layout lanes go along the fastest axis and accesses are coalesced.
    #[inline(always)]
    fn update<const VECTOR: usize>(&self) {
        let (matrix, start) = (self.matrix, anchor(self.start));
        let (n, rest) = (anchor(matrix.size()), start + PANEL);
        for first in every(rest, STAGED, n) {
            let count = STAGED.min(n - first);
            // 1. Stage these lines' multipliers in shared memory.
            for place in share(count * PANEL) {
                let (line, i) = (place / PANEL, place % PANEL);
                self.lines.at(line).at(i).set(matrix.get([first + line, start + i]));
            }
            block::sync();

            // 2. Each warp updates tiles of `STRIPE` lines by 32 lanes, with the other operand in registers.
            let across = (n - rest).div_ceil(warp::SIZE) as u32;
            let tasks = count.div_ceil(STRIPE) * across as usize;
            for task in every(thread_index() / warp::SIZE, block::size() / warp::SIZE, tasks) {
                let stripe = (1..(STAGED / STRIPE) as u32)
                    .filter(|stripe| stripe * across <= task as u32)
                    .count();
                let column = task as u32 - stripe as u32 * across;
                let fast =
                    anchor(rest + column as usize * warp::SIZE + thread_index() % warp::SIZE);
                let (own, top) = (matrix.get_line::<PANEL>([start, fast], 0), stripe * STRIPE);
                for line in every(top, BURST, count.min(top + STRIPE)) {
                    let mut values = matrix.get_line::<BURST>([anchor(first + line), fast], 0);
                    unroll!(i in 0..BURST => {
                        let others = read::<T, PANEL, VECTOR>(self.lines.at((line + i).min(count - 1) % STAGED), 0);
                        unroll!(j in 0..PANEL => values[i] = values[i].sub_product(others[j], own[j]));
                    });
                    matrix.set_line([anchor(first + line), fast], 0, values);
                }
            }
            block::sync();
        }
    }
}
