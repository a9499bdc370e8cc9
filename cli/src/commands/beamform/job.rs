//! One map: planned, run and checked.

use super::args::BeamformArgs;
use super::frame::AxisOrder;
use crate::commands::beams::Beamformer;
use crate::output::warn;
use crate::session::Session;
use anyhow::Result;
use inbounds::Complex;
use inbounds::ops::BeamformElement;
use inbounds::ops::beamform::Method;
use inbounds_io::{Array, DType, Order, Scalar};
use inbounds_maps::title;
use ndarray::{Array1, ArrayView2, ArrayView3, ArrayViewMut};

pub(super) struct Job<'a> {
    pub(super) args: &'a BeamformArgs,
    /// The example runs a second method beside that of `args`.
    pub(super) beamformer: Beamformer<'a>,
}

/// A job's results, with the directions along one axis.
pub(super) struct Beams {
    pub(super) power: Array,
    pub(super) status: Array1<u8>,
    pub(super) amplitudes: Option<Array>,
}

impl Job<'_> {
    pub(super) fn run(
        &self,
        session: &Session<'_>,
        samples: &Array,
        axes: &AxisOrder,
    ) -> Result<Beams> {
        match samples.dtype() {
            DType::Complex64 => self.compute::<Complex<f32>>(session, axes.arrange(samples)?),
            _ => self.compute::<Complex<f64>>(session, axes.arrange(samples)?),
        }
    }

    fn compute<T: BeamformElement + Scalar>(
        &self,
        session: &Session<'_>,
        y: ArrayView3<'_, T>,
    ) -> Result<Beams> {
        let (device, (_, bins, snapshots)) = (&session.device, y.dim());
        let mut plan = self.beamformer.settings().plan(device)?;
        let detail =
            match (self.beamformer.method, self.beamformer.iterations(), plan.is_fast_form()) {
                (Method::Iaa, count, true) => format!(", {count} iterations, fast form"),
                (Method::Iaa, count @ 1.., false) => format!(", {count} iterations, general form"),
                _ => String::new(),
            };
        session.report("method", format_args!("{}{detail}", title(self.beamformer.method)))?;
        plan.warnings(snapshots).iter().for_each(warn);

        let (flat, deep) =
            ([bins, self.beamformer.scan.len()], [bins, self.beamformer.scan.len(), snapshots]);
        let wanted = self.args.amplitudes.is_some() && self.beamformer.method == self.args.method;
        let mut power = Array::zeros(DType::Float64, &flat, Order::C)?;
        let mut amplitudes =
            wanted.then(|| Array::zeros(DType::Complex128, &deep, Order::C)).transpose()?;
        let (on_y, mut on_power, mut status) =
            (device.upload(&y)?, device.unwritten(flat)?, device.unwritten([bins])?);
        let mut on_amplitudes = wanted.then(|| device.unwritten(deep)).transpose()?;
        session.run(|| match &mut on_amplitudes {
            Some(waves) => plan.run_with_amplitudes_into(&on_y, &mut on_power, &mut status, waves),
            None => plan.run_into(&on_y, &mut on_power, &mut status),
        })?;
        on_power
            .view()
            .download_into(&mut ArrayViewMut::from_shape(flat, power.elements_mut())?)?;
        if let (Some(on_device), Some(array)) = (&on_amplitudes, &mut amplitudes) {
            on_device
                .view()
                .download_into(&mut ArrayViewMut::from_shape(deep, array.elements_mut())?)?;
        }
        if session.checks() {
            let expected = self.beamformer.expected(y.mapv(|sample| sample.value().complex()))?;
            session.check(
                "",
                &expected,
                &ArrayView2::<f64>::from_shape(flat, power.elements())?,
            )?;
        }
        Ok(Beams { power, status: status.download()?, amplitudes })
    }
}
