//! Row swaps in global memory.

use super::scalar::Scalar;
use super::{Batch, N, Rhs, Step};
use inbounds_device::prelude::*;

/// The columns in a tile of [`lu_swap`].
const COLUMNS: usize = 64;
/// The swaps whose loads a thread has in flight.
const SWAPS: usize = 16;

/// `laswp`: applies the swaps of the steps from `first` on to each column of `x` but so many `skipped` ones from `first` on, or
/// `undoes` them. With `identity` it sets `x` to that, and swaps only unless it undoes.
#[kernel(threads = COLUMNS, dependent_launch, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_swap<T: Scalar>(
    pivots: View<i32, (Batch, Step)>,
    first: u32,
    skipped: u32,
    undoes: bool,
    identity: bool,
    x: TileMut<T, (Batch, N, Rhs), Tile3<1, WHOLE, COLUMNS>>,
    moves: Shared<[[u32; 2]; 2 * SWAPS]>,
) {
    let ((matrix, _, Rhs(left)), own) = (x.origin(), Rhs(thread::index()));
    let (pivots, x) = (pivots.at(matrix), x.at(Batch(0)).transposed());
    let column = (own < x.shape().0
        && (left + own.0).wrapping_sub(first as usize) >= skipped as usize)
        .then(|| x.at(own));
    if let Some(column) = column.filter(|_| identity) {
        (0..column.shape().0)
            .for_each(|row| column.set(N(row), if row == left + own.0 { T::ONE } else { T::ZERO }));
    }
    let groups = if identity && undoes { 0 } else { pivots.shape().0.div_ceil(SWAPS) };
    for group in (0..groups).map(|turn| if undoes { groups - 1 - turn } else { turn }) {
        // 1. Follow each row that these swaps touch to its last place. One that is named twice just moves twice.
        if thread::index() < 2 * SWAPS {
            let (start, pivots) =
                (first + (group * SWAPS) as u32, pivots.line::<Step>(Step(group * SWAPS), 0));
            let (others, mut pairs) = (pivots.get_first::<SWAPS>(), [[start; 2]; SWAPS]);
            unroll!(i in 0..SWAPS => if others[i] > 0 { pairs[i] = [start + i as u32, others[i] as u32 - 1] });
            let mut from = start;
            unroll!(i in 0..2 * SWAPS => if i == thread::index() { from = pairs[i / 2][i % 2] });
            let mut to = from;
            unroll!(i in 0..SWAPS => {
                let [one, other] = pairs[i];
                to = if to == one { other } else if to == other { one } else { to };
            });
            moves.at(thread::index()).set_vector(0, if undoes { [to, from] } else { [from, to] });
        }
        block::sync();

        // 2. Load them all, and then store them.
        if let Some(column) = column {
            let (row, mut values) = (
                |i: usize, end: usize| N(moves.at(i).at(end).get() as usize),
                [T::ZERO; 2 * SWAPS],
            );
            unroll!(i in 0..2 * SWAPS => values[i] = column.get(row(i, 0)));
            unroll!(i in 0..2 * SWAPS => column.set(row(i, 1), values[i]));
        }
        block::sync();
    }
}
