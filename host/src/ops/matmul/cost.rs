//! The planner's model of a product's time. `bench/tune.py` fits its constants, and each tile's `cost`, to a sweep.

/// The share of the memory's peak rate that a kernel reaches.
const MEMORY_SHARE: f64 = 0.736;
/// The bytes that a multiprocessor gets from the L2 cache in a cycle.
const CACHE_BYTES: f64 = 35.2;
/// The cycles that a multiprocessor takes to copy an element on its own.
const LOOSE_CYCLES: f64 = 0.239;
/// The microseconds for one unit of each of [`Load::extras`].
const EXTRAS: [f64; extra::COUNT] = [3.04, 0.988, 2.23, 0.00874, 1.21, 2.33, 25.4];

/// The indices into [`Load::extras`]. `bench/tune.py` prints `EXTRAS` in this order.
pub(super) mod extra {
    /// The operands that are copied before the product.
    pub(crate) const COPIES: usize = 0;
    /// The time to read and write the bytes of those copies.
    pub(crate) const COPY_TIME: usize = 1;
    /// 1 with split-K, for its second launch.
    pub(crate) const SPLIT_K_LAUNCH: usize = 2;
    /// With split-K, the number of splits.
    pub(crate) const SPLITS: usize = 3;
    /// With split-K, the time to move the partial sums once.
    pub(crate) const PARTIAL_SUMS_TIME: usize = 4;
    /// For a swapped product without split-K, the elements that an SM stores transposed, in units of 8192.
    pub(crate) const TRANSPOSED_STORES: usize = 5;
    /// For a swapped product with split-K, the time of the result's bytes, which the second launch stores transposed.
    pub(crate) const TRANSPOSED_RESULT_TIME: usize = 6;
    /// The length of the array.
    pub(crate) const COUNT: usize = 7;
}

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
    /// The work beside the mainloop: copies of operands, split-K and transposed stores. The module `extra` names
    /// each entry.
    pub extras: [f64; extra::COUNT],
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
