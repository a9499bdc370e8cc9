//! Layer normalisation of `bf16` rows: Welford's mean and variance, reduced as a struct.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Result, Tensor, TensorView};

const THREADS: usize = 128;
/// A thread loads this many runs of eight at once, `STEP` apart.
const RUNS: usize = 4;
const STEP: usize = 8 * THREADS;
/// What a block holds of its row at a time.
const CHUNK: usize = RUNS * STEP;

/// Of some numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
#[repr(C)]
pub struct Moments {
    count: f32,
    mean: f32,
    /// The sum of the squared distances from the mean.
    spread: f32,
}

impl Moments {
    /// Of `count` numbers, whose distances from `origin` have this `sum`, and this sum of `squares`.
    fn about(origin: f32, count: f32, sum: f32, squares: f32) -> Self {
        let shift = sum * fast::recip(count.max(1.0));
        Self { count, mean: origin + shift, spread: squares - sum * shift }
    }

    fn merge(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let shift = gap * other.count * fast::recip(count.max(1.0));
        Self {
            count,
            mean: self.mean + shift,
            spread: (gap * shift).mul_add(self.count, self.spread + other.spread),
        }
    }
}

/// Each block normalises one row.
#[kernel(threads = THREADS, blocks_per_sm = 5)]
pub fn normalise_row(
    x: View<bf16, (Row, Col)>,
    weight: View<bf16, Col>,
    bias: View<bf16, Col>,
    epsilon: f32,
    out: TileMut<bf16, (Row, Col), Tile2<1, WHOLE>>,
    of_warps: Shared<[Moments; THREADS / 32]>,
) {
    let (x, out, Col(cols)) = (x.at(out.origin().0), out.at(Row(0)), weight.shape());
    let load = |line: View<bf16, Col>, first, fill| line.get_runs::<8, RUNS>(first, STEP, fill);

    // 1. Sum distances from a value of the row. That loses no digits, and as padding it adds nothing.
    let (mut first, mut own) = (Col(8 * thread::index()), Moments::default());
    let mut runs = loop {
        let mut runs = load(x, first, bf16::ZERO);
        let (origin, left) = (runs[0][0], cols.saturating_sub(first.0).min(CHUNK + 1) as u32);
        let count: u32 = (0..RUNS).map(|i| left.saturating_sub((i * STEP) as u32).min(8)).sum();
        if count < 8 * RUNS as u32 {
            runs = load(x, first, origin);
        }
        let (mut sum, mut squares) = (0.0, 0.0);
        unroll!(i in 0..RUNS => unroll!(j in 0..8 => {
            let distance = runs[i][j].widen() - origin.widen();
            (sum, squares) = (sum + distance, distance.mul_add(distance, squares));
        }));
        own = own.merge(Moments::about(origin.widen(), count as f32, sum, squares));
        if left <= CHUNK as u32 {
            break runs;
        }
        first = first + CHUNK;
    };
    let Moments { count, mean, spread } = block::reduce(own, Moments::merge, of_warps);
    let scale = fast::rsqrt(spread.max(0.0) * fast::recip(count) + epsilon);

    // 2. Write the last chunk from registers, and read any earlier ones again.
    loop {
        let (weight, bias) = (load(weight, first, bf16::ZERO), load(bias, first, bf16::ZERO));
        unroll!(i in 0..RUNS => unroll!(j in 0..8 => {
            let normal = (runs[i][j].widen() - mean) * scale;
            runs[i][j] = bf16::round_from(normal.mul_add(weight[i][j].widen(), bias[i][j].widen()));
        }));
        out.set_runs(first, STEP, runs);
        if first.0 < CHUNK {
            break;
        }
        first = first - CHUNK;
        runs = load(x, first, bf16::ZERO);
    }
}

/// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, with the mean and variance of each row.
#[cfg(not(target_arch = "nvptx64"))]
pub fn layer_norm(
    x: TensorView<bf16, 2>,
    weight: TensorView<bf16, 1>,
    bias: TensorView<bf16, 1>,
    epsilon: f32,
) -> Result<Tensor<bf16, 2>> {
    let mut out = x.device().unwritten(x.shape())?;
    x.device().launch(normalise_row, (x, weight, bias, epsilon, out.view_mut()))?;
    Ok(out)
}
