//! The end of a step: adds up the partial gradients, and moves the parameters.

use crate::{Clock, Parameter, Part, Sample};
use inbounds_device::prelude::*;

/// Those of a block.
pub const THREADS: usize = 256;
/// The parts whose loads a thread has in flight.
pub const BATCH: usize = 16;

/// Moves each parameter by `-rate` times its gradient, or with `moments` as Adam does.
///
/// A tile has `THREADS >> log_groups` parameters, and the parts are shared among so many groups of threads. The first block also
/// adds up any `losses`, into the step's place in the ring `history`.
#[kernel(threads = THREADS, dependent_launch, instances(<f32>, <f64>))]
pub fn update<T: Real>(
    gradients: View<T, (Part, Parameter)>,
    log_groups: u32,
    rate: T,
    clock: View<u64, Clock>,
    parameters: TileMut<T, Parameter>,
    moments: Option<ScatterView<T, (Row, Parameter)>>,
    losses: Option<View<T, Sample>>,
    history: ScatterView<T, Col>,
    of_groups: Shared<[T; THREADS]>,
    of_warps: Shared<[T; THREADS / warp::SIZE]>,
) {
    // 1. Each group adds up its share of the parts.
    let (steps, across) = (clock.get(Clock(0)), THREADS >> log_groups);
    let (group, own) = (
        thread::index() >> (THREADS.ilog2() - log_groups),
        Parameter(thread::index() & (across - 1)),
    );
    let (at, mut sum) = (parameters.origin() + own.0, T::ZERO);
    let old = parameters.try_get(own);
    if old.is_some() {
        for first in (group * BATCH..gradients.shape().0.0).step_by(BATCH << log_groups) {
            let parts = gradients.line::<Part>((Part(first), at), 0).get_first::<BATCH>();
            unroll!(i in 0..BATCH => sum += parts[i]);
        }
    }
    of_groups.at(thread::index()).set(sum);
    block::sync();

    // 2. The first adds theirs, and takes the step.
    if let Some(old) = old.filter(|_| group == 0) {
        let gradient = (1..1 << log_groups)
            .fold(sum, |sum, group| sum + of_groups.at(group * across + own.0).get());
        let direction = moments.map_or(gradient, |moments| adam(moments, at, gradient, steps));
        parameters.set(own, direction.mul_add(-rate, old));
    }

    // 3. Record the loss.
    if let Some(losses) = losses.filter(|_| block::index() == 0) {
        let share = block::share(losses.shape().0)
            .fold(T::ZERO, |sum, part| sum + losses.get(Sample(part)));
        let loss = block::reduce(share, |a, b| a + b, of_warps);
        if thread::index() == 0 {
            history.set(Col((steps as usize - 1) & (history.shape().0 - 1)), loss);
        }
    }
}

/// Updates a parameter's two moments in step number `steps`, and gives its direction.
#[inline(always)]
fn adam<T: Real>(
    moments: ScatterView<T, (Row, Parameter)>,
    at: Parameter,
    gradient: T,
    steps: u64,
) -> T {
    /// For each moment, the weight of the newest value, and the logarithm of the rest.
    const DECAYS: [[f64; 2]; 2] =
        [[0.1, -0.105_360_515_657_826_3], [0.001, -0.001_000_500_333_583_533_5]];
    let unbiased = |which: usize, value: T| {
        let ([weight, logarithm], old) = (DECAYS[which], moments.get((Row(which), at)));
        let mean = (value - old).mul_add(T::from_f64(weight), old);
        moments.set((Row(which), at), mean);
        mean / -T::from_f64(steps as f64 * logarithm).exp_m1()
    };
    unbiased(0, gradient) / (unbiased(1, gradient * gradient).sqrt() + T::from_f64(1e-8))
}
