//! From the frames of an FMCW radar, whose transmitters take turns, to points.
//!
//! A [`Radar`] describes the work, and makes a [`Plan`] that runs on frame after frame:
//!
//! ```
//! use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, steps};
//! use inbounds::ops::radar::{Chirp, Radar};
//! use inbounds::{Complex, Device, ndarray::Array5};
//! use std::f32::consts::TAU;
//!
//! let device = Device::open_default()?;
//! let chirp = Chirp { start: 77e9, slope: 60e12, sample_rate: 5e6, period: 100e-6 };
//! let (array, scan) = (Geometry::uniform_line(4, 0.5)?, Scan::new(steps(-80.0..80.0, 0.5)?)?);
//! let mut plan = Radar::new(chirp, [16, 1, 4, 64])
//!     .beamform(Beamform::new(Method::DelayAndSum, &array, &scan))
//!     .plan(&device)?;
//!
//! // [frames, loops, transmitters, receivers, samples]: a tone in bin 10, a quarter turn apart between receivers.
//! let echo = |(_, _, _, rx, n)| Complex::cis(TAU * (10.0 * n as f32 / 64.0 + rx as f32 / 4.0));
//! let clouds = plan.run(&device.upload(&Array5::from_shape_fn([1, 16, 1, 4, 64], echo))?)?;
//!
//! let strongest = clouds[0].points[0];
//! assert_eq!((strongest.bin, strongest.speed, strongest.angle.round()), (10, 0.0, 30.0));
//! # Ok::<(), inbounds::Error>(())
//! ```
//!
//! The steps are a range FFT, a Doppler FFT, the mean power over the antennas, cell-averaging CFAR, the correction for
//! motion between transmitters, and a beamformer on the detected cells. All but the last are in `f32`.

mod angles;
mod chirp;
mod cloud;
mod plan;
mod range_fft;
mod ring;
mod spectra;

pub use chirp::Chirp;
pub use cloud::{Cloud, Point};
pub use plan::Plan;
pub(crate) use range_fft::Windows;
pub use range_fft::range_fft;
pub(crate) use spectra::Samples;

use super::beamform::Beamform;
use crate::{Device, Error, ErrorKind, Result};

/// The [`Radar::guard`] unless another is set.
pub const DEFAULT_GUARD: usize = 2;
/// The [`Radar::training`] unless another is set.
pub const DEFAULT_TRAINING: usize = 8;
/// The [`Radar::threshold`] unless another is set.
pub const DEFAULT_THRESHOLD: f64 = 12.0;
/// The [`Radar::room`] unless another is set.
pub const DEFAULT_ROOM: usize = 512;
/// The most samples in a chirp, and the most loops in a frame. A later release may raise it.
pub const MAX_LEN: usize = 4096;

/// How a chirp's `i16` numbers make its samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Packing {
    /// I0 Q0 I1 Q1.
    #[default]
    Pairs,
    /// I0 I1 Q0 Q1, as TI's capture card writes two lanes.
    TwoLanes,
    /// One number each. Only the lower half of the bins is kept, as the upper mirrors it. So it is for complex input too.
    Real,
}

impl Packing {
    /// The range bins that a chirp of so many `samples` gives.
    pub fn bins(self, samples: usize) -> usize {
        if self == Self::Real { samples / 2 + 1 } else { samples }
    }
}

super::named::names!(Packing, "packing": Pairs "pairs", TwoLanes "two-lanes", Real "real");

/// The settings of a radar's chain.
#[derive(Clone, Copy, Debug)]
#[must_use = "a `Radar` does nothing until `plan` is called"]
pub struct Radar<'a> {
    chirp: Chirp,
    shape: [usize; 4],
    packing: Packing,
    q_first: bool,
    remove_static: bool,
    guard: usize,
    training: usize,
    threshold: f64,
    ranges: [f64; 2],
    room: usize,
    frames: usize,
    beamform: Option<Beamform<'a>>,
}

impl<'a> Radar<'a> {
    /// For frames of `[loops, transmitters, receivers, samples]`, with the default for each other setting.
    pub fn new(chirp: Chirp, shape: [usize; 4]) -> Self {
        Self {
            chirp,
            shape,
            packing: Packing::Pairs,
            q_first: false,
            remove_static: false,
            guard: DEFAULT_GUARD,
            training: DEFAULT_TRAINING,
            threshold: DEFAULT_THRESHOLD,
            ranges: [0.0, f64::INFINITY],
            room: DEFAULT_ROOM,
            frames: 1,
            beamform: None,
        }
    }

