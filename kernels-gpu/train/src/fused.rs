//! The narrow layers at the end of a network, forwards and backwards in one launch.
//!
//! A block keeps their parameters in shared memory, and there takes a tile of samples through all of them and back. Each layer's
//! deltas replace its values. Only the gradients leave, as one partial sum for each block.

use crate::activation::{apply, chain};
use crate::loss::{replace_by_deltas, tick};
use crate::product::{Lines, Square, multiply};
use crate::{Clock, Parameter, Part, Sample, Target, Unit, instances};
use inbounds_device::loops::{below, every, share};
use inbounds_device::prelude::*;

pub use crate::product::SIDE;

/// The most stages: the input, and each layer.
pub const MAX_STAGES: usize = 16;
/// The lanes that find one sample's loss.
const LANES: usize = 4;
const FOUR: u32 = SIDE as u32;

axes! {
    /// The input, and then each layer.
    pub Depth,
}

/// A layer, or the input. Places count elements of shared memory, which starts with the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Stage {
    /// Its units. Those up to the next multiple of [`SIDE`] are kept at zero.
    pub width: u32,
    /// From row to row, of its values and of its weights.
    pub pitch: u32,
    /// Where its values lie, with a row for each sample.
    pub values: u32,
    /// Where the argument of its slope lies, which may be the same place.
    pub kept: u32,
    /// Where its weights lie, with a row for each input.
    pub weights: u32,
    /// Where its bias lies.
    pub bias: u32,
    /// The number of its activation.
    pub activation: u32,
    /// Its runs of [`SIDE`] units.
    pub runs: u32,
}

/// Adds up the gradients and the losses of all samples, with a part for each block, which takes `rows` samples at a time.
///
/// The `input` is the features. Or else it is a wide layer's sums, whose `deltas` and whose bias's gradient are found too.
#[kernel(threads = THREADS, blocks_per_sm = 1, dependent_launch, instances = instances::fused)]
pub fn fused<T: Real, const THREADS: usize>(
    input: View<T, (Sample, Unit), Aligned>,
    targets: View<T, (Sample, Target)>,
    parameters: View<T, Parameter>,
    all_stages: View<Stage, Depth>,
    rows: u32,
    loss_kind: u32,
    weight: T,
    deltas: Option<ScatterView<T, (Sample, Unit), Aligned>>,
    gradients: TileMut<T, (Part, Parameter), Tile2<1, WHOLE>, Aligned>,
    losses: TileMut<T, Part, Tile1<1>>,
    clock: ScatterView<u64, Clock>,
    stages: Shared<[Stage; MAX_STAGES]>,
    of_warps: Shared<[T; 16]>,
    shared: SharedSlice<T>,
) {
    // 1. Bring the stages and the parameters on chip.
    const RUNS: usize = 4;
    let (last, Parameter(len)) = (all_stages.shape().0 - 1, parameters.shape());
    if thread::index() <= last {
        stages.at(thread::index()).set(all_stages.get(Depth(thread::index())));
    }
    let mut tile = Tile { shared, rows, gradients: gradients.at(Part(0)), is_first: true };
    for first in every(thread::index() * SIDE, THREADS * SIDE * RUNS, len) {
        let runs = parameters.get_runs::<SIDE, RUNS>(Parameter(first), THREADS * SIDE, T::ZERO);
        unroll!(i in 0..RUNS => if first + i * THREADS * SIDE < len {
            tile.set((first + i * THREADS * SIDE) as u32, runs[i]);
        });
    }
    tick(clock);
    block::sync();

    let (stage, mut loss) = (|depth: usize| stages.at(depth).get(), T::ZERO);
    for first in
        (block::index() * rows as usize..input.shape().0.0).step_by(block::count() * rows as usize)
    {
        // 2. Go forwards.
        let extents = (Sample(rows as usize), input.shape().1);
        tile.load(stage(0), input.window((Sample(first), Unit(0)), extents));
        block::sync();
        for depth in below(last) {
            tile.forward(stage(depth), stage(depth + 1));
            block::sync();
        }

        // 3. Find the loss, and the last deltas.
        let own_targets =
            targets.window((Sample(first), Target(0)), (extents.0, targets.shape().1));
        loss += tile.start_back(stage(last), (loss_kind, weight), own_targets);
        block::sync();

        // 4. Go back. A layer's gradient needs the values before it, so it comes before their deltas.
        for depth in below(last).map(|done| last - done) {
            tile.add_weight_gradient(stage(depth - 1), stage(depth));
            tile.add_bias_gradient(stage(depth));
            block::sync();
            if depth > 1 || deltas.is_some() {
                tile.backward(stage(depth - 1), stage(depth));
                block::sync();
            }
        }
        if let Some(deltas) = deltas {
            tile.add_bias_gradient(stage(0));
            tile.store(stage(0), deltas.window((Sample(first), Unit(0)), extents));
            block::sync();
        }
        tile.is_first = false;
    }
    let loss = block::reduce(loss, |a, b| a + b, of_warps);
    if thread::index() == 0 {
        losses.set(Part(0), loss);
    }
}

