//! Solves a Hermitian Toeplitz system in the registers of one warp.
//!
//! This is Levinson's recursion with Schur's in place of its inner products, so a step is one update of
//! each row and needs no sum over lanes. After step `n`, rows up to `n` hold the predictor `v`, its
//! mirror image and the solution of the leading system. Later rows hold what the matrix makes of each
//! of those, less the right-hand side. Both kinds of row take the same update.

use super::loops::{anchor, every, me};
use super::{C, ONE, ZERO, add_square, is_positive, mul_add};
use inbounds_device::prelude::*;

/// The most rows.
pub(super) const LARGEST: usize = 8 * warp::SIZE;

/// Solves for the right-hand side `right(row)`, with the matrix of `size` rows whose first column is
/// `lags`, and calls `give(row, v, solution)` for each row.
///
/// Returns the reciprocal of the prediction error, or NaN after a breakdown.
#[inline(always)]
pub(super) fn solve(
    size: usize,
    lags: SharedSlice<C>,
    right: impl Fn(usize) -> C,
    give: impl Fn(usize, C, C),
) -> f64 {
    match size.div_ceil(warp::SIZE) {
        0..=1 => recur::<1>(size, lags, right, give),
        2 => recur::<2>(size, lags, right, give),
        3 => recur::<3>(size, lags, right, give),
        4..=5 => recur::<5>(size, lags, right, give),
        _ => recur::<{ LARGEST / warp::SIZE }>(size, lags, right, give),
    }
}

/// Each lane holds `ROWS` neighbouring rows.
#[inline(always)]
fn recur<const ROWS: usize>(
    size: usize,
    lags: SharedSlice<C>,
    right: impl Fn(usize) -> C,
    give: impl Fn(usize, C, C),
) -> f64 {
    let (size, lane) = (anchor(size), me() % warp::SIZE);
    let mut error = lags.at(0).get().re;
    let (mut inverse, mut is_sound) = (1.0 / error, is_positive(error));
    let (mut forward, mut solution) = ([ZERO; ROWS], [ZERO; ROWS]);
    unroll!(i in 0..ROWS => if lane * ROWS + i < size {
        let row = anchor(lane * ROWS + i);
        (forward[i], solution[i]) = (lags.at(row).get(), -right(row));
    });
    let first = warp::shuffle(solution[0], 0) * -inverse;
    if lane == 0 {
        (forward[0], solution[0]) = (ONE, ZERO);
    }
    unroll!(i in 0..ROWS => solution[i] = mul_add(first, forward[i], solution[i]));

    let mut mirror = forward;
    for start in every(0, ROWS, size) {
        unroll!(pivot in 0..ROWS => if (1..size).contains(&(start + pivot)) {
            // 1. What is left of the pivot's row gives the step's two factors.
            let owner = start / ROWS;
            let reflection = warp::shuffle(forward[pivot], owner) * -inverse;
            let residual = warp::shuffle(solution[pivot], owner);
            let above = warp::shuffle(mirror[ROWS - 1], lane + warp::SIZE - 1);
            error = Real::mul_add(-add_square(reflection, 0.0), error, error);
            if lane == owner {
                (forward[pivot], solution[pivot]) = (ZERO, ZERO);
            }

            // 2. The mirror image moves down a row, and mixes with the predictor.
            let mut moved = if lane == 0 { ZERO } else { above };
            unroll!(i in 0..ROWS => {
                let mixed = mul_add(reflection.conj(), forward[i], moved);
                forward[i] = mul_add(reflection, moved, forward[i]);
                moved = core::mem::replace(&mut mirror[i], mixed);
            });
            (inverse, is_sound) = (1.0 / error, is_sound & is_positive(error));
            let gain = residual * -inverse;
            unroll!(i in 0..ROWS => solution[i] = mul_add(gain, mirror[i], solution[i]));
        });
    }
    let top = me() % warp::SIZE * ROWS;
    unroll!(i in 0..ROWS => if top + i < size {
        give(top + i, forward[i], solution[i]);
    });
    if is_sound { inverse } else { f64::NAN }
}

/// The prediction error times the sum of diagonal `lag` of the inverse, by the Gohberg-Semencul formula.
#[inline(always)]
pub(super) fn diagonal_sum(predictor: SharedSlice<[C; 2]>, size: usize, lag: usize) -> C {
    let entry = |row: usize| predictor.at(row / 2).at(row % 2).get();
    let (mut sums, mut weight) = ([ZERO; 2], f64::from((size - lag) as u32));
    // The predictor ends with a zero.
    for row in every(0, 2, size - lag) {
        let earlier = predictor.at(row / 2).get_vector::<2>(0);
        let later = [entry(anchor(row + lag)), entry(anchor(row + lag + 1))];
        unroll!(i in 0..2 => {
            sums[i] = mul_add(later[i] * weight, earlier[i].conj(), sums[i]);
            weight -= 2.0;
        });
    }
    sums[0] + sums[1]
}
