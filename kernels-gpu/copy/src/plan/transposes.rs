//! The transposes that have a kernel of their own. Each function gives that kernel's arguments, if it suits.

use super::pair::{Pair, PerAxis, Side};
use super::{Tiles, matrix_tile};
use crate::dense::{self, Extent};
use crate::quads::{QUAD, WIDTH};
use crate::ragged::{SECTOR_BYTES, SIDE};
use crate::{RANK, narrow};
use inbounds_device::index::Layout;

/// Up to so many bytes, the general kernel's large tiles would leave much of a GPU idle.
const SMALL_BYTES: usize = 8 << 20;
/// The shortest side for `transpose_narrow`, whose tiles at an edge are slow.
const NARROW_SIDE: usize = 512;
/// The most planes of `split_planes`.
const PLANES: usize = 8;

/// The source's fastest axis, if the destination is contiguous along another.
fn crossing_axis(pair: &Pair) -> Option<usize> {
    Some(pair.from.order[0]).filter(|&axis| axis != RANK - 1 && pair.to.strides[RANK - 1] == 1)
}

/// The layout of `side` with these two axes last.
fn ending_in(pair: &Pair, side: Side, [outer, inner]: [usize; 2]) -> Layout<RANK> {
    let mut order: PerAxis = core::array::from_fn(|axis| axis);
    order.sort_by_key(|&axis| (axis == inner, axis == outer));
    side.layout(pair.shape).permute(order).expect("each axis once")
}

fn is_small(pair: &Pair) -> bool {
    pair.shape.iter().product::<usize>() * pair.element <= SMALL_BYTES
}

/// Whether each side's fastest axis is whole, aligned words of `len` elements.
fn is_in_words(pair: &Pair, len: usize) -> bool {
    [pair.from, pair.to].iter().all(|side| {
        side.word_factors(pair.shape, len).is_some_and(|factors| factors[side.order[0]] == len)
    })
}

/// For `transpose_quads`: the two layouts.
pub fn quads(pair: &Pair) -> Option<[Layout<3>; 2]> {
    let [rows, cols] = [crossing_axis(pair)?, RANK - 1];
    let suits = pair.element == size_of::<u32>()
        && is_small(pair)
        && pair.shape[..RANK - 3] == [1; RANK - 3]
        && pair.shape[rows].min(pair.shape[cols]) >= WIDTH
        && is_in_words(pair, QUAD);
    let matrices = |side: Side, last| {
        let layout = ending_in(pair, side, last);
        let [.., batch, outer, inner] = layout.shape();
        layout.reshape([batch, outer, inner]).ok()
    };
    suits.then(|| Some([matrices(pair.from, [cols, rows])?, matrices(pair.to, [rows, cols])?]))?
}

/// For `transpose_ragged`: the two layouts, and whether the destination runs along their last axis.
pub fn ragged(pair: &Pair) -> Option<([Layout<RANK>; 2], bool)> {
    let (Pair { shape, from, to, element }, [rows, cols]) =
        (*pair, [crossing_axis(pair)?, RANK - 1]);
    let bits = to.strides[..cols].iter().fold(to.offset, |bits, &stride| bits | stride as usize);
    let suits = element == size_of::<u32>()
        && (is_small(pair) || !bits.is_multiple_of(SECTOR_BYTES / element))
        && shape[rows].min(shape[cols]) > 2 * SIDE;
    suits.then(|| {
        // Adjacent tiles along either axis share sectors of the source, so the grid walks the shorter axis fastest.
        let rows_last = shape[cols] <= shape[rows];
        let last = if rows_last { [rows, cols] } else { [cols, rows] };
        ([from, to].map(|side| ending_in(pair, side, last)), rows_last)
    })
}

/// For `transpose_narrow`: its corner, its source and its destination.
pub fn narrow(pair: &Pair) -> Option<(Tiles, [Layout<RANK>; 2])> {
    let [rows, cols] = [crossing_axis(pair)?, RANK - 1];
    let suits = pair.element <= 2
        && pair.from.strides[rows] == 1
        && pair.shape[rows].min(pair.shape[cols]) >= NARROW_SIDE
        && (pair.element == 1 || !is_in_words(pair, 2));
    suits.then(|| {
        let [height, width] = narrow::tile(4 / pair.element);
        let corner = Tiles {
            layout: ending_in(pair, pair.from, [rows, cols]),
            tile: matrix_tile(height, width),
        };
        (corner, [ending_in(pair, pair.from, [cols, rows]), ending_in(pair, pair.to, [rows, cols])])
    })
}

/// The batch, rows and columns of the destination, if each matrix of the source is their contiguous transpose.
fn dense_source(pair: &Pair) -> Option<[usize; 3]> {
    let [1, 1, 1, batch, rows, cols] = pair.shape else { return None };
    (crossing_axis(pair)? == RANK - 2 && pair.from.strides[RANK - 2..] == [1, rows as isize])
        .then_some([batch, rows, cols])
}

/// For `transpose_small`: the two layouts, the tile, and the elements and rows of a matrix of the source.
pub fn small(pair: &Pair) -> Option<([Layout<1>; 2], usize, [Extent; 2])> {
    let [batch, rows, cols] = dense_source(pair)?;
    let (len, room) = (rows * cols, dense::THREADS * dense::STEPS);
    let suits = matches!(pair.element, 4 | 8)
        && len <= room / 2
        && pair.to.strides[RANK - 2] == cols as isize
        && [pair.from, pair.to].iter().all(|side| side.strides[RANK - 3] == len as isize);
    let run = |side: Side| Layout::strided([batch * len], [1], side.offset).ok();
    // Whole sectors, if that leaves the tile nearly full.
    let count = if room / len >= 8 { room / len / 8 * 8 } else { room / len };
    suits.then(|| {
        Some(([run(pair.from)?, run(pair.to)?], count * len, [len, cols].map(Extent::new)))
    })?
}

/// For `split_planes`: the source, the destination, the pixels of a tile and the length of the stage.
pub fn planes(pair: &Pair) -> Option<(Layout<2>, Layout<3>, usize, usize)> {
    let ([batch, planes, pixels], Pair { from, to, element, .. }) = (dense_source(pair)?, *pair);
    if element > 2 || planes > PLANES {
        return None;
    }
    let (sector, room) = (SECTOR_BYTES / element, dense::THREADS * dense::VECTORS * 16 / element);
    let span = (room / planes / sector - 1) * sector;
    let [.., image, plane, _] = to.strides;
    let source =
        Layout::strided([batch, planes * pixels], [from.strides[RANK - 3], 1], from.offset).ok()?;
    let target = Layout::strided([batch, planes, pixels], [image, plane, 1], to.offset).ok()?;
    (2 * pixels >= span).then_some((source, target, span, room + 16 / element))
}
