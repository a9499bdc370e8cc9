//! A beamformer that is ready to run.

use super::condition::condition;
use super::forms::Form;
use super::smoothing::Smoothing;
use super::vector::{norm, times};
use super::{
    Beamform, Method, Status, Warning, ambiguity, bad_setting, coverage, grating, guards,
    past_limit,
};
use crate::ops::BeamformElement;
use crate::ops::check::check_fits;
use crate::{Complex, Device, Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use std::fmt;

/// IAA's map is in doubt past this condition number.
const WORST_CONDITION: f64 = 1e4;

/// An array shorter than this many wavelengths is more likely a slip of the unit than meant.
const LEAST_APERTURE: f64 = 0.2;
/// The kernels count them in 32 bits.
const MAX_SNAPSHOTS: usize = 1 << 30;

/// The tables and scratch memory of a [`Beamform`], on one device.
///
/// It runs on samples `[elements, bins, snapshots]`, in any layout and with any number of bins and up to 2^30
/// snapshots. For a matrix of single snapshots, call `insert_axis(2)` on its view.
pub struct Plan {
    pub(super) method: Method,
    pub(super) iterations: u32,
    pub(super) loading: f64,
    pub(super) gains: Tensor<Complex<f64>, 1>,
    pub(super) form: Form,
    pub(super) smoothing: Option<Smoothing>,
    directions: usize,
    warnings: Vec<Warning>,
}

/// The result of [`Plan::run`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Map {
    /// Linear power, `[bins, directions]`. A wave of amplitude `s` from a scanned direction reads
    /// `|s|^2` there.
    pub power: Tensor<f64, 2>,
    /// The code of each bin's [`Status`].
    pub status: Tensor<u8, 1>,
}

impl Map {
    /// Waits for the map, and downloads the status of each bin.
    pub fn statuses(&self) -> Result<Vec<Status>> {
        let decode = |code| match Status::from_code(code) {
            Some(status) => Ok(status),
            None => bad_setting(format!("{code} is not the code of a status")),
        };
        self.status.download()?.into_iter().map(decode).collect()
    }
}

pub(crate) struct Outputs<'a> {
    pub(super) power: TensorViewMut<'a, f64, 2>,
    pub(super) status: TensorViewMut<'a, u8, 1>,
    pub(super) amplitudes: Option<TensorViewMut<'a, Complex<f64>, 3>>,
}

impl Plan {
    pub(super) fn new(settings: &Beamform<'_>, device: &Device) -> Result<Self> {
        if let Some(members) = settings.smoothing {
            let (smoothing, geometry) = Smoothing::new(settings, members, device)?;
            let subarray =
                Beamform { geometry: &geometry, calibration: None, smoothing: None, ..*settings };
            return Ok(Self { smoothing: Some(smoothing), ..Self::new(&subarray, device)? });
        }
        let Beamform { method, geometry, scan, iterations, loading, .. } = *settings;
        let (mut columns, mut warnings) = (scan.directions(), Vec::new());
        let aperture = geometry.baselines().map(norm).fold(0.0, f64::max);
        if aperture < LEAST_APERTURE && geometry.positions().len() > 1 {
            warnings.push(Warning::SmallAperture { wavelengths: aperture });
        }
        if let Some(at) = grating::find(geometry, &columns) {
            let [angle, elevation] = scan.degrees(at);
            warnings.push(Warning::GratingLobes { angle, elevation });
        }
        warnings.extend(ambiguity::find(geometry, scan));
        if method == Method::Iaa && iterations > 0 {
            if settings.guards
                && let Some(guards) = guards::guards(
                    geometry,
                    &columns,
                    scan.angles().len().min(scan.elevations().len()) > 1,
                )?
            {
                columns.extend(guards);
            } else if geometry.as_line().is_none() {
                let gap = coverage::find_gap(geometry.positions(), scan);
                warnings.extend(gap.map(|angle| Warning::PartialScan { angle }));
            }
            let height = geometry.baselines().map(|baseline| baseline[2].abs()).fold(0.0, f64::max);
            if height > LEAST_APERTURE
                && scan.elevations().len() == 1
                && geometry.as_line().is_none()
            {
                warnings.push(Warning::OneElevation);
            }
            // Elements in one place make `A A^H` singular, but do IAA no harm.
            let condition = condition(&geometry.distinct(), &columns);
            warnings.extend(
                (condition > WORST_CONDITION).then_some(Warning::IllConditioned { condition }),
            );
        }
        if settings.conjugate {
            columns.iter_mut().for_each(|column| *column = times(*column, -1.0));
        }
        Ok(Self {
            method,
            iterations: iterations as u32,
            loading,
            gains: device.upload(&settings.gains())?,
            smoothing: None,
            form: Form::new(settings, &columns, device)?,
            directions: scan.len(),
            warnings,
        })
    }

    /// The reasons to doubt this plan's maps of bins with so many `snapshots`.
    pub fn warnings(&self, snapshots: usize) -> Vec<Warning> {
        let ([elements], snapshots) = (self.gains.shape(), self.looks(snapshots));
        let too_few = (self.method == Method::Capon && snapshots < elements)
            .then_some(Warning::TooFewSnapshots { snapshots, elements });
        self.warnings.iter().copied().chain(too_few).collect()
    }

    /// The number of elements that its samples must have.
    pub fn elements(&self) -> usize {
        self.smoothing.as_ref().map_or(&self.gains, |smoothing| &smoothing.gains).shape()[0]
    }

    /// The snapshots that the method sees.
    fn looks(&self, snapshots: usize) -> usize {
        self.smoothing.as_ref().map_or(snapshots, |smoothing| smoothing.looks(snapshots))
    }

    /// The number of directions in its maps.
    pub fn directions(&self) -> usize {
        self.directions
    }