/// A block's current samples. Rows past the last sample have deltas of zero.
struct Tile<'a, T> {
    shared: SharedSlice<'a, T>,
    rows: u32,
    gradients: ViewMut<'a, T, Parameter, Aligned>,
    /// Whether `gradients` holds nothing yet.
    is_first: bool,
}

/// This thread's share of the places in a grid of `rows` by `cols`.
#[inline(always)]
fn jobs(rows: u32, cols: u32) -> impl Iterator<Item = (u32, u32)> {
    share((rows * cols) as usize)
        .map(move |job| (job as u32 / cols.max(1), job as u32 % cols.max(1)))
}

impl<T: Real> Tile<'_, T> {
    #[inline(always)]
    fn get(&self, place: u32) -> [T; SIDE] {
        self.shared.runs::<SIDE>(place as usize, 0, 1).first(1).at(0).get_vector(0)
    }

    #[inline(always)]
    fn set(&self, place: u32, run: [T; SIDE]) {
        self.shared.runs::<SIDE>(place as usize, 0, 1).first(1).at(0).set_vector(0, run);
    }

    /// Activates the `sums` of `stage` from `row` and `col` on, and keeps what the way back needs.
    #[inline(always)]
    fn keep(&self, stage: Stage, row: u32, col: u32, sums: [T; SIDE]) {
        let (offset, mut values) = (row * stage.pitch + col, apply(stage.activation, sums));
        if stage.kept != stage.values {
            self.set(stage.kept + offset, sums);
        }
        unroll!(j in 0..SIDE => if col + j as u32 >= stage.width { values[j] = T::ZERO });
        self.set(stage.values + offset, values);
    }

    #[inline(always)]
    fn load(&self, stage: Stage, input: View<T, (Sample, Unit), Aligned>) {
        for (row, run) in jobs(self.rows, stage.runs) {
            let at = (Sample(row as usize), Unit((run * FOUR) as usize));
            self.keep(
                stage,
                row,
                run * FOUR,
                if input.contains(at) { input.get_vector(at) } else { [T::ZERO; SIDE] },
            );
        }
    }

    #[inline(always)]
    fn store(&self, stage: Stage, deltas: ScatterView<T, (Sample, Unit), Aligned>) {
        for (row, run) in jobs(deltas.shape().0.0 as u32, stage.runs) {
            let at = (Sample(row as usize), Unit((run * FOUR) as usize));
            deltas.set_vector(at, self.get(stage.values + row * stage.pitch + run * FOUR));
        }
    }

    #[inline(always)]
    fn forward(&self, from: Stage, to: Stage) {
        for (row, col) in
            jobs(hint::anchor(self.rows) / FOUR, to.runs).map(|(i, j)| (i * FOUR, j * FOUR))
        {
            let samples = Lines { start: from.values + row * from.pitch, pitch: from.pitch };
            let weights = Lines { start: to.weights + col, pitch: to.pitch };
            let sums = multiply::<T, true, false>(
                self.shared,
                [samples, weights],
                from.runs * FOUR,
                [self.get(to.bias + col); SIDE],
            );
            unroll!(i in 0..SIDE => self.keep(to, row + i as u32, col, sums[i]));
        }
    }

    /// Returns this thread's share of the loss.
    #[inline(always)]
    fn start_back(&self, last: Stage, terms: (u32, T), targets: View<T, (Sample, Target)>) -> T {
        let (group, width, mut loss) = (warp::Group::<LANES>, last.width as usize, T::ZERO);
        for row in every(thread::index() / LANES, block::size() / LANES, self.rows as usize) {
            let at = |unit: usize| {
                self.shared.at((last.values + row as u32 * last.pitch + unit as u32) as usize)
            };
            if Sample(row) < targets.shape().0 {
                loss += replace_by_deltas::<T, LANES>(
                    terms,
                    width,
                    targets.at(Sample(row)),
                    |unit| at(unit).get(),
                    |unit, delta| at(unit).set(delta),
                );
            } else {
                every(group.lane(), LANES, width).for_each(|unit| at(unit).set(T::ZERO));
            }
        }
        loss
    }

    /// What the earlier tiles have left of the gradient from `place` on.
    #[inline(always)]
    fn so_far(&self, place: u32) -> [T; SIDE] {
        if self.is_first {
            [T::ZERO; SIDE]
        } else {
            self.gradients.get_vector(Parameter(place as usize))
        }
    }

    #[inline(always)]
    fn add_weight_gradient(&self, from: Stage, to: Stage) {
        for (input, col) in jobs(from.runs, to.runs).map(|(i, j)| (i * FOUR, j * FOUR)) {
            let inputs = Lines { start: from.values + input, pitch: from.pitch };
            let deltas = Lines { start: to.values + col, pitch: to.pitch };
            let place = |i: usize| to.weights + (input + i as u32) * to.pitch + col;
            let mut sums: Square<T> = [[T::ZERO; SIDE]; SIDE];
            unroll!(i in 0..SIDE => sums[i] = self.so_far(place(i)));
            sums = multiply::<T, false, false>(
                self.shared,
                [inputs, deltas],
                hint::anchor(self.rows),
                sums,
            );
            unroll!(i in 0..SIDE => self.gradients.set_vector(Parameter(place(i) as usize), sums[i]));
        }
    }

    /// The last threads take it, as they have the least share of the weights.
    #[inline(always)]
    fn add_bias_gradient(&self, stage: Stage) {
        for col in every(block::size() - 1 - thread::index(), block::size(), stage.runs as usize)
            .map(|run| run as u32 * FOUR)
        {
            let (rows, mut sums) = (self.rows as usize, self.so_far(stage.bias + col));
            let deltas = self
                .shared
                .runs::<SIDE>((stage.values + col) as usize, stage.pitch as usize, rows)
                .first(rows);
            for row in 0..self.rows / FOUR {
                unroll!(i in 0..SIDE => {
                    let run = deltas.at((row * FOUR) as usize + i).get_vector::<SIDE>(0);
                    unroll!(j in 0..SIDE => sums[j] += run[j]);
                });
            }
            self.gradients.set_vector(Parameter((stage.bias + col) as usize), sums);
        }
    }

    /// Replaces the values of `from` by its deltas. A thread's units lie a quarter of the width apart, so that neighbouring
    /// threads read neighbouring rows of the weights, in different banks.
    #[inline(always)]
    fn backward(&self, from: Stage, to: Stage) {
        for (row, unit) in jobs(self.rows / FOUR, from.runs).map(|(i, j)| (i * FOUR, j)) {
            let deltas = Lines { start: to.values + row * to.pitch, pitch: to.pitch };
            let weights =
                Lines { start: to.weights + unit * to.pitch, pitch: from.runs * to.pitch };
            let sums = multiply::<T, true, true>(
                self.shared,
                [deltas, weights],
                to.runs * FOUR,
                [[T::ZERO; SIDE]; SIDE],
            );
            unroll!(i in 0..SIDE => {
                let own = |start: u32| {
                    let first = start + (row + i as u32) * from.pitch + unit;
                    self.shared.runs::<1>(first as usize, from.runs as usize, SIDE).first(SIDE)
                };
                let (places, mut kept) = (own(from.kept), [T::ZERO; SIDE]);
                unroll!(j in 0..SIDE => kept[j] = places.at(j).at(0).get());
                let (places, deltas) = (own(from.values), chain(from.activation, kept, sums[i]));
                unroll!(j in 0..SIDE => places.at(j).at(0).set(deltas[j]));
            });
        }
    }
}
