//! Minibatches: consecutive pieces of an endless row of shuffles of the samples.

use crate::{Clock, Sample, Unit};
use inbounds_device::prelude::*;

axes! {
    /// A sample of the whole set.
    pub Source,
}

/// Random bits that depend only on `seed` and `number`, as SplitMix64 makes them.
#[inline(always)]
pub fn random(seed: u64, number: u64) -> u64 {
    let bits = seed.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The sample at this `position` of the row. Each epoch of `count` positions has every sample once.
#[inline(always)]
pub fn sample_at(seed: u64, count: u64, position: u64) -> usize {
    let (epoch, mut sample) = (position / count, position % count);
    let (key, bits) = (random(seed, epoch), u64::BITS - (count | 15).leading_zeros());
    // Each round permutes the numbers of so many bits. Going on until one is below the count permutes those.
    loop {
        unroll!(round in 0..4 => {
            let key = random(key, round as u64);
            sample = (sample.wrapping_mul(key | 1).wrapping_add(key >> 32)) & (u64::MAX >> (u64::BITS - bits));
            sample ^= sample >> (bits / 2);
        });
        if sample < count {
            return sample as usize;
        }
    }
}

/// Copies the rows of `all` that the next step takes to `batch`, which has `len` of them.
#[kernel(threads = 256, dependent_launch, instances(<f32>, <f64>))]
pub fn gather<T: Real>(
    all: View<T, (Source, Unit)>,
    seed: u64,
    len: u64,
    clock: View<u64, Clock>,
    batch: TileMut<T, (Sample, Unit)>,
) {
    let (first, count) = (clock.get(Clock(0)) * len, all.shape().0.0 as u64);
    let mut found = (Sample(usize::MAX), Source(0));
    for cell in batch.cells() {
        let (sample, unit) = cell.index();
        if sample != found.0 {
            found = (sample, Source(sample_at(seed, count, first + sample.0 as u64)));
        }
        cell.set(all.get((found.1, unit)));
    }
}
