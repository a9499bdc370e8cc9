//! The sum of a vector, in a fixed order: wide loads, and a reduction over the block.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Result, Tensor, TensorView};

const THREADS: usize = 256;
/// A thread loads this many runs of four at once.
const RUNS: usize = 4;
const TILE: usize = THREADS * RUNS * 4;

axes!(pub Part);

/// Each block sums every `block::count()`-th tile of `x`.
#[kernel(threads = THREADS, dependent_launch)]
pub fn sum_tiles(
    x: View<f32, Row>,
    sums: TileMut<f32, Part, Tile1<1>>,
    of_warps: Shared<[f32; THREADS / 32]>,
) {
    let (mut own, mut first) = (0.0, Row(block::index() * TILE + 4 * thread::index()));
    while x.contains(first) {
        own += x.get_runs::<4, RUNS>(first, 4 * THREADS, 0.0).as_flattened().iter().sum::<f32>();
        first = first + block::count() * TILE;
    }
    let sum = block::reduce(own, |a, b| a + b, of_warps);
    if thread::index() == 0 {
        sums.set(Part(0), sum);
    }
}

/// The sum of `x`, as a tensor of one element.
#[cfg(not(target_arch = "nvptx64"))]
pub fn sum(x: TensorView<f32, 1>) -> Result<Tensor<f32, 1>> {
    let parts = x.shape()[0].div_ceil(TILE).clamp(1, TILE);
    let mut sums = x.device().unwritten([parts])?;
    x.device().launch(sum_tiles, (x, sums.view_mut()))?;
    if parts == 1 { Ok(sums) } else { sum(sums.view()) }
}
