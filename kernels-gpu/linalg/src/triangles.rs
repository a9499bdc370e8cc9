//! Triangular solves (`trsm`) with small triangles and many right-hand sides: a thread takes a column.

use super::scalar::{Divisor, Scalar};
use super::solve::swap_rows;
use super::{Batch, N, Rhs};
use inbounds_device::loops::{below, every, share};
use inbounds_device::prelude::*;

/// Those of a block, and the most columns in its tile.
pub const THREADS: usize = 64;
/// The rows that a thread solves for at once.
const RUN: usize = 4;
/// The loads that it has in flight.
const BURST: usize = 2 * RUN;

/// Which triangles of the factors to solve with, as bits.
pub mod triangle {
    /// The lower one, first.
    pub const LOWER: u32 = 1;
    /// The upper one.
    pub const UPPER: u32 = 2;
}

/// From column to column of a matrix in shared memory: an odd number of runs, against bank conflicts.
#[inline(always)]
pub fn pitch(n: usize) -> usize {
    n.next_multiple_of(RUN) | RUN
}

/// Replaces each column of `x`, or with `inverts` of the identity, by its solution with the `triangles` of `factors`.
///
/// The lower triangle has a diagonal of ones, or if the factors are given transposed the upper. With `pivots` it swaps the rows
/// too, and with `info` the solution of a singular matrix is NaN. `stages` has `n` pitches for each matrix of a tile, and
/// `columns` has a pitch for each thread.
#[kernel(threads = THREADS, dependent_launch, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_triangles<T: Scalar>(
    factors: View<T, (Batch, N, N)>,
    pivots: Option<View<i32, (Batch, N)>>,
    info: Option<View<i32, Batch>>,
    triangles: u32,
    inverts: bool,
    is_transposed: bool,
    conjugates: bool,
    x: TileMut<T, (Batch, N, Rhs)>,
    stages: SharedSlice<T>,
    columns: SharedSlice<T>,
) {
    // 1. Stage the tile's matrices by columns, with zeros below.
    let ((Batch(first), _, Rhs(left)), (Batch(count), N(n), Rhs(sides))) = (x.origin(), x.shape());
    let (n, sides, pitch) = (n as u32, sides as u32, pitch(n) as u32);
    let bursts = n.div_ceil(BURST as u32);
    for job in share(count * (bursts * n) as usize).map(|job| job as u32) {
        let (matrix, top, col) = (job / n / bursts, job / n % bursts * BURST as u32, job % n);
        let entries = factors
            .line::<N>((Batch(first + matrix as usize), N(top as usize), N(col as usize)), 1)
            .get_first::<BURST>();
        unroll!(run in 0..BURST / RUN => if top + ((run * RUN) as u32) < n {
            let mut values = [T::ZERO; RUN];
            unroll!(i in 0..RUN => values[i] = entries[run * RUN + i].conj_if(conjugates));
            stages.runs::<RUN>(((matrix * n + col) * pitch + top) as usize + run * RUN, 0, 1).at(0).set_vector(0, values);
        });
    }
    block::sync();
    let (matrix, side) =
        ((thread::index() as u32 / sides) as usize, (thread::index() as u32 % sides) as usize);
    if matrix >= count {
        return;
    }

    // 2. Load this thread's column.
    let (column, rows) =
        (x.at(Batch(matrix)).transposed().at(Rhs(side)), (n as usize).next_multiple_of(RUN));
    let own = columns.runs::<1>(thread::index(), THREADS, rows);
    let entry = |row: usize| own.at(row).at(0);
    for top in every(0, BURST, rows) {
        let values =
            if inverts { [T::ZERO; BURST] } else { column.line::<N>(N(top), 0).get_first() };
        unroll!(i in 0..BURST => if top + i < rows {
            entry(top + i).set(if inverts && top + i == left + side { T::ONE } else { values[i] });
        });
    }
    let pivots = pivots.map(|pivots| pivots.at(Batch(first + matrix)));
    if let Some(pivots) = pivots.filter(|_| !is_transposed) {
        swap_rows(n as usize, |row| pivots.get(N(row)), false, entry);
    }

    // 3. Substitute forwards, and then back.
    let system = System { stages, start: matrix as u32 * n * pitch, n: n as usize, pitch, own };
    if triangles & triangle::LOWER != 0 {
        every(0, RUN, rows).for_each(|top| system.solve_run::<true>(top, !is_transposed));
    }
    if triangles & triangle::UPPER != 0 {
        every(0, RUN, rows)
            .for_each(|done| system.solve_run::<false>(rows - RUN - done, is_transposed));
    }

    // 4. Store it.
    if let Some(pivots) = pivots.filter(|_| is_transposed) {
        swap_rows(n as usize, |row| pivots.get(N(row)), true, entry);
    }
    let is_singular = info.is_some_and(|info| info.get(Batch(first + matrix)) != 0);
    for row in below(n as usize) {
        column.set(N(row), if is_singular { T::NAN } else { entry(row).get() });
    }
}

/// A thread's matrix and its column.
struct System<'a, T> {
    stages: SharedSlice<'a, T>,
    start: u32,
    n: usize,
    pitch: u32,
    own: SharedSlice<'a, [T; 1]>,
}

impl<T: Scalar> System<'_, T> {
    /// Solves for the run of rows from `top` on, once those above it are known, or else those below.
    #[inline(always)]
    fn solve_run<const LOWER: bool>(&self, top: usize, is_unit: bool) {
        let strip = self
            .stages
            .runs::<RUN>(self.start as usize + top, self.pitch as usize, self.n)
            .first(self.n);
        let (known, mut values) = (self.own.first(self.n), [T::ZERO; RUN]);
        unroll!(i in 0..RUN => values[i] = self.own.at(top + i).at(0).get());
        for col in if LOWER { 0..top.min(self.n) } else { top + RUN..self.n } {
            let (entries, solved) = (strip.at(col).get_vector::<RUN>(0), known.at(col).at(0).get());
            unroll!(i in 0..RUN => values[i] = values[i].sub_product(entries[i], solved));
        }
        unroll!(turn in 0..RUN => {
            let j = if LOWER { turn } else { RUN - 1 - turn };
            if top + j < self.n {
                let entries = strip.at(top + j).get_vector::<RUN>(0);
                if !is_unit {
                    values[j] = Divisor::new(entries[j]).divide(values[j]);
                }
                known.at(top + j).at(0).set(values[j]);
                unroll!(i in 0..RUN => if i != j && (i > j) == LOWER {
                    values[i] = values[i].sub_product(entries[i], values[j]);
                });
            }
        });
    }
}
