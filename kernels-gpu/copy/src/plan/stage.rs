//! Plans a copy through shared memory.

use super::Tiles;
use super::pair::{Pair, PerAxis, Side, divided};
use super::tile::{Capacity, Cut};
use crate::RANK;
use crate::staged::{Pass, THREADS, steps};
use crate::walk::{Patch, Walk};

/// The size of a bank of shared memory.
const BANK_BYTES: usize = 4;

/// The arguments of `copy_staged`.
pub struct Staged {
    /// The source, in words.
    pub from: Tiles,
    /// The destination, in words.
    pub to: Tiles,
    /// How each of the two is walked.
    pub passes: [Pass; 2],
    /// The elements in the stage.
    pub stage_len: usize,
    /// The elements in a word.
    pub packed: usize,
}

impl Staged {
    /// The plan with the longest words that suit.
    pub fn new(pair: &Pair) -> Self {
        // Longer words would cause bank conflicts among the threads that gather them.
        let packed = match pair.element {
            1 => Self::packing(pair, 4),
            2 | 4 => Self::packing(pair, 2),
            _ => None,
        };
        packed.or_else(|| Self::packing(pair, 1)).expect("single elements are always aligned")
    }

    /// The plan with `packed` elements to a word, if no word would be misaligned or cut.
    fn packing(pair: &Pair, packed: usize) -> Option<Self> {
        let factors = |side: &Side| match packed {
            1 => Some([1; RANK]),
            _ => side.word_factors(pair.shape, packed),
        };
        let factors = [factors(&pair.from)?, factors(&pair.to)?];
        let capacity = Capacity { threads: THREADS, packed, steps: steps(pair.element * packed) };
        let Cut { tile, walks } = Cut::new(pair, &pair.from, capacity);
        let (strides, stage_len) = lay_out(pair, tile, packed);

        let pass = |side: &Side, factors: PerAxis, (patch, axis): (PerAxis, usize)| {
            let [fastest, next, ..] = side.order;
            let whole_words = (0..RANK).all(|i| (tile[i] | patch[i]).is_multiple_of(factors[i]))
                && (factors[next] == 1 || patch[fastest] == pair.shape[fastest]);
            whole_words.then(|| {
                let pass = Pass {
                    walk: Walk::new(Patch::new(divided(patch, factors), side.order), axis),
                    elements: Patch::new(patch, side.order),
                    strides: strides.map(|stride| stride as u32),
                    step: (patch[axis] * strides[axis]) as u32,
                };
                let layout = side.in_words(pair.shape, factors);
                (Tiles { layout, tile: divided(tile, factors) }, pass)
            })
        };
        let (from, read) = pass(&pair.from, factors[0], walks[0])?;
        let (to, write) = pass(&pair.to, factors[1], walks[1])?;
        Some(Self { from, to, passes: [read, write], stage_len, packed })
    }
}

/// The tile's strides in the stage, and its length there: dense in the source's order, but for padding.
///
/// Threads that write adjacent elements of the destination read along the first axis at which the two orders differ. An
/// odd stride there, in units of the axes that the orders share, avoids bank conflicts.
fn lay_out(pair: &Pair, tile: PerAxis, packed: usize) -> (PerAxis, usize) {
    let (common, differing) = pair.to.order.split_at(pair.common_axes());
    // The unit is whole banks and whole words too, since padding must not split either.
    let mut unit: usize = common.iter().map(|&axis| tile[axis]).product();
    while !(unit * pair.element).is_multiple_of(BANK_BYTES.max(packed * pair.element)) {
        unit *= 2;
    }
    let (mut strides, mut len) = ([0; RANK], 1usize);
    for axis in pair.from.order {
        if differing.first() == Some(&axis) && tile[axis] > 1 && len.is_multiple_of(unit) {
            len = ((len / unit) | 1) * unit;
        }
        strides[axis] = len;
        len *= tile[axis];
    }
    (strides, len)
}
