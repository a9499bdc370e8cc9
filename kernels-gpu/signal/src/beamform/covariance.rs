//! Builds a covariance's lower triangle as a weighted sum of outer products (like `herk`).

use super::pairs::STRIP;
use super::triangle::{TILE, Triangle, locate, tiles};
use super::{C, ZERO};
use inbounds_device::loops::{anchor, below, every, thread_index};
use inbounds_device::prelude::*;

/// Sets `triangle` to the sum of `p v v^H + q conj(v v^H)` over `terms` vectors `v`, and ends with a
/// barrier. `weights(k)` is `[p, q]` for vector `k`, and `entries(group, k)` a tile's worth of it.
///
/// A thread accumulates a tile in registers. Adjacent lanes share a tile and interleave its terms (split-K within a
/// warp), so their reads are coalesced.
#[inline(always)]
pub(super) fn sum_outer_products<const ON_CHIP: bool>(
    triangle: Triangle<ON_CHIP>,
    terms: usize,
    weights: impl Fn(usize) -> [f64; 2],
    entries: impl Fn(usize, usize) -> [C; TILE],
) {
    let (tiles, terms) = (tiles(triangle.side()), anchor(terms));
    // More lanes than a strip's share a tile if threads would be idle, and fewer if there are few terms.
    let available =
        (block::size() as u32 / tiles.max(1) as u32).clamp(STRIP as u32, warp::SIZE as u32);
    let log_sharing = available.min((terms / 4).clamp(1, warp::SIZE) as u32).ilog2();
    let (sharing, turn) = (1 << log_sharing, thread_index() & ((1 << log_sharing) - 1));

    for first in
        every(thread_index() / warp::SIZE * warp::SIZE, block::size(), tiles << log_sharing)
    {
        // 1. Find the tile. Lanes past the last repeat it, so that they join in the shuffles.
        let number = (first + thread_index() % warp::SIZE) >> log_sharing;
        let (row, col) = locate(number.min(tiles - 1));

        // 2. Mainloop over this lane's terms.
        let mut sums = [[ZERO; TILE]; TILE];
        for term in every(turn, sharing, terms) {
            let (down, across, [p, q]) = (entries(row, term), entries(col, term), weights(term));
            unroll!(i in 0..TILE => {
                let (even, odd) = (down[i] * (p + q), down[i] * (p - q));
                unroll!(j in 0..TILE => {
                    let (Complex { re, im }, sum) = (across[j], &mut sums[i][j]);
                    sum.re = Real::mul_add(even.im, im, Real::mul_add(even.re, re, sum.re));
                    sum.im = Real::mul_add(-odd.re, im, Real::mul_add(odd.im, re, sum.im));
                });
            });
        }

        // 3. Butterfly reduction over the lanes that share the tile, and the store.
        for partner in below(log_sharing as usize).map(|bit| thread_index() ^ (1 << bit)) {
            unroll!(i in 0..TILE => unroll!(j in 0..TILE => {
                sums[i][j] += warp::shuffle(sums[i][j], partner);
            }));
        }
        if turn == 0 && number < tiles {
            let tile = triangle.tile(row, col);
            unroll!(i in 0..TILE => unroll!(j in 0..TILE => tile.set(i, j, sums[i][j])));
        }
    }
    block::sync();
}
