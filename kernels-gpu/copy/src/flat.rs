//! The vectorised copy of a contiguous range.

use super::Wide;
use inbounds_device::prelude::*;

const THREADS: usize = 128;

/// One 16-byte vector for each thread. More would widen the range of addresses in flight, which slows DRAM.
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
