//! Triangular solves with a factorisation (`getrs`), for few right-hand sides of small matrices.

use super::scalar::{Divisor, Scalar};
use super::{Batch, N, Rhs};
use inbounds_device::loops::{below, every};
use inbounds_device::prelude::*;

/// The entries of a row that a lane loads at once.
const BURST: usize = 4;

/// Replaces each column of `x` with its solution, or with `inverts` that of the identity's column. That
/// of a singular matrix is NaN. If the system `is_transposed`, so are the `factors` given.
///
/// A team of `2^log_team` lanes takes a column, and a tile has a column for each team. `columns` holds them in shared
/// memory, at an odd pitch against bank conflicts.
#[kernel(threads = warp::SIZE, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_solve<T: Scalar>(
    factors: View<T, (Batch, N, N)>,
    pivots: View<i32, (Batch, N)>,
    info: View<i32, Batch>,
    inverts: bool,
    is_transposed: bool,
    conjugates: bool,
    log_team: u32,
    x: TileMut<T, (Batch, N, Rhs)>,
    columns: SharedSlice<T>,
) {
    // 1. Find this team's column. Spare teams repeat the tile's last, so that they join in the shuffles.
    let ((Batch(first), _, Rhs(first_rhs)), (Batch(count), N(n), Rhs(rhs_count))) =
        (x.origin(), x.shape());
    let (lanes, team) = (1 << log_team, warp::lane() >> log_team);
    let (lane, own) = (warp::lane() & (lanes - 1), team.min(count * rhs_count - 1) as u32);
    let (matrix, rhs) = ((own / rhs_count as u32) as usize, (own % rhs_count as u32) as usize);
    let (is_spare, column) = (team != own as usize, x.at(Batch(matrix)).transposed().at(Rhs(rhs)));
    let (factors, pivots) = (factors.at(Batch(first + matrix)), pivots.at(Batch(first + matrix)));
    let entry = |row: usize| columns.at((team as u32 * (n as u32 | 1) + row as u32) as usize);

    // 2. Load it into shared memory, and apply the row swaps (`laswp`).
    for row in every(lane, lanes, n) {
        let unit = if row == first_rhs + rhs { T::ONE } else { T::ZERO };
        entry(row).set(if inverts || is_spare {
            unit
        } else {
            column.get(N(row)).conj_if(conjugates)
        });
    }
    warp::sync();
    if lane == 0 && !is_transposed {
        swap_rows(n, |row| pivots.get(N(row)), false, entry);
    }
    warp::sync();

    // 3. Forward substitution with L, then back substitution with U. Each row is a dot product, reduced by shuffles.
    for turn in below(2 * n) {
        let row = if turn < n { turn } else { 2 * n - 1 - turn };
        let (from, to) = if turn < n { (0, row) } else { (row + 1, n) };
        let (entries, mut sum) =
            (factors.at(N(row)), if lane == 0 { entry(row).get() } else { T::ZERO });
        let is_unit = (turn < n) != is_transposed;
        let diagonal = if is_unit { T::ONE } else { entries.get(N(row)) };
        for first in every(from + lane, BURST * lanes, to) {
            let mut burst = [T::ZERO; BURST];
            unroll!(i in 0..BURST => burst[i] = entries.get(N((first + i * lanes).min(to - 1))));
            unroll!(i in 0..BURST => if first + i * lanes < to {
                sum = sum.sub_product(burst[i], entry(first + i * lanes).get());
            });
        }
        for bit in 0..log_team {
            sum = sum + warp::shuffle(sum, warp::lane() ^ (1 << bit));
        }
        if lane == 0 {
            entry(row).set(if is_unit { sum } else { Divisor::new(diagonal).divide(sum) });
        }
        warp::sync();
    }

    // 4. Store the solution.
    if lane == 0 && is_transposed {
        swap_rows(n, |row| pivots.get(N(row)), true, entry);
    }
    warp::sync();
    let is_singular = info.get(Batch(first + matrix)) != 0;
    for row in every(lane, lanes, if is_spare { 0 } else { n }) {
        column.set(N(row), if is_singular { T::NAN } else { entry(row).get().conj_if(conjugates) });
    }
}

/// Applies the swap of each `pivot` to a column of `n` rows in shared memory, or `undoes` them.
#[inline(always)]
pub(super) fn swap_rows<'a, T: Scalar>(
    n: usize,
    pivot: impl Fn(usize) -> i32,
    undoes: bool,
    entry: impl Fn(usize) -> Shared<'a, T>,
) {
    for row in below(n).map(|turn| if undoes { n - 1 - turn } else { turn }) {
        let (here, there) = (entry(row), entry(pivot(row) as usize - 1));
        let (upper, lower) = (here.get(), there.get());
        here.set(lower);
        there.set(upper);
    }
}
