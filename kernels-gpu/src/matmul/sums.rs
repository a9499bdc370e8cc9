//! Arithmetic on a thread's share of the tensor cores' sums: four in each 8 of a tile's `BN` columns.

use super::epilogue::activate;
use super::{N, Pointwise};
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
pub(super) struct Bias<T, const BN: usize>([T; 8]);

impl<T: Float<Wide = f32>, const BN: usize> Bias<T, BN> {
    #[inline(always)]
    pub(super) fn load(bias: View<T, N>, first: N) -> Self {
        let mut mine = [T::zeroed(); 8];
        unroll!(i in 0..BN / warp::SIZE => {
            let n = first + i * warp::SIZE + warp::lane();
            if bias.contains(n) {
                mine[i] = bias.get(n);
            }
        });
        Self(mine)
    }

    #[inline(always)]
    pub(super) fn add_to(self, sums: &mut [[f32; 4]]) {
        let first = hint::anchor(warp::lane() as u32) as usize % 4 * 2;
        unroll!(j in 0..BN / 8 => unroll!(odd in 0..2 => {
            let term = warp::shuffle(self.0[j / 4].widen(), j % 4 * 8 + first + odd);
            sums[j][odd] += term;
            sums[j][odd + 2] += term;
        }));
    }
}

/// Applies the [`Pointwise`] numbered `code` to each of `sums`.
#[inline(always)]
pub(super) fn activate_all<const BN: usize>(code: u32, sums: &mut [[f32; 4]]) {
    /// The groups of four that a smooth activation takes at once.
    const BATCH: usize = 4;
    if code == Pointwise::Relu as u32 {
        unroll!(j in 0..BN / 8 => activate(Pointwise::Relu as u32, &mut sums[j]));
    } else if code != Pointwise::Identity as u32 {
        // The loop stays rolled, to keep the code small: the sums file past the first place.
        for _ in 0..hint::anchor((BN / 8 / BATCH) as u32) {
            let mut batch = [0.0; 4 * BATCH];
            unroll!(j in 0..BATCH => batch.as_chunks_mut().0[j] = sums[j]);
            activate(code, &mut batch);
            unroll!(j in 0..BN / 8 - BATCH => sums[j] = sums[j + BATCH]);
            unroll!(j in 0..BATCH => sums[BN / 8 - BATCH + j] = batch.as_chunks().0[j]);
        }
    }
}
