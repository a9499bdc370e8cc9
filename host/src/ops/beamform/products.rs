//! The tables and launches of IAA by matrix products, which many bins of one snapshot take on any geometry.

use super::Plan;
use super::steering::Steering;
use super::vector::Vector;
use crate::ops::Matmul;
use crate::{Complex, Device, Result, Tensor, TensorViewMut};
use inbounds_kernels::signal::beamform::pairs::ABSENT;
use inbounds_kernels::signal::beamform::products::{divide, entries, place_of, sweep};
use inbounds_kernels::signal::instances;
use ndarray::{Array1, Array2, Array3};
use std::ops::Range;

type C = Complex<f64>;

/// The largest table of products.
const TABLE_BYTES: usize = 32 << 20;
/// The bins that are computed together keep their workspace below this.
const WORKSPACE_BYTES: usize = 192 << 20;
/// With fewer multiplications in one product, the one launch of the Cholesky form is faster than this one's two dozen.
pub(super) const LEAST_WORK: usize = 1 << 26;
/// A denominator is a sum over the inverse, whose entries reach one over the loading. A smaller one costs it too many digits.
pub(super) const LEAST_LOADING: f64 = 1e-8;

pub(super) struct Products {
    /// `[2, pairs, entries]`: the two parts of `a_i conj(a_j)`, for each pair's first column `a`.
    table: Tensor<f64, 3>,
    /// `[channels, 2 pairs]`: `conj(a)` and `a`.
    filters: Tensor<C, 2>,
    columns: Tensor<u64, 1>,
    least_work: usize,
}

/// A run's part of the workspace for the normalised samples, their factors and their statuses.
pub(super) struct Normalised<'a> {
    pub(super) samples: TensorViewMut<'a, C, 2>,
    pub(super) unscales: TensorViewMut<'a, f64, 1>,
    pub(super) statuses: TensorViewMut<'a, u8, 1>,
}

impl Products {
    /// `None` if the array or the scan is too large for this form.
    pub(super) fn new(
        steering: Steering<'_>,
        columns: &[Vector],
        pairs: &[[u32; 2]],
        least_work: usize,
        device: &Device,
    ) -> Result<Option<Self>> {
        let channels = steering.positions.len();
        let tiles = instances::sweep!(=> (channels <= CHANNELS).then_some(TILE));
        let Some(tile) = tiles.into_iter().flatten().next() else { return Ok(None) };
        // Even extents start each row on 16 bytes.
        let (count, padded) = (entries(channels, tile), pairs.len().next_multiple_of(2));
        if 2 * padded * count * size_of::<f64>() > TABLE_BYTES {
            return Ok(None);
        }
        let firsts = Vec::from_iter(pairs.iter().map(|&[first, _]| columns[first as usize]));
        let (a, places) = (
            steering.table(&firsts),
            Vec::from_iter((0..count).map(|entry| place_of(entry, channels, tile))),
        );
        let a = |channel: usize, pair: usize| a.get([channel, pair]).copied().unwrap_or_default();
        let product = |(part, pair, entry): (usize, usize, usize)| {
            let value = places.get(entry).map_or(C::ZERO, |&[i, j]| a(i, pair) * a(j, pair).conj());
            if part == 0 { value.re } else { value.im }
        };
        let filter = |(channel, column): (usize, usize)| match a(channel, column / 2) {
            entry if column % 2 == 0 => entry.conj(),
            entry => entry,
        };
        let packed =
            |pair| super::cholesky::packed(pairs.get(pair).copied().unwrap_or([ABSENT; 2]));
        Ok(Some(Self {
            table: device
                .upload(&Array3::from_shape_fn([2, padded, count.next_multiple_of(2)], product))?,
            filters: device.upload(&Array2::from_shape_fn([channels, 2 * padded], filter))?,
            columns: device.upload(&Array1::from_shape_fn(padded, packed))?,
            least_work,
        }))
    }

    /// Whether so many `bins` are worth it.
    pub(super) fn suits(&self, bins: usize) -> bool {
        bins.saturating_mul(self.table.layout().len()) >= self.least_work
    }

    /// Queues the maps. `normalise` prepares the samples of some bins.
    pub(super) fn run(
        &self,
        plan: &Plan,
        normalise: impl Fn(Range<usize>, Normalised<'_>) -> Result<()>,
        mut power: TensorViewMut<'_, f64, 2>,
        mut statuses: TensorViewMut<'_, u8, 1>,
    ) -> Result<()> {
        let (device, [bins], [_, pairs, entries], [channels, _]) =
            (power.device(), statuses.shape(), self.table.shape(), self.filters.shape());
        let bytes = [2 * channels, 2 * channels, 1, 4 * pairs, 2 * pairs, 2 * entries]
            .map(|len| len * size_of::<f64>());
        let batch = bins
            .div_ceil(bins.div_ceil(WORKSPACE_BYTES / bytes.iter().sum::<usize>()).max(1))
            .max(1);
        (0..bins).step_by(batch).try_for_each(|first| {
            let (part, count) = (first..bins.min(first + batch), batch.min(bins - first));
            let (mut power, mut statuses) = (
                power.view_mut().slice(0, part.clone())?,
                statuses.view_mut().slice(0, part.clone())?,
            );
            device.with_workspace(bytes.map(|bytes| count * bytes), |[a, b, c, d, e, f]| {
                let (mut samples, mut solutions) =
                    (a.shaped([count, channels])?, b.shaped([count, channels])?);
                let (mut unscales, mut numerators) =
                    (c.shaped([count])?, d.shaped::<C, 2>([count, 2 * pairs])?);
                let (mut weights, mut matrices) =
                    (e.shaped([2, count, pairs])?, f.shaped([2, count, entries])?);
                let ready = Normalised {
                    samples: samples.view_mut(),
                    unscales: unscales.view_mut(),
                    statuses: statuses.view_mut(),
                };
                normalise(part, ready)?;

                // Pass 0 is delay-and-sum.
                for pass in 0..=plan.iterations {
                    if pass > 0 {
                        Matmul::batched(weights.view(), &self.table)
                            .run_into(matrices.view_mut())?;
                        let by_bin = matrices.view_mut().permute([1, 0, 2])?;
                        invert(
                            channels,
                            (
                                samples.view(),
                                plan.loading,
                                by_bin,
                                solutions.view_mut(),
                                statuses.view_mut(),
                            ),
                        )?;
                        Matmul::batched(matrices.view(), self.table.view().permute([0, 2, 1])?)
                            .run_into(weights.view_mut())?;
                    }
                    let solved = if pass > 0 { solutions.view() } else { samples.view() };
                    Matmul::new(solved, &self.filters).run_into(numerators.view_mut())?;
                    device.launch(
                        divide,
                        (
                            numerators.view(),
                            self.columns.view(),
                            unscales.view(),
                            pass == 0,
                            weights.view_mut().permute([1, 0, 2])?,
                            statuses.view_mut(),
                            (pass == plan.iterations).then(|| power.view_mut()),
                        ),
                    )?;
                }
                Ok(())
            })
        })
    }
}

type SweepArguments<'a> = (
    crate::TensorView<'a, C, 2>,
    f64,
    TensorViewMut<'a, f64, 3>,
    TensorViewMut<'a, C, 2>,
    TensorViewMut<'a, u8, 1>,
);

fn invert(channels: usize, arguments: SweepArguments<'_>) -> Result<()> {
    let device = arguments.0.device();
    instances::sweep!(=> if channels <= CHANNELS {
        return device.launch(sweep::<THREADS, BLOCKS, TILE, CHANNELS>, arguments);
    });
    unreachable!("the plan has found an instance")
}
