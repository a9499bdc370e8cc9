//! Maps of power against direction, from the samples of a sensor array.
//!
//! A [`Beamform`] describes the work, and makes a [`Plan`] that runs on frame after frame:
//!
//! ```
//! use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, Status, steps};
//! use inbounds::{Complex, Device, ndarray::Array3};
//!
//! let device = Device::open_default()?;
//! let (array, scan) = (Geometry::uniform_line(8, 0.5)?, Scan::new(steps(-80.0..80.0, 0.5)?)?);
//! let mut plan = Beamform::new(Method::Iaa, &array, &scan).plan(&device)?;
//!
//! // [elements, bins, snapshots]: a quarter turn from each element to the next.
//! let frame = Array3::from_shape_fn([8, 1, 1], |(m, ..)| Complex::<f32>::I.powu(m as u32));
//! let map = plan.run(&device.upload(&frame)?)?;
//!
//! let power = map.power.download()?;
//! let strongest = (0..scan.len()).max_by(|&a, &b| power[[0, a]].total_cmp(&power[[0, b]]));
//! assert_eq!(scan.angles()[strongest.unwrap()], 30.0);
//! assert_eq!(map.statuses()?, [Status::Done]);
//! # Ok::<(), inbounds::Error>(())
//! ```
//!
//! The element at `p`, in wavelengths, sees a wave from the unit vector `u` with the phase
//! `exp(+j 2 pi p.u)`. All arithmetic is in `f64`, also for samples in `f32`. All bins of a plan share
//! one wavelength, and a setting that its method does not use is ignored, except for a taper.

mod cholesky;
mod condition;
mod coverage;
mod forms;
mod geometry;
mod grating;
mod kernels;
mod plan;
mod report;
mod scan;
mod steering;
mod taper;
mod toeplitz;
mod vector;

pub use geometry::{Geometry, MAX_ELEMENTS};
pub(crate) use kernels::Kernels;
pub use plan::{Map, Plan};
pub use report::{Status, Warning};
pub use scan::{MAX_DIRECTIONS, Scan, steps};
pub use taper::Taper;

use crate::{Complex, Device, Error, ErrorKind, Result};

/// The [iterations](Beamform::iterations) of IAA unless others are set.
pub const DEFAULT_ITERATIONS: usize = 4;

/// The most iterations of IAA. A later release may raise it.
pub const MAX_ITERATIONS: usize = 1000;

/// How power is estimated. With steering vector `a`, and a bin's snapshots `y`:
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The mean of `|a^H y / M|^2`, with any [`Taper`].
    DelayAndSum,
    /// `1 / (a^H S^-1 a)`, where `S` is the mean of `y y^H`. It needs as many snapshots as elements.
    Capon,
    /// The iterative adaptive approach: the mean of `|a^H R^-1 y / a^H R^-1 a|^2`, where `R` is the
    /// covariance that the last iteration's map implies. One snapshot is enough.
    #[default]
    Iaa,
}

super::named::names!(Method, "method": Iaa "iaa", DelayAndSum "das", Capon "capon");

impl Method {
    /// The [loading](Beamform::loading) that it has unless another is set.
    pub const fn default_loading(self) -> f64 {
        if matches!(self, Self::Capon) { 1e-3 } else { 1e-6 }
    }
}

/// The settings of a beamformer.
#[derive(Clone, Copy, Debug)]
#[must_use = "a `Beamform` does nothing until `plan` is called"]
pub struct Beamform<'a> {
    method: Method,
    geometry: &'a Geometry,
    scan: &'a Scan,
    iterations: usize,
    loading: f64,
    taper: Taper,
    conjugate: bool,
    calibration: Option<&'a [Complex<f64>]>,
    guards: bool,
    fast_form: bool,
}

impl<'a> Beamform<'a> {
    /// A beamformer with the default for each other setting.
    pub fn new(method: Method, geometry: &'a Geometry, scan: &'a Scan) -> Self {
        Self {
            method,
            geometry,
            scan,
            iterations: DEFAULT_ITERATIONS,
            loading: method.default_loading(),
            taper: Taper::None,
            conjugate: false,
            calibration: None,
            guards: true,
            fast_form: true,
        }
    }

    /// How often IAA refines its start, which is delay-and-sum. The default is 4.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// The part of its mean that Capon and IAA add to the covariance's diagonal. The default is 1e-3
    /// for Capon, and 1e-6 for IAA.
    pub fn loading(self, loading: f64) -> Self {
        Self { loading, ..self }
    }

    /// The weights of delay-and-sum. The other methods refuse any but [`Taper::None`].
    pub fn taper(self, taper: Taper) -> Self {
        Self { taper, ..self }
    }

    /// Whether the data follow the other convention, `exp(-j 2 pi p.u)`.
    pub fn conjugate(self, conjugate: bool) -> Self {
        Self { conjugate, ..self }
    }

    /// A gain for each element, by which its samples are multiplied first.
    pub fn calibration(self, gains: &'a [Complex<f64>]) -> Self {
        Self { calibration: Some(gains), ..self }
    }

    /// Whether IAA on a line also models the directions that the scan leaves out. It does by default:
    /// without them, noise from there can become the strongest peak.
    pub fn guards(self, guards: bool) -> Self {
        Self { guards, ..self }
    }

    /// Whether IAA on a uniform line may use that its covariance is Toeplitz. It does by default. The
    /// Cholesky form, which other geometries take, is slower, and bears a smaller loading.
    pub fn fast_form(self, fast_form: bool) -> Self {
        Self { fast_form, ..self }
    }

    /// Checks the settings, and puts the steering tables and any scratch memory on `device`.
    pub fn plan(self, device: &Device) -> Result<Plan> {
        self.check()
            .and_then(|()| Plan::new(&self, device))
            .map_err(|error| error.within("beamform"))
    }

    fn check(&self) -> Result<()> {
        let Self { method, iterations, loading, taper, .. } = *self;
        if !(loading.is_finite() && loading >= 0.0) {
            return bad_setting(format!(
                "the loading is {loading}, and must be finite and at least 0"
            ));
        }
        if iterations > MAX_ITERATIONS {
            return past_limit(format!(
                "{iterations} iterations are past the limit of {MAX_ITERATIONS}"
            ));
        }
        if taper != Taper::None && method != Method::DelayAndSum {
            return bad_setting(
                "a taper is for delay-and-sum: Capon and IAA choose their own weights",
            );
        }
        let Some(gains) = self.calibration else { return Ok(()) };
        let elements = self.geometry.positions().len();
        if gains.len() != elements {
            let message = format!(
                "the calibration has {} gains and the array {elements} elements: each needs one",
                gains.len()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        match gains.iter().position(|gain| !gain.is_finite()) {
            Some(at) => bad_setting(format!("gain {at} is {}, and must be finite", gains[at])),
            None => Ok(()),
        }
    }
}

fn bad_setting<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Value, message))
}

fn past_limit<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::Limit, message))
}
