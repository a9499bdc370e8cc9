//! Step 2: a tile and its halo in shared memory.

use inbounds_runtime::kernel::prelude::*;

const SIDE: usize = 32;
const WITH_HALO: usize = SIDE + 2;

/// The five-point Laplacian of `x`, which is taken as zero past its edges.
#[kernel(threads = 256)]
pub fn laplacian(
    x: View<f32, (Row, Col)>,
    y: TileMut<f32, (Row, Col), Tile2<SIDE, SIDE>>,
    near: Shared<[[f32; WITH_HALO]; WITH_HALO]>,
) {
    let (top, left) = y.origin();
    for place in block::share(WITH_HALO * WITH_HALO) {
        let (i, j) = (place / WITH_HALO, place % WITH_HALO);
        near.at(i).at(j).set(x.try_get((top + i - 1, left + j - 1)).unwrap_or(0.0));
    }
    block::sync();

    let at = |i, j| near.at(i).at(j).get();
    for cell in y.cells() {
        let (Row(i), Col(j)) = cell.index_in_tile();
        let around = at(i, j + 1) + at(i + 2, j + 1) + at(i + 1, j) + at(i + 1, j + 2);
        cell.set(around - 4.0 * at(i + 1, j + 1));
    }
}
