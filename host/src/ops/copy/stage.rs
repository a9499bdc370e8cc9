//! Plans a copy through shared memory.

use super::pair::{Pair, PerAxis, Side, divided};
use super::plan::Tiles;
use super::tile::{Capacity, Cut};
use inbounds_kernels::copy::RANK;
use inbounds_kernels::copy::staged::{Pass, THREADS, stage_len, steps};
use inbounds_kernels::copy::walk::{Patch, Walk};

/// The size of a bank of shared memory, and of the words that narrower elements are packed into.
const WORD_BYTES: usize = 4;

/// The arguments of `copy_staged`.
pub(super) struct Staged {
    pub(super) from: Tiles,
    pub(super) to: Tiles,
    pub(super) passes: [Pass; 2],
    /// The elements in a word.
    pub(super) packed: usize,
}

impl Staged {
    pub(super) fn new(pair: &Pair) -> Self {
        let packed = Self::packing(pair, WORD_BYTES.div_ceil(pair.element));
        packed.or_else(|| Self::packing(pair, 1)).expect("single elements are always aligned")
    }

    /// The plan with `packed` elements to a word, if no word would be misaligned or cut.
    fn packing(pair: &Pair, packed: usize) -> Option<Self> {
        let capacity = Capacity { places: THREADS * packed, steps: steps(pair.element * packed) };
        let cut @ Cut { pair, tile } = Cut::new(pair, capacity);
        let strides = stage_strides(&cut, packed);

        let pass = |side: &Side| {
            let (patch, axis) = capacity.walk(tile, side);
            let ([fastest, next, ..], shape) = (side.order, pair.shape);
            let factors = if packed == 1 { [1; RANK] } else { side.word_factors(shape, packed)? };
            let whole_words = (0..RANK)
                .all(|axis| (tile[axis] | patch[axis]).is_multiple_of(factors[axis]))
                && (factors[next] == 1 || patch[fastest] == shape[fastest]);
            whole_words.then(|| {
                let pass = Pass {
                    walk: Walk::new(Patch::new(divided(patch, factors), side.order), axis),
                    elements: Patch::new(patch, side.order),
                    strides: strides.map(|stride| stride as u32),
                    step: (patch[axis] * strides[axis]) as u32,
                };
                (
                    Tiles { layout: side.in_words(shape, factors), tile: divided(tile, factors) },
                    pass,
                )
            })
        };
        let ((from, read), (to, write)) = (pass(&pair.from)?, pass(&pair.to)?);
        Some(Self { from, to, passes: [read, write], packed })
    }
}

/// The tile's strides in the stage: dense in the source's order, but for padding where there is room.
///
/// Threads that are neighbours in the destination step along the first axis at which the two orders
/// differ. An odd stride there, counted in what the orders share, spreads them over the banks.
fn stage_strides(&Cut { pair, tile }: &Cut, packed: usize) -> PerAxis {
    let common = pair.common_axes().min(RANK - 1);
    let shared: usize = pair.to.order[..common].iter().map(|&axis| tile[axis]).product();
    let unit =
        shared << WORD_BYTES.div_ceil(pair.element).ilog2().saturating_sub(shared.trailing_zeros());
    let lay_out = |padded: bool| {
        let (mut strides, mut len) = ([0; RANK], 1);
        for axis in pair.from.order {
            // Padding must not come between the elements of a word.
            if padded && axis == pair.to.order[common] && len % unit == 0 && len > 1 {
                len = ((len / unit) | 1) * unit;
            }
            strides[axis] = len;
            len *= tile[axis];
        }
        (strides, len)
    };
    let (strides, len) = lay_out(true);
    if len <= stage_len(pair.element, packed) { strides } else { lay_out(false).0 }
}
