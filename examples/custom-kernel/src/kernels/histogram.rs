//! Step 4: blocks share one output.

use inbounds_runtime::kernel::prelude::*;

axes!(pub Level);

const LEVELS: usize = 256;

/// Adds to `counts[v]` the number of pixels of value `v`.
#[kernel(threads = 256)]
pub fn histogram(
    image: TileView<u8, (Row, Col), Tile2<64, 256>>,
    counts: AtomicView<u32, Level>,
    local: Shared<[u32; LEVELS]>,
) {
    for level in block::share(LEVELS) {
        local.at(level).set(0);
    }
    block::sync();
    for pixel in image.cells() {
        local.at(pixel.get().into()).fetch_add(1);
    }
    block::sync();
    for level in block::share(LEVELS) {
        counts.fetch_add(Level(level), local.at(level).get());
    }
}
