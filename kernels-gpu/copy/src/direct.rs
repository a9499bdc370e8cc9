//! A strided copy through registers, with no shared memory.

use super::walk::Walk;
use super::{Dims, Wide};
use crate::instances;
use inbounds_device::prelude::*;
use inbounds_device::{Readable, ViewBase};

/// The threads in a block.
pub const THREADS: usize = 256;

/// Each thread issues all its loads, at most `STEPS`, before its first store, so that they overlap.
#[kernel(threads = THREADS, blocks_per_sm = 4, instances = instances::direct)]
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
