//! The second launch of a split product.

use super::epilogue::activate;
use super::{M, N, Split};
use inbounds_device::prelude::*;

/// The loads that a thread keeps in flight.
const BATCH: usize = 16;

/// `out = activation(sum of parts + bias)`. The parts are added in order, so the bits repeat.
#[kernel(threads = 128, instances(<f32>, <f64>))]
pub fn sum_splits<T: Real>(
    parts: View<T, (Split, M, N)>,
    bias: Option<View<T, N>>,
    activation: u32,
    out: TileMut<T, (M, N)>,
) {
    let (Split(splits), ..) = parts.shape();
    for cell in out.cells() {
        let (m, n) = cell.index();
        let mut sum = T::ZERO;
        for batch in 0..splits.div_ceil(BATCH) {
            let mut terms = [T::ZERO; BATCH];
            unroll!(i in 0..BATCH => {
                let index = (Split(batch * BATCH + i), m, n);
                terms[i] = if parts.contains(index) { parts.get(index) } else { T::ZERO };
            });
            unroll!(i in 0..BATCH => sum += terms[i]);
        }
        let mut value = [bias.map_or(sum, |bias| sum + bias.get(n))];
        activate(activation, &mut value);
        cell.set(value[0]);
    }
}
