//! The loss of a sample, and the last layer's deltas.

use crate::activation::{SIGMOID, smooth};
use crate::{Clock, Sample, Target, Unit};
use inbounds_device::loops::every;
use inbounds_device::prelude::*;

/// The cross-entropy of a sigmoid of the one output.
pub const BINARY: u32 = 0;
/// That of a softmax.
pub const SOFTMAX: u32 = 1;
/// The squared error.
pub const SQUARED: u32 = 2;

const THREADS: usize = 128;

/// Replaces a sample's `outputs` sums by their deltas, and returns this lane's share of its loss, both times `weight`.
///
/// A group of `LANES` makes the call. With several outputs, a lone target is a class number.
#[inline(always)]
pub(crate) fn replace_by_deltas<T: Real, const LANES: usize>(
    (kind, weight): (u32, T),
    outputs: usize,
    targets: View<T, Target>,
    get: impl Fn(usize) -> T,
    set: impl Fn(usize, T),
) -> T {
    let group = warp::Group::<LANES>;
    let (own, mut loss) = (|| every(group.lane(), LANES, outputs), T::ZERO);
    if kind != SOFTMAX {
        for unit in own() {
            let (sum, target) = (get(unit), targets.get(Target(unit)));
            let (term, delta) = match kind {
                BINARY => (
                    sum.positive_part() - target * sum + (-sum.abs()).exp().ln_1p(),
                    smooth(SIGMOID, sum) - target,
                ),
                _ => ((sum - target) * (sum - target), (sum - target) + (sum - target)),
            };
            loss += term;
            set(unit, delta * weight);
        }
        return loss * weight;
    }
    let class = (targets.shape().0 == 1).then(|| targets.get(Target(0)));
    let target = |unit: usize| match class {
        Some(class) if class == T::from_f64(f64::from(unit as u32)) => T::ONE,
        Some(_) => T::ZERO,
        None => targets.get(Target(unit)),
    };
    let top = group.reduce(own().fold(T::NEG_INFINITY, |top, unit| top.max(get(unit))), Real::max);
    let sums = own().fold((T::ZERO, T::ZERO), |(total, mass), unit| {
        (total + (get(unit) - top).exp(), mass + target(unit))
    });
    let (total, mass) = group.reduce(sums, |a, b| (a.0 + b.0, a.1 + b.1));
    let (logarithm, share) = (total.ln(), mass / total);
    for unit in own() {
        let (sum, target) = (get(unit) - top, target(unit));
        loss += target * (logarithm - sum);
        set(unit, (sum.exp() * share - target) * weight);
    }
    loss * weight
}

/// Counts a step. Only the kernel that finds the loss calls it, and that one reads the clock nowhere else.
#[inline(always)]
pub(crate) fn tick(clock: ScatterView<u64, Clock>) {
    if block::index() == 0 && thread::index() == 0 {
        clock.set(Clock(0), clock.get(Clock(0)) + 1);
    }
}

/// For a last layer that is wide: replaces its `sums` by its deltas, with a warp for each sample.
#[kernel(threads = THREADS, dependent_launch, instances(<f32>, <f64>))]
pub fn wide_loss<T: Real>(
    kind: u32,
    weight: T,
    targets: View<T, (Sample, Target)>,
    sums: TileMut<T, (Sample, Unit), Tile2<{ THREADS / warp::SIZE }, WHOLE>>,
    losses: TileMut<T, Sample, Tile1<{ THREADS / warp::SIZE }>>,
    clock: ScatterView<u64, Clock>,
) {
    tick(clock);
    let sample = Sample(warp::index());
    if losses.contains(sample) {
        let (own, targets) = (sums.at(sample), targets.at(losses.origin() + sample.0));
        let share = replace_by_deltas::<T, { warp::SIZE }>(
            (kind, weight),
            own.shape().0,
            targets,
            |unit| own.get(Unit(unit)),
            |unit, delta| own.set(Unit(unit), delta),
        );
        let loss = warp::reduce(share, |a, b| a + b);
        if warp::lane() == 0 {
            losses.set(sample, loss);
        }
    }
}
