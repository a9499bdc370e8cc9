//! Step 3: threads combine their values.

use inbounds_runtime::kernel::prelude::*;

/// The sum of each row, with a warp for each.
#[kernel(threads = 8 * warp::SIZE)]
pub fn sum_short_rows(x: View<f32, (Row, Col)>, sums: TileMut<f32, Row, Tile1<8>>) {
    let mine = Row(warp::index());
    if !sums.contains(mine) {
        return;
    }
    let row = x.at(sums.origin() + mine.0);
    let mut sum: f32 =
        (warp::lane()..row.shape().0).step_by(warp::SIZE).map(|j| row.get(Col(j))).sum();
    for distance in [16, 8, 4, 2, 1] {
        sum += warp::shuffle(sum, warp::lane() ^ distance);
    }
    if warp::lane() == 0 {
        sums.set(mine, sum);
    }
}

/// The sum of each row, with a block for each.
#[kernel(threads = 8 * warp::SIZE)]
pub fn sum_long_rows(
    x: TileView<f32, (Row, Col), Tile2<1, WHOLE>>,
    sums: TileMut<f32, Row, Tile1<1>>,
    of_warps: Shared<[f32; 8]>,
) {
    let mine = x.cells().map(|cell| cell.get()).sum();
    let sum = block::reduce(mine, |a, b| a + b, of_warps);
    if thread::index() == 0 {
        sums.set(Row(0), sum);
    }
}
