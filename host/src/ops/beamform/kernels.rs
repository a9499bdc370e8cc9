//! Launches the kernels of a plan.

use super::forms::Form;
use super::plan::Outputs;
use super::products::Normalised;
use super::smoothing::Smoothing;
use super::toeplitz::Launch;
use super::{Method, Plan};
use crate::index::WHOLE;
use crate::{Complex, Element, Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::signal::beamform::capon::capon;
use inbounds_kernels::signal::beamform::delay_and_sum::{DIRECTIONS, ROWS, delay_and_sum, survey};
use inbounds_kernels::signal::beamform::iaa::iaa_cholesky;
use inbounds_kernels::signal::beamform::products::normalise;
use inbounds_kernels::signal::beamform::smoothing::subarrays;
use inbounds_kernels::signal::beamform::toeplitz::{SHORT, iaa_toeplitz};
use inbounds_kernels::signal::instances;

/// The sample types that have beamforming kernels.
pub(crate) trait Kernels: Element {
    /// `y` is `[bins, elements, snapshots]`, and all shapes fit.
    fn launch(plan: &mut Plan, y: TensorView<'_, Self, 3>, outputs: Outputs<'_>) -> Result<()>;

    /// `out` is `[bins, members, looks]`.
    fn subarrays(
        smoothing: &Smoothing,
        y: TensorView<'_, Self, 3>,
        out: TensorViewMut<'_, Complex<f64>, 3>,
    ) -> Result<()>;
}

/// Scratch memory for `count` bins.
fn first_bins<T: Element, const N: usize>(
    scratch: &mut Option<Tensor<T, N>>,
    count: usize,
) -> Result<Option<TensorViewMut<'_, T, N>>> {
    scratch.as_mut().map(|all| all.view_mut().slice(0, ..count)).transpose()
}

/// Launches the instance of a Cholesky kernel that [`Cholesky::block`](super::cholesky::Cholesky::block) asks for.
macro_rules! launch_block {
    ($device:expr, $kernel:ident::<$real:ty>, $block:expr, $arguments:expr) => {{
        let arguments = $arguments;
        instances::cholesky!(T: $real => if $block == (ON_CHIP, SMALL) {
            return $device.launch($kernel::<T, THREADS, BLOCKS, ON_CHIP>, arguments);
        });
        unreachable!("each kind of block has its instance")
    }};
}

macro_rules! kernels {
    ($($real:ty),+) => {$(
        #[allow(private_interfaces, reason = "no other crate can name the trait")]
        impl Kernels for Complex<$real> {
            fn launch(plan: &mut Plan, y: TensorView<'_, Self, 3>, outputs: Outputs<'_>) -> Result<()> {
                let Outputs { mut power, mut status, mut amplitudes } = outputs;
                let (device, [bins, elements, snapshots]) = (y.device(), y.shape());
                let (gains, iterations, loading) = (plan.gains.view(), plan.iterations, plan.loading);
                if let Form::Cholesky(_, Some(form)) = &plan.form && snapshots == 1 && amplitudes.is_none() && form.suits(bins) {
                    let prepare = |part, Normalised { samples, unscales, statuses }: Normalised<'_>| {
                        device.launch(normalise::<$real>, (y.slice(0, part)?, gains, samples, unscales, statuses))
                    };
                    return form.run(plan, prepare, power, status);
                }
                match &mut plan.form {
                    Form::DelayAndSum(filters) => {
                        device.launch(survey::<$real>, (y, gains, status.view_mut()))?;
                        let tile = (ROWS / snapshots).max(1);
                        let power = power.tiles([tile, DIRECTIONS]);
                        let amplitudes = amplitudes.map(|all| all.tiles([tile, DIRECTIONS, WHOLE]));
                        let arguments =
                            (y, gains, filters.view(), status.view(), power, amplitudes, elements);
                        device.launch(delay_and_sum::<$real>, arguments)
                    }
                    Form::Toeplitz(form) => {
                        let Launch { threads, group, shared: [a, b, c, d] } =
                            form.launch(device.info(), bins, snapshots);
                        let arguments = (
                            y, gains, form.order.view(), form.roots.view(), form.origins.view(),
                            iterations, loading, group, power, amplitudes, status, a, b, c, d,
                        );
                        instances::toeplitz!(T: $real => if (threads, elements > SHORT) == (THREADS, LONG) {
                            return device.launch(iaa_toeplitz::<T, THREADS, BLOCKS, LONG>, arguments);
                        });
                        unreachable!("each kind of block has its instance")
                    }
                    Form::Cholesky(form, _) => (0..bins).step_by(form.batch).try_for_each(|first| {
                        let count = form.batch.min(bins - first);
                        let (part, block) = (first..first + count, form.block(device.info(), count));
                        let y = y.slice(0, part.clone())?;
                        let power = power.view_mut().slice(0, part.clone())?;
                        let status = status.view_mut().slice(0, part.clone())?;
                        let (table, columns) = (form.table.view(), form.columns.view());
                        let scratch = first_bins(&mut form.triangles, count)?;
                        let [powers, triangle, line] = form.shared;
                        if plan.method == Method::Capon {
                            launch_block!(device, capon::<$real>, block, (
                                y, gains, table, columns, loading, power, status, scratch, triangle, line,
                            ))
                        }
                        let amplitudes = amplitudes.as_mut().map(|all| all.view_mut().slice(0, part));
                        launch_block!(device, iaa_cholesky::<$real>, block, (
                            y, gains, table, columns, iterations, loading,
                            power, amplitudes.transpose()?, status,
                            first_bins(&mut form.powers, count)?, scratch, powers, triangle, line, line,
                        ))
                    }),
                }
            }

            fn subarrays(smoothing: &Smoothing, y: TensorView<'_, Self, 3>, out: TensorViewMut<'_, Complex<f64>, 3>) -> Result<()> {
                let Smoothing { gains, order, members } = smoothing;
                y.device().launch(subarrays::<$real>, (y, gains.view(), order.view(), *members, out))
            }
        }
    )+};
}

kernels!(f32, f64);
