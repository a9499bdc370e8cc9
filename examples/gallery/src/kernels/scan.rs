//! An inclusive prefix sum in one pass, by Merrill and Garland's decoupled look-back: blocks wait for one another.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Blocks, Result, Tensor, TensorView};

const THREADS: usize = 128;
/// A thread holds this many runs of four.
const RUNS: usize = 24;
const TILE: usize = THREADS * RUNS * 4;

/// A tile's status is 0, or one of these with the bits of a sum: its own, or that of all tiles up to it. Flag and sum
/// share a word, so relaxed atomics are enough.
const OWN: u64 = 1 << 32;
const PREFIX: u64 = 2 << 32;

axes!(pub Tile, pub One);

/// The sum of the tiles before `tile`, whose own sum is `own`. A warp looks at 32 at a time, back to the nearest prefix.
fn look_back(status: AtomicView<u64, Tile>, tile: Tile, own: f32) -> f32 {
    let publish = |flag: u64, sum: f32| {
        if warp::lane() == 0 {
            status.store(tile, flag | u64::from(sum.to_bits()));
        }
    };
    publish(OWN, own);
    let (mut before, mut other, mut prefixes) = (0.0, tile - 1 - warp::lane(), 0);
    while prefixes == 0 {
        let word = if status.contains(other) {
            status.atomic(other).wait_until(Relaxed, |word| word != 0)
        } else {
            PREFIX
        };
        prefixes = warp::ballot(word >= PREFIX);
        let counts = warp::lane() as u32 <= prefixes.trailing_zeros();
        before +=
            warp::reduce(if counts { f32::from_bits(word as u32) } else { 0.0 }, |a, b| a + b);
        other = other - warp::SIZE;
    }
    publish(PREFIX, before + own);
    before
}

/// Each block scans one tile. `tickets` and `status` start at zero.
#[kernel(threads = THREADS, blocks_per_sm = 4)]
pub fn scan_tiles(
    _: Grid,
    x: View<f32, Row>,
    out: ScatterView<f32, Row>,
    tickets: AtomicView<u64, One>,
    status: AtomicView<u64, Tile>,
    ticket: Shared<u64>,
    of_warps: Shared<[f32; THREADS / 32]>,
    before_tile: Shared<f32>,
) {
    // 1. Take the next tile. All earlier ones are then with blocks that have started.
    let tile = block::broadcast(|| tickets.fetch_add(One(0), 1), ticket) as usize;
    let first = Row(tile * TILE + 4 * (warp::index() * warp::SIZE * RUNS + warp::lane()));
    let mut runs = x.get_runs::<4, RUNS>(first, 4 * warp::SIZE, 0.0);

    // 2. Scan each run, then the warp's runs, then the block's warps.
    let mut of_warp = 0.0;
    unroll!(i in 0..RUNS => {
        unroll!(j in 0..3 => runs[i][j + 1] += runs[i][j]);
        let lanes = warp::scan(runs[i][3], |a, b| a + b);
        let before = of_warp + lanes.exclusive.unwrap_or(0.0);
        runs[i] = runs[i].map(|sum| before + sum);
        of_warp += lanes.total;
    });
    let warps = block::scan(if warp::lane() == 31 { of_warp } else { 0.0 }, |a, b| a + b, of_warps);

    // 3. Add the earlier tiles.
    if warp::index() == 0 {
        let before = look_back(status, Tile(tile), warps.total);
        if warp::lane() == 0 {
            before_tile.set(before);
        }
    }
    block::sync();
    let before = before_tile.get() + warps.exclusive.unwrap_or(0.0);
    unroll!(i in 0..RUNS => runs[i] = runs[i].map(|sum| before + sum));
    out.set_runs(first, 4 * warp::SIZE, runs);
}

/// The sum of `x` up to and with each element. The order of the additions, and so their rounding, can vary between runs.
#[cfg(not(target_arch = "nvptx64"))]
pub fn scan(x: TensorView<f32, 1>) -> Result<Tensor<f32, 1>> {
    let (device, tiles) = (x.device(), x.shape()[0].div_ceil(TILE));
    let (mut out, mut zeros) = (device.unwritten(x.shape())?, device.zeros([1 + tiles])?);
    let (tickets, status) = zeros.view_mut().split_at(0, 1)?;
    device.launch(scan_tiles, (Blocks::exactly(tiles), x, out.view_mut(), tickets, status))?;
    Ok(out)
}
