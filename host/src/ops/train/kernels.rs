//! The launches of the training kernels, for each element type.

use crate::{Element, Result, TensorView, TensorViewMut};
use inbounds_kernels::train::fused::{SIDE, Stage, fused};
use inbounds_kernels::train::update::{BATCH, THREADS, update};
use inbounds_kernels::train::{activation::activate, batch::gather, instances, loss::wide_loss};

/// What finding the loss takes, and where it goes.
pub(crate) struct Scoring<'a, T: Element> {
    pub(super) kind: u32,
    /// That of one term in the mean.
    pub(super) weight: T,
    pub(super) targets: TensorView<'a, T, 2>,
    pub(super) losses: TensorViewMut<'a, T, 1>,
    pub(super) clock: TensorViewMut<'a, u64, 1>,
}

pub(crate) struct Fusion {
    pub(super) stages: crate::Tensor<Stage, 1>,
    pub(super) rows: usize,
    pub(super) shared_len: usize,
    /// The most runs of units in a stage.
    pub(super) runs: usize,
}

pub(crate) struct Update<'a, T: Element> {
    pub(super) gradients: TensorView<'a, T, 2>,
    pub(super) rate: T,
    pub(super) clock: TensorView<'a, u64, 1>,
    pub(super) moments: Option<TensorViewMut<'a, T, 2>>,
    pub(super) losses: Option<TensorView<'a, T, 1>>,
    pub(super) history: TensorViewMut<'a, T, 1>,
}

/// Each method launches the kernel of its name.
pub(crate) trait Kernels: Element {
    fn gather(
        all: TensorView<'_, Self, 2>,
        seed: u64,
        clock: TensorView<'_, u64, 1>,
        batch: TensorViewMut<'_, Self, 2>,
    ) -> Result<()>;

    fn activate(
        code: u32,
        goes_back: bool,
        kept: TensorView<'_, Self, 2>,
        out: TensorViewMut<'_, Self, 2>,
    ) -> Result<()>;

    fn wide_loss(scoring: Scoring<'_, Self>, sums: TensorViewMut<'_, Self, 2>) -> Result<()>;

    fn fused(
        fusion: &Fusion,
        scoring: Scoring<'_, Self>,
        input: TensorView<'_, Self, 2>,
        parameters: TensorView<'_, Self, 1>,
        deltas: Option<TensorViewMut<'_, Self, 2>>,
        gradients: TensorViewMut<'_, Self, 2>,
    ) -> Result<()>;

    fn update(terms: Update<'_, Self>, parameters: TensorViewMut<'_, Self, 1>) -> Result<()>;
}

macro_rules! kernels {
    ($($type:ty),+) => {$(
        impl Kernels for $type {
            fn gather(
                all: TensorView<'_, Self, 2>,
                seed: u64,
                clock: TensorView<'_, u64, 1>,
                batch: TensorViewMut<'_, Self, 2>,
            ) -> Result<()> {
                all.device().launch(gather::<$type>, (all, seed, batch.shape()[0] as u64, clock, batch))
            }

            fn activate(
                code: u32,
                goes_back: bool,
                kept: TensorView<'_, Self, 2>,
                out: TensorViewMut<'_, Self, 2>,
            ) -> Result<()> {
                kept.device().launch(activate::<$type>, (code, goes_back, kept, out))
            }

            fn wide_loss(scoring: Scoring<'_, Self>, sums: TensorViewMut<'_, Self, 2>) -> Result<()> {
                let Scoring { kind, weight, targets, losses, clock } = scoring;
                targets.device().launch(wide_loss::<$type>, (kind, weight, targets, sums, losses, clock))
            }

            fn fused(
                &Fusion { ref stages, rows, shared_len, runs }: &Fusion,
                Scoring { kind, weight, targets, losses, clock }: Scoring<'_, Self>,
                input: TensorView<'_, Self, 2>,
                parameters: TensorView<'_, Self, 1>,
                deltas: Option<TensorViewMut<'_, Self, 2>>,
                gradients: TensorViewMut<'_, Self, 2>,
            ) -> Result<()> {
                let [few, many] = instances::fused!(T: $type => THREADS);
                let threads = if runs * runs.max(rows / SIDE) <= few { few } else { many };
                let arguments = (
                    input, targets, parameters, stages.view(), rows as u32, kind, weight,
                    deltas, gradients, losses, clock, shared_len,
                );
                instances::fused!(T: $type => if THREADS == threads {
                    return input.device().launch(fused::<T, THREADS>, arguments);
                });
                unreachable!("the threads are an instance's")
            }

            fn update(terms: Update<'_, Self>, parameters: TensorViewMut<'_, Self, 1>) -> Result<()> {
                let Update { gradients, rate, clock, moments, losses, history } = terms;
                let log_groups = gradients.shape()[0].div_ceil(BATCH).next_power_of_two().ilog2().min(3);
                let tiles = parameters.tiles([THREADS >> log_groups]);
                let arguments = (gradients, log_groups, rate, clock, tiles, moments, losses, history);
                gradients.device().launch(update::<$type>, arguments)
            }
        }
    )+};
}

kernels!(f32, f64);
