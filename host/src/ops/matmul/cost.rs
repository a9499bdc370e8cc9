//! The planner's model of a product's time. `bench/tune.py` fits its constants, and each tile's `cost`, to a sweep.

/// The share of the memory's peak rate that a kernel reaches.
const MEMORY_SHARE: f64 = 0.736;
/// The bytes that a multiprocessor gets from the L2 cache in a cycle.
const CACHE_BYTES: f64 = 35.2;
/// The cycles that a multiprocessor takes to copy an element on its own.
const LOOSE_CYCLES: f64 = 0.239;
/// The microseconds for one of each of [`Load::extras`].
const EXTRAS: [f64; 7] = [3.04, 0.988, 2.23, 0.00874, 1.21, 2.33, 25.4];

/// What a plan asks of a GPU. Times are in microseconds, at the peak rates that its driver reports.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// The blocks of the busiest multiprocessor.
    pub blocks: f64,
    /// How many of those run at once.
    pub together: f64,
    /// The time of a block's arithmetic.
    pub work: f64,
    /// The time of a cycle for each element that a block copies on its own, for want of alignment.
    pub loose: f64,
    /// The time of a cycle for each byte that a multiprocessor reads, on average.
    pub cache: f64,
    /// The time to read the operands and write the result once.
    pub memory: f64,
    /// The operands that are copied first, and the time of those bytes. Then whether the inner axis is split, into how
    /// many parts, and the time of their bytes. Then, for a swapped product, what is stored against the grain: a
    /// multiprocessor's elements in units of 8192 if it is not split, and else the time of the result's bytes.
    pub extras: [f64; 7],
}

impl Load {
    /// The estimated microseconds on a tile of this [`cost`](super::plan::TileInfo::cost).
    pub fn time(&self, [start, alone, end, full]: [f64; 4]) -> f64 {
        let speed = full - (full - alone) / self.together.powi(2);
        let busy = self.blocks * (self.work / speed + self.loose * LOOSE_CYCLES + end);
        // The longest of these decides, but they do not hide one another wholly.
        let limits = [busy, self.cache / CACHE_BYTES, self.memory / MEMORY_SHARE];
        let body = limits.iter().map(|limit| limit.powi(4)).sum::<f64>().sqrt().sqrt();
        start + body + self.extras.iter().zip(EXTRAS).map(|(count, each)| count * each).sum::<f64>()
    }
}
