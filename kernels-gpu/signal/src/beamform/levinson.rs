//! Solves a Hermitian Toeplitz system in the registers of one warp.
//!
//! This is Levinson's recursion with Schur's in place of its inner products, so a step is one update of each row and
//! needs no warp reduction. After step `n`, rows up to `n` hold the forward predictor `v`, the backward predictor
//! (`mirror`) and the solution of the leading system. Later rows hold the residuals: the matrix times each of those,
//! less the right-hand side for the solution. Both kinds of row take the same update.

use super::{C, ONE, ZERO, is_positive};
use inbounds_device::loops::{anchor, below, every, thread_index};
use inbounds_device::prelude::*;

/// The most rows, without `LONG` and with it. `LONG` takes more registers, and so lowers occupancy.
pub(super) const LARGEST: [usize; 2] = [5 * warp::SIZE, 8 * warp::SIZE];
/// The terms of a diagonal's sum that are taken at once.
pub(super) const TERMS: usize = 4;

/// Solves for the right-hand side `rhs(row)`, with the matrix of `size` rows whose first column is
/// `lags`, and calls `emit(row, v, solution)` for each row.
///
/// Returns the reciprocal of the prediction error, or NaN after a breakdown.
#[inline(always)]
pub(super) fn solve<const LONG: bool>(
    size: usize,
    lags: SharedSlice<C>,
    rhs: impl Fn(usize) -> C,
    emit: impl Fn(usize, C, C),
) -> f64 {
    assert!(size <= LARGEST[usize::from(LONG)]);
    match size.div_ceil(warp::SIZE) {
        _ if LONG => recursion::<{ LARGEST[1] / warp::SIZE }>(size, lags, rhs, emit),
        0..=1 => recursion::<1>(size, lags, rhs, emit),
        2 => recursion::<2>(size, lags, rhs, emit),
        3 => recursion::<3>(size, lags, rhs, emit),
        _ => recursion::<{ LARGEST[0] / warp::SIZE }>(size, lags, rhs, emit),
    }
}

/// Each lane holds `ROWS` neighbouring rows.
#[inline(always)]
fn recursion<const ROWS: usize>(
    size: usize,
    lags: SharedSlice<C>,
    rhs: impl Fn(usize) -> C,
    emit: impl Fn(usize, C, C),
) -> f64 {
    let (size, lane) = (anchor(size), thread_index() % warp::SIZE);
    let mut error = lags.at(0).get().re;
    let (mut inverse, mut is_definite) = (error.quick_recip(), is_positive(error));
    let (mut forward, mut solution) = ([ZERO; ROWS], [ZERO; ROWS]);
    unroll!(i in 0..ROWS => if lane * ROWS + i < size {
        let row = anchor(lane * ROWS + i);
        (forward[i], solution[i]) = (lags.at(row).get(), -rhs(row));
    });
    let first = warp::shuffle(solution[0], 0) * -inverse;
    if lane == 0 {
        (forward[0], solution[0]) = (ONE, ZERO);
    }
    unroll!(i in 0..ROWS => solution[i] = first.mul_add(forward[i], solution[i]));

    let (mut mirror, lane) = (forward, lane as u32);
    for turn in below((size - 1).div_ceil(ROWS)) {
        unroll!(later in 0..ROWS => {
            // 1. Broadcast the pivot row's residuals, which give the reflection coefficient and the solution's gain.
            // Past the last row both are 0, which saves a branch between steps.
            let (pivot, owner) = ((later + 1) % ROWS, turn as u32 + u32::from(later + 1 == ROWS));
            let is_step = owner * (ROWS as u32) + (pivot as u32) < size as u32;
            if ROWS > 3 && !is_step {
                // With many rows in a lane, overlapping the steps gains nothing and would spill registers.
                return;
            }
            let over = |inverse: f64| if is_step { -inverse } else { 0.0 };
            let reflection = warp::shuffle(forward[pivot], owner as usize) * over(inverse);
            let residual = warp::shuffle(solution[pivot], owner as usize);
            let above = warp::shuffle(mirror[ROWS - 1], lane.wrapping_sub(1) as usize);
            error = Real::mul_add(-reflection.norm_sqr_add(0.0), error, error);
            (inverse, is_definite) = (error.quick_recip(), is_definite & is_positive(error));
            if lane == owner {
                (forward[pivot], solution[pivot]) = (ZERO, ZERO);
            }

            // 2. Lattice update: shift the backward predictor down a row, mix it with the forward one, and update the
            // solution.
            let (mut moved, gain) = (if lane == 0 { ZERO } else { above }, residual * over(inverse));
            unroll!(i in 0..ROWS => {
                let mixed = reflection.conj().mul_add(forward[i], moved);
                forward[i] = reflection.mul_add(moved, forward[i]);
                moved = core::mem::replace(&mut mirror[i], mixed);
                solution[i] = gain.mul_add(mixed, solution[i]);
            });
        });
    }
    let top = thread_index() % warp::SIZE * ROWS;
    unroll!(i in 0..ROWS => if top + i < size {
        emit(top + i, forward[i], solution[i]);
    });
    if is_definite { inverse } else { f64::NAN }
}

/// The prediction error times the sum of diagonal `lag` of the inverse, by the Gohberg-Semencul formula.
/// `predictor` has [`TERMS`] zeros after its `size` entries.
#[inline(always)]
pub(super) fn diagonal_sum(predictor: SharedSlice<C>, size: usize, lag: usize) -> C {
    let (mut sums, mut weight) = ([ZERO; TERMS], f64::from((size - lag) as u32));
    for row in every(0, TERMS, size - lag) {
        let earlier = predictor.get_array::<TERMS>(row);
        let later = predictor.get_array::<TERMS>((row as u32 + lag as u32) as usize);
        unroll!(i in 0..TERMS => {
            sums[i] = (later[i] * (weight - 2.0 * i as f64)).mul_add(earlier[i].conj(), sums[i]);
        });
        weight -= 2.0 * TERMS as f64;
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
