//! The epilogue on `wgmma` accumulators. A thread holds four values (2 rows x 2 columns) in each 8 of `BN` columns.

use super::epilogue::{Epilogue, activate};
use super::{M, N, Number, Pointwise, Stack};
use inbounds_device::hopper::{Factor, Outgoing, QueuedTile};
use inbounds_device::loops;
use inbounds_device::prelude::*;

/// Replaces each of `sums` by `operation` of it and its counterpart in `others`.
#[inline(always)]
pub(super) fn combine<const BN: usize>(
    sums: &mut [[f32; 4]],
    others: &[[f32; 4]],
    operation: impl Fn(f32, f32) -> f32,
) {
    unroll!(j in 0..BN / 8 => unroll!(i in 0..4 => sums[j][i] = operation(sums[j][i], others[j][i])));
}

/// A tile's bias, spread over the lanes of a warp. It takes so few registers that it can be loaded before
/// the product.
pub(super) struct Bias<T, const BN: usize>(Option<[T; 8]>);

impl<T: Float<Wide = f32>, const BN: usize> Bias<T, BN> {
    #[inline(always)]
    pub(super) fn load(bias: Option<View<T, N>>, first: N) -> Self {
        let lane_values =
            bias.map(|bias| bias.line::<N>(first + warp::lane(), 0).step_by(warp::SIZE));
        Self(
            lane_values.map(|lane_values| lane_values.window(N(0), N(BN / warp::SIZE)).get_first()),
        )
    }

    /// Shuffles to this thread the bias of its two columns in each 8, or zeros if there is no bias.
    #[inline(always)]
    pub(super) fn distribute(self) -> [[f32; 2]; 32] {
        let (first, mut biases) =
            (hint::anchor(warp::lane() as u32) as usize % 4 * 2, [[0.0; 2]; 32]);
        // Without this branch, ptxas moves the shuffles past the wait for the last `wgmma`.
        if let Some(lane_values) = self.0 {
            // Widen after the shuffle. Widening first would be scheduled beside the load, and stall on it.
            unroll!(j in 0..BN / 8 => unroll!(odd in 0..2 => {
                biases[j][odd] = warp::shuffle(lane_values[j / 4], j % 4 * 8 + first + odd).widen();
            }));
        }
        biases
    }
}

/// Applies `epilogue` to the `sums` of `tile`, which start at `place` in it and whose columns have these `biases`.
#[inline(always)]
pub(super) fn apply_epilogue<
    'q,
    T: Factor + Number<Sum = f32>,
    const BM: usize,
    const BN: usize,
>(
    tile: QueuedTile<'q, T, (Stack, M, N), BM, BN>,
    [row, col]: [usize; 2],
    sums: &mut [[f32; 4]],
    biases: [[f32; 2]; 32],
    epilogue: &Epilogue<T>,
) -> Outgoing<'q, T, (Stack, M, N), BM, BN> {
    /// The groups of four that the general case takes at once.
    const BATCH: usize = 4;
    let (code, is_plain) = (epilogue.activation, epilogue.is_plain());
    unroll!(j in 0..BN / 8 => unroll!(i in 0..4 => sums[j][i] = Real::mul_add(sums[j][i], epilogue.alpha, biases[j][i % 2])));
    if is_plain && code == Pointwise::Relu as u32 {
        return tile.fill_positive(sums);
    }
    if !is_plain {
        let row = hint::anchor(row as u32) as usize;
        let row_biases = [
            epilogue.load_row_bias(tile.origin().1 + row),
            epilogue.load_row_bias(tile.origin().1 + row + 8),
        ];
        // The loop stays rolled, to keep the code small. Registers need constant indices, so each iteration takes the
        // first `BATCH` groups and rotates them to the end.
        for col in loops::every(0, 8 * BATCH, BN).map(|first| first + col) {
            let mut batch = [0.0; 4 * BATCH];
            unroll!(i in 0..4 * BATCH => batch[i] = sums[i / 4][i % 4] + row_biases[i % 4 / 2]);
            if epilogue.accumulates() {
                let mut old = [T::zeroed(); 4 * BATCH];
                unroll!(i in 0..4 * BATCH => old[i] = tile.try_get([row + i % 4 / 2 * 8, col + i / 4 * 8 + i % 2]).unwrap_or(old[i]));
                unroll!(i in 0..4 * BATCH => batch[i] = Real::mul_add(old[i].widen(), epilogue.beta, batch[i]));
            }
            activate(code, &mut batch);
            unroll!(j in 0..BN / 8 - BATCH => sums[j] = sums[j + BATCH]);
            unroll!(j in 0..BATCH => sums[BN / 8 - BATCH + j] = batch.as_chunks().0[j]);
        }
    }
    tile.fill(sums)
}
