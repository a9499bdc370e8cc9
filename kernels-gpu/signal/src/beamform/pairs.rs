//! The steering table of the Cholesky kernels, whose columns stand for two directions each.
//!
//! Directions that mirror one another, as the two halves of a symmetric scan do, have conjugate steering vectors. A
//! product with `a = re + j im` is made from the products with `re` and with `im`, which also give the product with the
//! conjugate at no cost. A direction that has no mirror image is a pair with one side absent.

use super::triangle::{TILE, Tile};
use super::{C, Group, Pair, Place, Strip, ZERO, times_i};
use inbounds_device::loops::{below, every, thread_index};
use inbounds_device::prelude::*;

/// The pairs that lie side by side in the table: a cache line's worth.
pub const STRIP: usize = 8;
/// The pairs that a thread takes at once.
pub(super) const PAIRS: usize = 2;
/// The table is padded with zeros to a multiple of this many pairs.
pub const WARP_PAIRS: usize = PAIRS * warp::SIZE;
/// The number of an absent side's column.
pub const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Steering<'a> {
    /// The entry for channel `c` and pair `p` is at `(c / TILE, p / STRIP, c % TILE * STRIP + p % STRIP)`.
    table: View<'a, C, (Group, Strip, Place), Aligned>,
    /// The numbers of each pair's column and of its conjugate, as the low and the high word. The scan's
    /// directions come before the guards.
    columns: View<'a, u64, Pair>,
}

impl<'a> Steering<'a> {
    #[inline(always)]
    pub(super) fn new(
        table: View<'a, C, (Group, Strip, Place), Aligned>,
        columns: View<'a, u64, Pair>,
    ) -> Self {
        assert!(table.shape().2.0 == TILE * STRIP);
        Self { table, columns }
    }

    /// The number of pairs.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.columns.shape().0
    }

    /// The entries of `pair` for one group of channels.
    #[inline(always)]
    pub(super) fn entries(&self, group: usize, pair: usize) -> [C; TILE] {
        let strip = self.table.at(Group(group)).at(Strip(pair / STRIP));
        let (own, mut entries) =
            (strip.window(Place(pair % STRIP), Place(TILE * STRIP)), [ZERO; TILE]);
        unroll!(i in 0..TILE => entries[i] = own.get(Place(i * STRIP)));
        entries
    }

    /// The numbers of the two columns of `pair`, which may be past the end.
    #[inline(always)]
    pub(super) fn columns(&self, pair: usize) -> [u32; 2] {
        let both = if pair < self.len() { self.columns.get(Pair(pair)) } else { u64::MAX };
        [both as u32, (both >> 32) as u32]
    }

    /// This thread's share of the pairs, some of which may be padding.
    #[inline(always)]
    pub(super) fn share(&self) -> impl Iterator<Item = [usize; PAIRS]> {
        every(thread_index() / warp::SIZE * WARP_PAIRS, block::size() * PAIRS, self.len()).map(
            |first| {
                let own = (first + thread_index() % warp::SIZE) as u32;
                [own as usize, (own + warp::SIZE as u32) as usize]
            },
        )
    }

    /// The products of `ROWS` rows with both sides of each of `pairs`, over the first `groups` of
    /// channels. `tile(group)` holds the rows' entries.
    #[inline(always)]
    pub(super) fn project<'t, const ROWS: usize>(
        &self,
        pairs: [usize; PAIRS],
        groups: usize,
        tile: impl Fn(usize) -> Tile<'t>,
    ) -> [[[C; ROWS]; 2]; PAIRS] {
        // First these hold the products with the real parts and with the imaginary ones.
        let mut sums = [[[ZERO; ROWS]; 2]; PAIRS];
        for group in below(groups) {
            let (tile, mut entries) = (tile(group), [[ZERO; TILE]; PAIRS]);
            unroll!(i in 0..PAIRS => entries[i] = self.entries(group, pairs[i]));
            unroll!(col in 0..TILE => unroll!(row in 0..ROWS => {
                let weight = tile.get(row, col);
                unroll!(i in 0..PAIRS => {
                    let (Complex { re, im }, [real, imaginary]) = (entries[i][col], &mut sums[i]);
                    real[row] = weight.mul_real_add(re, real[row]);
                    imaginary[row] = weight.mul_real_add(im, imaginary[row]);
                });
            }));
        }
        unroll!(i in 0..PAIRS => unroll!(row in 0..ROWS => {
            let (real, imaginary) = (sums[i][0][row], times_i(sums[i][1][row]));
            (sums[i][0][row], sums[i][1][row]) = (real + imaginary, real - imaginary);
        }));
        sums
    }
}
