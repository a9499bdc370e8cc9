//! Softmax over each row, in place.

use inbounds_device::prelude::*;

const THREADS: usize = 256;
const WARPS: usize = THREADS / warp::SIZE;

/// A warp for each row, which suits short rows.
#[kernel(threads = THREADS, instances(<f32>, <f64>))]
pub fn softmax_by_warp<T: Real>(rows: TileMut<T, (Row, Col), Tile2<WARPS, WHOLE>>) {
    if Row(warp::index()) < rows.shape().0 {
        let row = rows.at(Row(warp::index()));
        softmax(
            row,
            warp::lane(),
            warp::SIZE,
            |top| warp::reduce(top, T::max),
            |sum| warp::reduce(sum, T::add),
        );
    }
}

/// A block for each row, which suits long rows.
#[kernel(threads = THREADS, instances(<f32>, <f64>))]
pub fn softmax_by_block<T: Real>(
    rows: TileMut<T, (Row, Col), Tile2<1, WHOLE>>,
    tops: Shared<[T; WARPS]>,
    sums: Shared<[T; WARPS]>,
) {
    let row = rows.at(Row(0));
    softmax(
        row,
        thread::index(),
        THREADS,
        |top| reduce_block(top, T::max, tops),
        |sum| reduce_block(sum, T::add, sums),
    );
}

/// This thread takes every `step`-th element from `first`. The closures combine the threads' values.
///
/// A NaN or +inf in the row, or a row of -inf alone, makes the whole row NaN.
#[inline(always)]
fn softmax<T: Real>(
    row: ViewMut<T, Col>,
    first: usize,
    step: usize,
    largest: impl FnOnce(T) -> T,
    total: impl FnOnce(T) -> T,
) {
    let mine = || (first..row.shape().0).step_by(step).map(Col);
    let top = largest(mine().fold(T::NEG_INFINITY, |top, col| top.max(row.get(col))));
    let sum = total(mine().fold(T::ZERO, |sum, col| {
        let weight = (row.get(col) - top).exp();
        row.set(col, weight);
        sum + weight
    }));
    mine().for_each(|col| row.set(col, row.get(col) / sum));
}

/// Combines the `value` of every thread, in a fixed order.
#[inline(always)]
fn reduce_block<T: Real>(value: T, combine: impl Fn(T, T) -> T, of_warp: Shared<[T; WARPS]>) -> T {
    let value = warp::reduce(value, &combine);
    if warp::lane() == 0 {
        of_warp.at(warp::index()).set(value);
    }
    block::sync();
    (1..WARPS).fold(of_warp.at(0).get(), |all, warp| combine(all, of_warp.at(warp).get()))
}
