//! A chirp, and the size of a cell that follows from it.

use super::bad_setting;
use crate::Result;
use crate::ops::beamform::SPEED_OF_LIGHT;

/// A linear sweep of frequency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chirp {
    /// The frequency at the first sample, in hertz.
    pub start: f64,
    /// In hertz per second. It must rise.
    pub slope: f64,
    /// Samples per second.
    pub sample_rate: f64,
    /// The seconds from one chirp to the next, which is the next transmitter's.
    pub period: f64,
}

impl Chirp {
    /// The frequency at the middle of so many `samples`. Antenna positions are in its wavelengths.
    pub fn carrier(&self, samples: usize) -> f64 {
        self.start + self.slope * (samples as f64 - 1.0) / (2.0 * self.sample_rate)
    }

    pub(super) fn range_step(&self, samples: usize) -> f64 {
        SPEED_OF_LIGHT * self.sample_rate / (2.0 * self.slope * samples as f64)
    }

    pub(super) fn speed_step(&self, [loops, transmitters, _, samples]: [usize; 4]) -> f64 {
        SPEED_OF_LIGHT / (2.0 * self.carrier(samples) * self.period * (loops * transmitters) as f64)
    }

    /// Why no radar has this chirp with so many `samples`, which suggests other units.
    pub(super) fn doubt(&self, samples: usize) -> Option<String> {
        let Self { start, slope, sample_rate, period } = *self;
        let duration = (samples - 1) as f64 / sample_rate;
        let problem = if duration > period {
            format!(
                "its {samples} samples take {duration:.3e} s, which is longer than its period of {period:e} s"
            )
        } else if start < 1e6 {
            format!("it starts at only {start} Hz")
        } else if slope * duration < 1e4 {
            format!("it sweeps only {:.3e} Hz", slope * duration)
        } else if period > 2.0 {
            format!("its period is {period} s")
        } else {
            return None;
        };
        Some(format!("the chirp is unlikely, as {problem}: its units are hertz and seconds"))
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { start, slope, sample_rate, period } = *self;
        let named =
            [("start", start), ("slope", slope), ("sample rate", sample_rate), ("period", period)];
        match named.into_iter().find(|(_, value)| !(1e-30..=1e30).contains(value)) {
            Some((name, value)) => {
                bad_setting(format!("the chirp's {name} is {value}, and must be a number above 0"))
            }
            None => Ok(()),
        }
    }
}
