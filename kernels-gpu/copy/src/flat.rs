//! The straight vector copy.

use super::Wide;
use inbounds_device::prelude::*;

const THREADS: usize = 128;

/// One vector for each thread. More would widen the span of memory in use at once, which slows DRAM.
#[kernel(threads = THREADS)]
pub fn copy_flat(
    from: TileView<Wide, Col, Tile1<THREADS>>,
    to: TileMut<Wide, Col, Tile1<THREADS>>,
) {
    let index = Col(thread::index());
    if to.contains(index) {
        to.set(index, from.get(index));
    }
}
