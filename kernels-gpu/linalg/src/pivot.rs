//! The pivot search (`iamax`).

use super::scalar::{Bits, Part, Scalar};
use bytemuck::Zeroable;
use inbounds_device::prelude::*;

/// An integer that is ordered as magnitudes are.
pub(super) type PivotKey<T> = <<T as Scalar>::Part as Part>::Bits;

/// The tag of a row that cannot be the pivot.
pub(super) const INELIGIBLE: u32 = u32::MAX;

/// The key of `value` in a row with `tag`: the lowest, if that row cannot be the pivot.
#[inline(always)]
pub(super) fn pivot_key<T: Scalar>(value: T, tag: u32) -> PivotKey<T> {
    if tag == INELIGIBLE { Zeroable::zeroed() } else { value.abs1().pivot_key() }
}

/// The largest key among `LANES` adjacent lanes, and the lowest tag that has it.
///
/// Tags are ordered as the rows' positions are, so this is LAPACK's choice: the first of the largest.
#[inline(always)]
pub(super) fn argmax<R: Bits, const LANES: usize, const ROWS: usize>(
    keys: [R; ROWS],
    tags: [u32; ROWS],
) -> (R, u32) {
    let (mut top, mut first) = (keys[0], INELIGIBLE);
    unroll!(row in 0..ROWS => top = top.max(keys[row]));
    top = if LANES == warp::SIZE { top.warp_max() } else { combine::<R, LANES>(top, R::max) };
    unroll!(row in 0..ROWS => first = first.min(if keys[row] == top { tags[row] } else { INELIGIBLE }));
    (
        top,
        if LANES == warp::SIZE { warp::min(first) } else { combine::<u32, LANES>(first, u32::min) },
    )
}

/// A butterfly reduction of `value` over `LANES` adjacent lanes.
#[inline(always)]
fn combine<R: Element, const LANES: usize>(mut value: R, better: impl Fn(R, R) -> R) -> R {
    unroll!(level in 0..LANES.ilog2() as usize => {
        value = better(value, warp::shuffle(value, warp::lane() ^ (1 << level)));
    });
    value
}
