//! Softmax over each row, in place.

use core::ops::Add;
use inbounds_device::prelude::*;

const THREADS: usize = 256;
const WARPS: usize = THREADS / warp::SIZE;

/// A warp for each row, which suits short rows.
#[kernel(threads = THREADS, instances(<bf16>, <f16>, <f32>, <f64>))]
pub fn softmax_by_warp<T: Float>(rows: TileMut<T, (Row, Col), Tile2<WARPS, WHOLE>>) {
    if Row(warp::index()) < rows.shape().0 {
        let row = rows.at(Row(warp::index()));
        softmax(
            row,
            warp::lane(),
            warp::SIZE,
            |top| warp::reduce(top, Real::max),
            |sum| warp::reduce(sum, Add::add),
        );
    }
}

/// A block for each row, which suits long rows.
#[kernel(threads = THREADS, instances(<bf16>, <f16>, <f32>, <f64>))]
pub fn softmax_by_block<T: Float>(
    rows: TileMut<T, (Row, Col), Tile2<1, WHOLE>>,
    of_warps: Shared<[T::Wide; WARPS]>,
) {
    let row = rows.at(Row(0));
    softmax(
        row,
        thread::index(),
        THREADS,
        |top| block::reduce(top, Real::max, of_warps),
        |sum| block::reduce(sum, Add::add, of_warps),
    );
}

/// This thread takes every `step`-th element from `first`. The closures combine the threads' values.
///
/// A NaN or +inf in the row, or a row of -inf alone, makes the whole row NaN.
#[inline(always)]
fn softmax<T: Float>(
    row: ViewMut<T, Col>,
    first: usize,
    step: usize,
    largest: impl FnOnce(T::Wide) -> T::Wide,
    total: impl FnOnce(T::Wide) -> T::Wide,
) {
    let own_columns = || (first..row.shape().0).step_by(step).map(Col);
    // 1. Reduce the row's maximum, which is subtracted so that `exp` cannot overflow.
    let top = largest(
        own_columns().fold(T::Wide::NEG_INFINITY, |top, col| top.max(row.get(col).widen())),
    );
    // 2. Reduce the sum of the exponentials. Step 3 computes them again, as a 16-bit row would round them.
    let weight = |col| (row.get(col).widen() - top).exp();
    let sum = total(own_columns().fold(T::Wide::ZERO, |sum, col| sum + weight(col)));
    // 3. Normalise.
    own_columns().for_each(|col| row.set(col, T::round_from(weight(col) / sum)));
}
