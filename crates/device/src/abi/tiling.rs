//! How a block finds its tile. Every thread runs this, so the host works out all that it can.

use super::divisor::Divisor;
use super::{Frame, RawView, Words};
use crate::index::{Axes, Tiling, WHOLE};
use crate::unroll;

/// How one axis is cut.
#[derive(Clone, Copy, Default)]
struct Cut {
    /// The extent of a tile, and of the last one.
    extent: usize,
    last_extent: usize,
    /// The bytes from a tile to the next, wrapping.
    jump: usize,
    tiles: Divisor,
}

/// The words that follow a tiled view's own.
pub(super) const fn words<A: Axes>() -> usize {
    5 * A::RANK
}

/// Encodes the `tiling` of `view`. Unless it is empty, it must have under 2^31 tiles.
pub fn encode_tiling<A: Axes<Array = [usize; N]>, const N: usize>(
    view: &RawView<A>,
    tiling: &Tiling<N>,
    words: &mut Words,
) {
    for axis in 0..N {
        let (extent, count) = (tiling.tile_shape()[axis], tiling.counts()[axis].clamp(1, 1 << 31));
        let tiles = Divisor::new(count as u32);
        words.push(extent);
        words.push(view.shape[axis] - (count - 1) * extent);
        words.push(extent.wrapping_mul(view.strides[axis]));
        words.push(tiles.value as usize | (tiles.reciprocal as usize) << 32);
        words.push(tiles.shift as usize);
    }
}

/// Decodes the tiling of `view`, narrows the view to tile `number`, and returns that tile's first index.
///
/// `extents` are the tile's, if the signature fixes them. Tiles are numbered as [`Tiling`] does.
#[inline(always)]
pub(super) fn take_tile<A: Axes>(
    frame: &mut Frame,
    view: &mut RawView<A>,
    extents: Option<&[usize]>,
    number: usize,
) -> A::Array {
    let mut cuts = [Cut::default(); 6];
    unroll!(axis in 0..A::RANK => {
        let (extent, last_extent, jump) = (frame.word(), frame.word(), frame.word());
        let (both, shift) = (frame.word(), frame.word() as u32);
        let tiles = Divisor { value: both as u32, reciprocal: (both >> 32) as u32, shift };
        cuts[axis] = Cut { extent, last_extent, jump, tiles };
    });

    let (mut rest, mut origin) = (number as u32, A::Array::default());
    unroll!(from_last in 0..A::RANK => {
        let axis = A::RANK - 1 - from_last;
        let Cut { mut extent, mut last_extent, jump, tiles } = cuts[axis];
        match extents.map(|extents| extents[axis]) {
            Some(WHOLE) => return,
            // True already; said again so that the compiler sees a constant.
            Some(fixed) => (extent, last_extent) = (fixed, last_extent.min(fixed)),
            None => {}
        }
        let position;
        (rest, position) = if axis == 0 { (0, rest) } else { tiles.divide(rest) };
        origin.as_mut()[axis] = position as usize * extent;
        view.shape.as_mut()[axis] = if position + 1 == tiles.value { last_extent } else { extent };
        view.address = view.address.wrapping_add((position as usize).wrapping_mul(jump) as u64);
    });
    origin
}
