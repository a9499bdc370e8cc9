//! The second launch of a split product.

use super::epilogue::activate;
use super::{M, N, Smooth, Split};
use inbounds_device::prelude::*;

/// A warp takes part of one row, with an element for each lane.
const ROWS: usize = 8;
/// The loads that a thread keeps in flight.
const BATCH: usize = 16;

/// `out = activation(sum of parts + bias)`. The parts are added in order, so the bits repeat.
#[kernel(threads = ROWS * warp::SIZE, instances(<bf16>, <f16>, <f32>, <f64>))]
pub fn sum_splits<T: Float<Wide: Smooth>>(
    parts: View<T::Wide, (Split, M, N)>,
    bias: Option<View<T, N>>,
    activation: u32,
    out: TileMut<T, (M, N), Tile2<ROWS, { warp::SIZE }>>,
) {
    let mine = (M(warp::index()), N(warp::lane()));
    if !out.contains(mine) {
        return;
    }
    let (m, n) = (out.origin().0 + warp::index(), out.origin().1 + warp::lane());
    let (Split(splits), ..) = parts.shape();
    let term = bias.map_or(T::Wide::ZERO, |bias| bias.get(n).widen());

    let mut sum = T::Wide::ZERO;
    for first in (0..splits).step_by(BATCH) {
        let batch = parts.window((Split(first), m, n), (Split(BATCH), M(1), N(1)));
        let mut terms = [T::Wide::ZERO; BATCH];
        unroll!(i in 0..BATCH => if batch.contains((Split(i), M(0), N(0))) {
            terms[i] = batch.get((Split(i), M(0), N(0)));
        });
        unroll!(i in 0..BATCH => sum += terms[i]);
    }
    let mut value = [sum + term];
    activate(activation, &mut value);
    out.set(mine, T::round_from(value[0]));
}