    /// What finds each detection's direction. Its element `t * receivers + r` is transmitter `t` heard by receiver `r`.
    ///
    /// Delay-and-sum gives a detection one point. IAA gives it up to four, within 10 dB. With none, angles are NaN.
    pub fn beamform(self, beamform: Beamform<'a>) -> Self {
        Self { beamform: Some(beamform), ..self }
    }

    /// How `i16` frames hold their samples.
    pub fn packing(self, packing: Packing) -> Self {
        Self { packing, ..self }
    }

    /// Whether each sample has Q where I should be, and I where Q should.
    pub fn q_first(self, q_first: bool) -> Self {
        Self { q_first, ..self }
    }

    /// Whether the mean over the loops is removed, and with it all that stands still.
    pub fn remove_static(self, remove_static: bool) -> Self {
        Self { remove_static, ..self }
    }

    /// How many cells each way lie between a cell and its ring.
    pub fn guard(self, guard: usize) -> Self {
        Self { guard, ..self }
    }

    /// How many cells wide the ring is. It wraps in Doppler, and is cut at the ends of range.
    pub fn training(self, training: usize) -> Self {
        Self { training, ..self }
    }

    /// How many dB a detection is over its ring's mean.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// In metres. Nothing nearer is detected.
    pub fn min_range(self, metres: f64) -> Self {
        Self { ranges: [metres, self.ranges[1]], ..self }
    }

    /// In metres. Nothing further is detected.
    pub fn max_range(self, metres: f64) -> Self {
        Self { ranges: [self.ranges[0], metres], ..self }
    }

    /// The most detections that a frame lists. Of more, it keeps the nearest and [counts the rest](Cloud::dropped).
    pub fn room(self, room: usize) -> Self {
        Self { room, ..self }
    }

    /// The most frames in one run. The default is 1.
    pub fn frames(self, frames: usize) -> Self {
        Self { frames, ..self }
    }

    /// As many [`frames`](Self::frames) as keep a GPU busy, in a plan of about 256 MiB or less. It is at least 1.
    pub fn suitable_frames(&self) -> usize {
        let directions = self.beamform.map_or(0, |beamform| beamform.scan.len());
        let cube = self
            .shape
            .iter()
            .fold(2.0 * size_of::<f32>() as f64, |bytes, &extent| bytes * extent as f64);
        let maps = self.room as f64 * (directions + 32) as f64 * size_of::<f64>() as f64;
        ((128 << 20) as f64 / (cube + maps)).clamp(1.0, 1024.0) as usize
    }

    /// Checks the settings, and puts the tables and all the memory that a run needs on `device`.
    pub fn plan(self, device: &Device) -> Result<Plan> {
        self.check().and_then(|()| Plan::new(&self, device)).map_err(|error| error.within("radar"))
    }

    fn bins(&self) -> usize {
        self.packing.bins(self.shape[3])
    }

    fn check(&self) -> Result<()> {
        const MOST_CHANNELS: usize = 1 << 14;
        const MOST_ROOM: usize = 1 << 24;
        let Self { shape: shape @ [loops, transmitters, receivers, samples], threshold, .. } =
            *self;
        self.chirp.check()?;
        let (kind, problem) = if shape.contains(&0) || samples < 3 {
            (ErrorKind::Shape, "needs 3 samples, and one of each other".to_owned())
        } else if loops.max(samples) > MAX_LEN
            || transmitters.saturating_mul(receivers) > MOST_CHANNELS
        {
            (
                ErrorKind::Limit,
                format!(
                    "can have {MAX_LEN} loops, {MAX_LEN} samples and {MOST_CHANNELS} pairs of antennas"
                ),
            )
        } else if self.packing == Packing::TwoLanes && samples % 2 == 1 {
            (ErrorKind::Shape, "needs an even number of samples for two lanes".to_owned())
        } else if self.remove_static && loops == 1 {
            (ErrorKind::Shape, "needs more than one loop to tell what is static".to_owned())
        } else if !(-100.0..=300.0).contains(&threshold) {
            return bad_setting(format!(
                "the threshold is {threshold}, and must be from -100 to 300 dB"
            ));
        } else if self.training == 0 {
            return bad_setting("the ring needs a training cell");
        } else if self.frames == 0 {
            return bad_setting("a run needs a frame");
        } else if !(1..=MOST_ROOM).contains(&self.room) {
            return bad_setting(format!(
                "the room is {}, and must be from 1 to {MOST_ROOM} detections",
                self.room
            ));
        } else {
            return Ok(());
        };
        Err(Error::new(
            kind,
            format!(
                "a frame is {shape:?} as [loops, transmitters, receivers, samples], and {problem}"
            ),
        ))
    }
}

fn bad_setting<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Value, message))
}
