//! Which tiles each pair of blocks takes from a `TileQueue`.

use super::divisor::Divisor;
use bytemuck::{Pod, Zeroable};

/// Tiles go down a band of this many pairs before they go across, so that the tiles in work at one time
/// form a square and share their operands in the cache.
const BAND: u32 = 8;

/// An order for the double tiles of a stack of matrices. Pair `p` takes numbers `p`, `p + pairs` and so on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Schedule {
    pub(crate) count: u32,
    pub(crate) pairs: u32,
    across: u32,
    full_bands: u32,
    per_matrix: Divisor,
    per_band: Divisor,
    /// The height of a band that is not full.
    last_band: Divisor,
}

impl Schedule {
    /// For `pairs` pairs of blocks, and these counts of double tiles, whose product is below 2^31.
    pub fn new([matrices, down, across]: [usize; 3], pairs: usize) -> Self {
        let divisor = |value: usize| Divisor::new(value.clamp(1, 1 << 31) as u32);
        Self {
            count: (matrices * down * across) as u32,
            pairs: pairs as u32,
            across: across as u32,
            full_bands: down as u32 / BAND,
            per_matrix: divisor(down * across),
            per_band: divisor(BAND as usize * across),
            last_band: divisor(down % BAND as usize),
        }
    }

    /// The matrix, row and column of the double tile of this `number`, which is below the count.
    #[inline(always)]
    pub(crate) fn place(&self, number: u32) -> [u32; 3] {
        let (matrix, number) = self.per_matrix.divide(number);
        let (band, number) = self.per_band.divide(number);
        let (col, row) = match band < self.full_bands {
            true => (number / BAND, number % BAND),
            false => self.last_band.divide(number),
        };
        // Each band starts where the last one ended.
        [matrix, band * BAND + row, if band % 2 == 1 { self.across - 1 - col } else { col }]
    }
}

#[cfg(test)]
mod tests {
    use super::Schedule;
    use std::collections::BTreeSet;

    #[test]
    fn each_tile_is_taken_once() {
        for counts in [[1, 1, 1], [3, 7, 5], [2, 8, 3], [1, 9, 1], [2, 27, 4], [1, 32, 32]] {
            let schedule = Schedule::new(counts, 1);
            let places: BTreeSet<_> = (0..schedule.count).map(|n| schedule.place(n)).collect();
            assert_eq!(places.len(), counts.iter().product());
            assert!(places.iter().all(|place| (0..3).all(|i| (place[i] as usize) < counts[i])));
        }
    }
}
