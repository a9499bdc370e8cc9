//! Launches the kernels of a plan.

use super::cholesky::Block;
use super::forms::Form;
use super::plan::Outputs;
use super::toeplitz::Launch;
use super::{Method, Plan};
use crate::index::WHOLE;
use crate::{Complex, Element, Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::beamform::capon::capon;
use inbounds_kernels::beamform::delay_and_sum::{DIRECTIONS, ROWS, delay_and_sum, survey};
use inbounds_kernels::beamform::iaa::iaa_cholesky;
use inbounds_kernels::beamform::toeplitz::{SHORT, iaa_toeplitz};

/// The sample types that have beamforming kernels.
pub(crate) trait Kernels: Element {
    /// `y` is `[bins, elements, snapshots]`, and all shapes fit.
    fn launch(plan: &mut Plan, y: TensorView<'_, Self, 3>, outputs: Outputs<'_>) -> Result<()>;
}

/// Scratch memory for `count` bins.
fn first_bins<T: Element, const N: usize>(
    scratch: &mut Option<Tensor<T, N>>,
    count: usize,
) -> Result<Option<TensorViewMut<'_, T, N>>> {
    scratch.as_mut().map(|all| all.view_mut().slice(0, ..count)).transpose()
}

/// Launches the instance of a Cholesky kernel for a [`Block`].
macro_rules! launch_block {
    ($device:expr, $kernel:ident::<$real:ty>, $block:expr, $arguments:expr) => {
        match ($block, $arguments) {
            (Block::Small, all) => $device.launch($kernel::<$real, 96, 4, true>, all),
            (Block::Large, all) => $device.launch($kernel::<$real, 384, 1, true>, all),
            (Block::OffChip, all) => $device.launch($kernel::<$real, 256, 1, false>, all),
        }
    };
}

macro_rules! kernels {
    ($($real:ty),+) => {$(
        #[allow(private_interfaces, reason = "no other crate can name the trait")]
        impl Kernels for Complex<$real> {
            fn launch(plan: &mut Plan, y: TensorView<'_, Self, 3>, outputs: Outputs<'_>) -> Result<()> {
                let Outputs { mut power, mut status, mut amplitudes } = outputs;
                let (device, [bins, elements, snapshots]) = (y.device(), y.shape());
                let (gains, iterations, loading) = (plan.gains.view(), plan.iterations, plan.loading);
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
                        let Launch { by_warp, group, shared: [a, b, c, d] } =
                            form.launch(device.info(), bins, snapshots);
                        let arguments = (
                            y, gains, form.order.view(), form.roots.view(), form.origins.view(),
                            iterations, loading, group, power, amplitudes, status, a, b, c, d,
                        );
                        match (by_warp, elements > SHORT) {
                            (true, false) => device.launch(iaa_toeplitz::<$real, 32, 12, false>, arguments),
                            (false, false) => device.launch(iaa_toeplitz::<$real, 192, 2, false>, arguments),
                            (true, true) => device.launch(iaa_toeplitz::<$real, 32, 8, true>, arguments),
                            (false, true) => device.launch(iaa_toeplitz::<$real, 192, 1, true>, arguments),
                        }
                    }
                    Form::Cholesky(form) => (0..bins).step_by(form.batch).try_for_each(|first| {
                        let count = form.batch.min(bins - first);
                        let (part, block) = (first..first + count, form.block(device.info(), count));
                        let y = y.slice(0, part.clone())?;
                        let power = power.view_mut().slice(0, part.clone())?;
                        let status = status.view_mut().slice(0, part.clone())?;
                        let (table, columns) = (form.table.view(), form.columns.view());
                        let scratch = first_bins(&mut form.triangles, count)?;
                        let [powers, triangle, line] = form.shared;
                        if plan.method == Method::Capon {
                            return launch_block!(device, capon::<$real>, block, (
                                y, gains, table, columns, loading, power, status, scratch, triangle, line,
                            ));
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
        }
    )+};
}

kernels!(f32, f64);