    /// Whether it is IAA in the [fast form](Beamform::fast_form).
    pub fn is_fast_form(&self) -> bool {
        matches!(self.form, Form::Toeplitz(_))
    }

    /// Queues the map of `y` into new tensors.
    pub fn run<'y, T: BeamformElement>(
        &mut self,
        y: impl Into<TensorView<'y, T, 3>>,
    ) -> Result<Map> {
        let y = y.into();
        let bins = self.bins_of(y).map_err(|error| error.within("beamform"))?;
        let mut power = y.device().unwritten([bins, self.directions])?;
        let mut status = y.device().unwritten([bins])?;
        self.run_into(y, &mut power, &mut status)?;
        Ok(Map { power, status })
    }

    /// Like [`run`](Self::run), into the caller's `power` and `status`. It allocates no device memory, but smoothing and
    /// IAA by matrix products use the device's [workspace](Device::with_workspace).
    pub fn run_into<'y, 'o, T: BeamformElement>(
        &mut self,
        y: impl Into<TensorView<'y, T, 3>>,
        power: impl Into<TensorViewMut<'o, f64, 2>>,
        status: impl Into<TensorViewMut<'o, u8, 1>>,
    ) -> Result<()> {
        let outputs = Outputs { power: power.into(), status: status.into(), amplitudes: None };
        self.queue(y.into(), outputs).map_err(|error| error.within("beamform"))
    }

    /// Like [`run_into`](Self::run_into), and also gives the complex `amplitudes`, as
    /// `[bins, directions, snapshots]` and with the phase that each wave has at position 0.
    ///
    /// The power is the mean of their squares. Capon has none, and is refused.
    pub fn run_with_amplitudes_into<'y, 'o, T: BeamformElement>(
        &mut self,
        y: impl Into<TensorView<'y, T, 3>>,
        power: impl Into<TensorViewMut<'o, f64, 2>>,
        status: impl Into<TensorViewMut<'o, u8, 1>>,
        amplitudes: impl Into<TensorViewMut<'o, Complex<f64>, 3>>,
    ) -> Result<()> {
        let amplitudes = Some(amplitudes.into());
        let outputs = Outputs { power: power.into(), status: status.into(), amplitudes };
        self.queue(y.into(), outputs).map_err(|error| error.within("beamform"))
    }

    /// The bins of `y`, if it fits the plan.
    fn bins_of<T: BeamformElement>(&self, y: TensorView<'_, T, 3>) -> Result<usize> {
        self.gains.device().check_holds("the input", y.device())?;
        let (shape @ [given, bins, snapshots], elements) = (y.shape(), self.elements());
        if let snapshots = self.looks(snapshots)
            && snapshots > MAX_SNAPSHOTS
        {
            return past_limit(format!(
                "{snapshots} snapshots are past the limit of {MAX_SNAPSHOTS}"
            ));
        }
        let problem = if given != elements {
            format!(
                "{given} elements, but the array has {elements}: permute its view if its axes are in another order"
            )
        } else if snapshots == 0 {
            "no snapshot, and needs one".to_owned()
        } else {
            return Ok(bins);
        };
        let message =
            format!("the input is {shape:?} as [elements, bins, snapshots], so it has {problem}");
        Err(Error::new(ErrorKind::Shape, message))
    }

    fn queue<T: BeamformElement>(
        &mut self,
        y: TensorView<'_, T, 3>,
        out: Outputs<'_>,
    ) -> Result<()> {
        let (device, bins, directions) = (y.device(), self.bins_of(y)?, self.directions);
        check_fits(device, "`power`", out.power.view(), "bins, directions", [bins, directions])?;
        check_fits(device, "`status`", out.status.view(), "bins", [bins])?;
        if let Some(amplitudes) = &out.amplitudes {
            if self.method == Method::Capon {
                return bad_setting("Capon gives no amplitudes: delay-and-sum and IAA do");
            }
            if self.smoothing.is_some() {
                return bad_setting("smoothing gives no amplitudes: it keeps only the covariance");
            }
            let (axes, needed) = ("bins, directions, snapshots", [bins, directions, y.shape()[2]]);
            check_fits(device, "`amplitudes`", amplitudes.view(), axes, needed)?;
        }
        match self.smoothing.take() {
            None => T::launch(self, y.permute([1, 0, 2])?, out),
            Some(smoothing) => {
                let queued = self.queue_smoothed(&smoothing, y.permute([1, 0, 2])?, out);
                self.smoothing = Some(smoothing);
                queued
            }
        }
    }

    fn queue_smoothed<T: BeamformElement>(
        &mut self,
        smoothing: &Smoothing,
        y: TensorView<'_, T, 3>,
        mut out: Outputs<'_>,
    ) -> Result<()> {
        let [bins, _, snapshots] = y.shape();
        let batch = smoothing.batch(snapshots);
        (0..bins).step_by(batch).map(|first| first..bins.min(first + batch)).try_for_each(|part| {
            let shape = [part.len(), smoothing.members, smoothing.looks(snapshots)];
            y.device().with_workspace(
                [shape.iter().product::<usize>() * size_of::<Complex<f64>>()],
                |[region]| {
                    let mut looks = region.shaped(shape)?;
                    T::subarrays(smoothing, y.slice(0, part.clone())?, looks.view_mut())?;
                    let (power, status) = (
                        out.power.view_mut().slice(0, part.clone())?,
                        out.status.view_mut().slice(0, part)?,
                    );
                    super::Kernels::launch(
                        self,
                        looks.view(),
                        Outputs { power, status, amplitudes: None },
                    )
                },
            )
        })
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { method, directions, .. }, elements) = (self, self.elements());
        write!(f, "Plan({method:?}, {elements} elements, {directions} directions)")
    }
}
