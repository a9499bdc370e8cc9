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

mod ambiguity;
mod cholesky;
mod condition;
mod coverage;
mod forms;
mod geometry;
mod grating;
mod guards;
mod kernels;
mod peaks;
mod plan;
mod products;
mod report;
mod scan;
mod smoothing;
mod steering;
mod taper;
mod toeplitz;
mod vector;

pub use geometry::{Geometry, MAX_ELEMENTS};
pub(crate) use kernels::Kernels;
#[doc(hidden)]
pub use peaks::bins_between;
pub use peaks::{Peak, peaks};
pub use plan::{Map, Plan};
pub use report::{Status, Warning};
pub use scan::{MAX_DIRECTIONS, Scan, steps};
pub use taper::Taper;

use crate::{Complex, Device, Error, ErrorKind, Result};
use ndarray::Array1;

/// In metres per second.
pub const SPEED_OF_LIGHT: f64 = 299_792_458.0;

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
    pub(super) method: Method,
    geometry: &'a Geometry,
    pub(super) scan: &'a Scan,
    pub(super) iterations: usize,
    loading: f64,
    taper: Taper,
    conjugate: bool,
    calibration: Option<&'a [Complex<f64>]>,
    guards: bool,
    fast_form: bool,
    smoothing: Option<usize>,
    focus: Option<f64>,
    least_work: usize,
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
            smoothing: None,
            focus: None,
            least_work: products::LEAST_WORK,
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

    /// Whether IAA on a line or a plane also models the directions that the scan leaves out. It does by default:
    /// without them, noise from there can become the strongest peak.
    pub fn guards(self, guards: bool) -> Self {
        Self { guards, ..self }
    }

    /// Whether IAA may use that a uniform line's covariance is Toeplitz, and on other arrays take many bins through matrix
    /// products. It does by default. The Cholesky form is slower, and bears a smaller loading.
    pub fn fast_form(self, fast_form: bool) -> Self {
        Self { fast_form, ..self }
    }

    /// Averages the covariance of a uniform line over its subarrays of so many `elements`, forwards and backwards.
    ///
    /// That lets Capon tell coherent sources apart, at the price of a subarray's wider beam. There are then no amplitudes.
    pub fn smoothing(self, elements: usize) -> Self {
        Self { smoothing: Some(elements), ..self }
    }

    /// Steers to sources at this `distance` from position 0, in wavelengths, and not far away.
    ///
    /// The element at `p` then sees the point `r u` with the phase `exp(-j 2 pi (|r u - p| - r))`.
    pub fn focus(self, distance: f64) -> Self {
        Self { focus: Some(distance), ..self }
    }

    /// For tests: even one bin goes through matrix products, if the plan has that form.
    #[doc(hidden)]
    pub fn __always_by_products(self) -> Self {
        Self { least_work: 0, ..self }
    }

    /// Checks the settings, and puts the steering tables and any scratch memory on `device`.
    pub fn plan(self, device: &Device) -> Result<Plan> {
        self.check()
            .and_then(|()| Plan::new(&self, device))
            .map_err(|error| error.within("beamform"))
    }

    fn gains(&self) -> Array1<Complex<f64>> {
        self.calibration.map_or_else(
            || Array1::ones(self.geometry.positions().len()),
            |gains| gains.to_vec().into(),
        )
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
        if let Some(distance) = self.focus.filter(|distance| !(1e-6..=1e30).contains(distance)) {
            return bad_setting(format!(
                "the focus is {distance} wavelengths away, and must be from 1e-6 to 1e30"
            ));
        }
        if self.focus.is_some() && self.smoothing.is_some() {
            return bad_setting(
                "smoothing cannot go with a focus: each subarray sees a near source differently",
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
