//! A copy through registers.

use super::walk::Walk;
use super::{Dims, Wide};
use inbounds_device::prelude::*;
use inbounds_device::{Readable, ViewBase};

/// The threads in a block.
pub const THREADS: usize = 256;

/// The most steps that a thread takes with elements of `bytes`.
pub const fn steps(bytes: usize) -> usize {
    32 / bytes.div_ceil(4)
}

/// Each thread loads its line of the tile, then stores it.
#[kernel(threads = THREADS, blocks_per_sm = 4, instances(
    <u8, 32>, <u16, 32>, <u32, 32>, <u64, 16>, <Wide, 8>,
))]
pub fn copy_direct<T: Element, const STEPS: usize>(
    from: TileView<T, Dims>,
    to: TileMut<T, Dims>,
    walk: ByValue<Walk>,
) {
    map_direct::<T, _, STEPS>(&from, &to, &walk.0, |value| value);
}

/// Writes `change` of each element of `from` to its place in `to`, which may be the same view.
#[inline(always)]
pub(crate) fn map_direct<T: Element, M: Readable, const STEPS: usize>(
    from: &ViewBase<T, Dims, M, Strided>,
    to: &ViewMut<T, Dims>,
    walk: &Walk,
    change: impl Fn(T) -> T,
) {
    let mut held = walk.line(from).get_first::<STEPS>();
    let to = walk.line(to);
    unroll!(i in 0..STEPS => held[i] = change(held[i]));
    to.set_first(held);
}
