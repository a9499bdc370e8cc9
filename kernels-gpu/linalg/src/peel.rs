//! The peeled first elimination steps of a matrix that is a little too large for its lanes' registers.
//!
//! They are done in shared memory, until the trailing matrix fits. So a matrix of 33 rows costs one or two slower
//! steps more than one of 32, and not a second row of registers in every lane.

use super::cells::Stage;
use super::pivot::{INELIGIBLE, argmax, pivot_key};
use super::scalar::{Divisor, Scalar};
use inbounds_device::loops::{every, thread_index};
use inbounds_device::prelude::*;

/// The most rows for each lane.
const ROWS: usize = 3;

/// Does `step` of a matrix of `n` rows with `LANES` lanes, and swaps its rows in full. Returns the pivot's
/// row and whether the pivot is 0, and ends with a barrier.
#[inline(always)]
pub(super) fn eliminate<
    T: Scalar,
    const SIZE: usize,
    const VECTOR: usize,
    const PITCH: usize,
    const LANES: usize,
>(
    stage: Shared<Stage<T, SIZE, VECTOR, PITCH>>,
    n: usize,
    step: usize,
) -> (usize, bool) {
    assert!(SIZE <= ROWS * LANES);
    let (lane, runs, burst) =
        (thread_index() % LANES, n.div_ceil(VECTOR), const { PITCH - SIZE / VECTOR + 1 });
    let entry = |row: usize| stage.at(row).at(step / VECTOR).at(step % VECTOR);

    // 1. Pivot search.
    let (mut keys, mut tags) = ([pivot_key(T::ZERO, INELIGIBLE); ROWS], [INELIGIBLE; ROWS]);
    unroll!(i in 0..ROWS => if i * LANES < SIZE && step + lane + i * LANES < n {
        tags[i] = (step + lane + i * LANES) as u32;
        keys[i] = pivot_key(entry(tags[i] as usize).get(), tags[i]);
    });
    let chosen = argmax::<_, LANES, ROWS>(keys, tags).1 as usize;
    warp::sync();

    // 2. Row swap, with a lane for each vector.
    let (top, other) = (stage.at(step), stage.at(chosen));
    for run in every(lane, LANES, runs) {
        let (old, new) =
            (top.at(run).get_vector::<VECTOR>(0), other.at(run).get_vector::<VECTOR>(0));
        other.at(run).set_vector(0, old);
        top.at(run).set_vector(0, new);
    }
    warp::sync();

    // 3. Rank-1 trailing update, with a lane for each row. The last burst overruns into the row's padding.
    let (pivot, head) = (entry(step).get(), top.at(step / VECTOR).get_vector::<VECTOR>(0));
    let divisor = Divisor::new(pivot);
    for row in every(step + 1 + lane, LANES, n) {
        let (own, factor) = (stage.at(row), divisor.divide(entry(row).get()));
        let mut first = own.at(step / VECTOR).get_vector::<VECTOR>(0);
        unroll!(i in 0..VECTOR => if i >= step % VECTOR {
            first[i] = if i == step % VECTOR { factor } else { first[i].sub_product(factor, head[i]) };
        });
        own.at(step / VECTOR).set_vector(0, first);
        for start in every(step / VECTOR + 1, burst, runs) {
            let (start, mut values) =
                ((start as u32).min((SIZE / VECTOR) as u32 - 1) as usize, [[T::ZERO; VECTOR]; 4]);
            unroll!(run in 0..PITCH - SIZE / VECTOR + 1 => {
                let above = top.at(start + run).get_vector::<VECTOR>(0);
                values[run] = own.at(start + run).get_vector(0);
                unroll!(i in 0..VECTOR => values[run][i] = values[run][i].sub_product(factor, above[i]));
            });
            unroll!(run in 0..PITCH - SIZE / VECTOR + 1 => own.at(start + run).set_vector(0, values[run]));
        }
    }
    warp::sync();
    (chosen, pivot == T::ZERO)
}
