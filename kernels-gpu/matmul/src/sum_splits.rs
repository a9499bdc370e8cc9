//! The split-K reduction: the second launch of a split-K product.

use super::epilogue::Epilogue;
use super::{M, N, Number, Options, Split, Stack, Sum};
use crate::instances;
use bytemuck::Zeroable;
use inbounds_device::prelude::*;

/// The threads in a block.
pub const THREADS: usize = 128;

/// `out = activation(alpha sum of parts + beta out + bias)`. A fixed order of addition makes it deterministic.
///
/// A row of a tile takes `1 << log_across` threads. Each takes `RUN` consecutive elements, and keeps the loads of
/// `BATCH` parts in flight. If `RUN` is over 1, the rows of `parts` are aligned and a multiple of it long.
#[doc(alias("split-K", "splitk"))]
#[kernel(threads = THREADS, dependent_launch, instances = instances::sum_splits)]
pub fn sum_splits<T: Number, const RUN: usize, const BATCH: usize>(
    parts: View<T::Sum, (Stack, Split, M, N)>,
    options: ByValue<Options>,
    scales: ByValue<[T::Sum; 2]>,
    column_bias: Option<View<T, N>>,
    row_bias: Option<View<T, M>>,
    out: TileMut<T, (Stack, M, N)>,
    log_across: u32,
) {
    let (row, col) = (thread::index() >> log_across, thread::index() % (1 << log_across) * RUN);
    if !out.contains((Stack(0), M(row), N(col))) {
        return;
    }
    let (product, m, n) = out.origin();
    let (m, n, parts) = (m + row, n + col, parts.at(product));
    let epilogue = Epilogue::new(options.0, scales, column_bias, row_bias);
    let biases = epilogue.load_column_bias(n);

    // 1. Reduce over the split-K ranges, `BATCH` at a time.
    let mut sums = [T::Sum::zeroed(); RUN];
    for first in (0..parts.shape().0.0).step_by(BATCH).map(Split) {
        let mut runs = [[T::Sum::zeroed(); RUN]; BATCH];
        if const { RUN == 1 } {
            runs = bytemuck::cast(parts.line::<Split>((first, m, n), 0).get_first::<BATCH>());
        } else {
            let batch = parts
                .window((first, m, n), (Split(BATCH), M(1), N(RUN)))
                .aligned()
                .expect("aligned rows");
            unroll!(i in 0..BATCH => if batch.contains((Split(i), M(0), N(RUN - 1))) {
                runs[i] = batch.get_vector((Split(i), M(0), N(0)));
            });
        }
        unroll!(i in 0..BATCH => unroll!(j in 0..RUN => sums[j] = sums[j].plus(runs[i][j])));
    }
    // 2. Epilogue.
    epilogue.write(
        out.at(Stack(0)).window((M(row), N(col)), (M(1), N(RUN))),
        M(0),
        m,
        sums,
        biases,
    );
}
