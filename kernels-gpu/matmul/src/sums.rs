//! Arithmetic on a thread's share of the tensor cores' sums: four in each 8 of a tile's `BN` columns.

use super::epilogue::activate;
use super::{M, N, Pointwise, Split};
use inbounds_device::hopper::{Factor, Outgoing, QueuedTile};
use inbounds_device::prelude::*;

/// Replaces each of `sums` by `how` of it and its counterpart in `others`.
#[inline(always)]
pub(super) fn combine<const BN: usize>(
    sums: &mut [[f32; 4]],
    others: &[[f32; 4]],
    how: impl Fn(f32, f32) -> f32,
) {
    unroll!(j in 0..BN / 8 => unroll!(i in 0..4 => sums[j][i] = how(sums[j][i], others[j][i])));
}

/// A tile's bias, spread over the lanes of a warp. It takes so few registers that it can be loaded before
/// the product.
pub(super) struct Bias<T, const BN: usize>(Option<[T; 8]>);

impl<T: Float<Wide = f32>, const BN: usize> Bias<T, BN> {
    #[inline(always)]
    pub(super) fn load(bias: Option<View<T, N>>, first: N) -> Self {
        let mine = bias.map(|bias| bias.line::<N>(first + warp::lane(), 0).step_by(warp::SIZE));
        Self(mine.map(|mine| mine.window(N(0), N(BN / warp::SIZE)).get_first()))
    }

    /// The terms for this thread's two in each 8 columns, or zeros if there is no bias.
    #[inline(always)]
    pub(super) fn share(self) -> [[f32; 2]; 32] {
        let (first, mut terms) =
            (hint::anchor(warp::lane() as u32) as usize % 4 * 2, [[0.0; 2]; 32]);
        // With no branch here, the assembler moves the shuffles past the wait for the last product.
        if let Some(mine) = self.0 {
            // Widening first would be done where the load is issued, and wait for it there.
            unroll!(j in 0..BN / 8 => unroll!(odd in 0..2 => {
                terms[j][odd] = warp::shuffle(mine[j / 4], j % 4 * 8 + first + odd).widen();
            }));
        }
        terms
    }
}

/// `activation(sums + terms)` for `tile`, where `code` numbers a [`Pointwise`].
#[inline(always)]
pub(super) fn finish<'q, T: Factor, const BM: usize, const BN: usize>(
    tile: QueuedTile<'q, T, (Split, M, N), BM, BN>,
    sums: &mut [[f32; 4]],
    terms: [[f32; 2]; 32],
    code: u32,
) -> Outgoing<'q, T, (Split, M, N), BM, BN> {
    /// The groups of four that a smooth activation takes at once.
    const BATCH: usize = 4;
    unroll!(j in 0..BN / 8 => unroll!(i in 0..4 => sums[j][i] += terms[j][i % 2]));
    if code == Pointwise::Relu as u32 {
        return tile.fill_positive(sums);
    }
    if code != Pointwise::Identity as u32 {
        // The loop stays rolled, to keep the code small: the sums file past the first place.
        for _ in 0..hint::anchor((BN / 8 / BATCH) as u32) {
            let mut batch = [0.0; 4 * BATCH];
            unroll!(j in 0..BATCH => batch.as_chunks_mut().0[j] = sums[j]);
            activate(code, &mut batch);
            unroll!(j in 0..BN / 8 - BATCH => sums[j] = sums[j + BATCH]);
            unroll!(j in 0..BATCH => sums[BN / 8 - BATCH + j] = batch.as_chunks().0[j]);
        }
    }
    tile.fill(sums)
}
