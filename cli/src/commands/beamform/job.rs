//! One map: planned, run and checked.

use super::args::BeamformArgs;
use super::frame::AxisOrder;
use crate::output::warn;
use crate::session::Session;
use anyhow::{Result, bail};
use inbounds::Complex;
use inbounds::ops::BeamformElement;
use inbounds::ops::beamform::{Beamform, DEFAULT_ITERATIONS, Geometry, Method, Scan, Taper};
use inbounds_io::{Array, DType, Order, Scalar};
use inbounds_maps::title;
use inbounds_reference::beamform as reference;
use ndarray::{Array1, ArrayView2, ArrayView3, ArrayViewMut};

pub(super) struct Job<'a> {
    pub(super) args: &'a BeamformArgs,
    /// The example runs a second method beside that of `args`.
    pub(super) method: Method,
    pub(super) geometry: &'a Geometry,
    pub(super) scan: &'a Scan,
    pub(super) gains: Option<&'a [Complex<f64>]>,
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

    fn taper(&self) -> Taper {
        if self.method == Method::DelayAndSum { self.args.taper } else { Taper::None }
    }

    fn iterations(&self) -> usize {
        self.args.iterations.map_or(DEFAULT_ITERATIONS, usize::from)
    }

    fn loading(&self) -> f64 {
        self.args.loading.unwrap_or(self.method.default_loading())
    }

    fn compute<T: BeamformElement + Scalar>(
        &self,
        session: &Session<'_>,
        y: ArrayView3<'_, T>,
    ) -> Result<Beams> {
        let (device, (_, bins, snapshots)) = (&session.device, y.dim());
        let settings = Beamform::new(self.method, self.geometry, self.scan)
            .iterations(self.iterations())
            .loading(self.loading())
            .taper(self.taper())
            .conjugate(self.args.conjugate);
        let mut plan =
            self.gains.map_or(settings, |gains| settings.calibration(gains)).plan(device)?;
        let detail = match (self.method, self.iterations(), plan.is_fast_form()) {
            (Method::Iaa, count, true) => format!(", {count} iterations, fast form"),
            (Method::Iaa, count @ 1.., false) => format!(", {count} iterations, Cholesky form"),
            _ => String::new(),
        };
        session.report("method", format_args!("{}{detail}", title(self.method)))?;
        plan.warnings(snapshots).iter().for_each(warn);

        let (flat, deep) = ([bins, self.scan.len()], [bins, self.scan.len(), snapshots]);
        let wanted = self.args.amplitudes.is_some() && self.method == self.args.method;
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
            self.check(session, y, ArrayView2::from_shape(flat, power.elements())?)?;
        }
        Ok(Beams { power, status: status.download()?, amplitudes })
    }

    fn check<T: Scalar>(
        &self,
        session: &Session<'_>,
        y: ArrayView3<'_, T>,
        power: ArrayView2<'_, f64>,
    ) -> Result<()> {
        let mut y = y.mapv(|sample| sample.value().complex());
        for (mut channel, &gain) in y.outer_iter_mut().zip(self.gains.unwrap_or_default()) {
            channel *= gain;
        }
        let method = match self.method {
            Method::Iaa => reference::Method::Iaa(self.iterations(), self.loading()),
            Method::DelayAndSum => {
                reference::Method::DelayAndSum(self.taper().weights(self.geometry)?)
            }
            Method::Capon => reference::Method::Capon(self.loading()),
            other => bail!("--check has no reference for {other}"),
        };
        let sign = if self.args.conjugate { -1.0 } else { 1.0 };
        let directions = reference::directions(self.scan.angles(), self.scan.elevations()) * sign;
        session.check(
            "",
            &reference::beamform(&y, self.geometry.positions(), &directions, &method).power,
            &power,
        )
    }
}
