//! The options of `inbounds beamform`.

use super::frame::AxisOrder;
use crate::choices;
use crate::guard::Files;
use inbounds::ops::beamform::{self as ops, Method, Taper};
use inbounds_io::{Destination, OutputFile, Source};
use inbounds_maps::Sweep;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct BeamformArgs {
    /// The samples
    #[arg(value_name = "Y")]
    pub(super) y: Option<Source>,
    /// How to estimate the power
    #[arg(long, default_value = "iaa", value_parser = choices::method())]
    pub(super) method: Method,
    /// How often IAA refines its map [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=ops::MAX_ITERATIONS as i64))]
    pub(super) iterations: Option<u16>,
    /// The part of its mean that is added to the covariance's diagonal [default: 1e-6 for iaa, 1e-3 for
    /// capon]
    #[arg(long, value_name = "L", value_parser = not_negative, allow_hyphen_values = true)]
    pub(super) loading: Option<f64>,
    /// The weights of das
    #[arg(long, default_value = "none", value_parser = choices::taper())]
    pub(super) taper: Taper,
    /// The order of Y's axes; a missing one has length 1
    #[arg(long, default_value = "elements,bins,snapshots", requires = "y")]
    pub(super) axes: AxisOrder,
    #[command(flatten)]
    pub(super) array: ArrayArgs,
    /// Degrees from broadside, as START:END:STEP with the end left out
    #[arg(long, default_value = inbounds_maps::DEFAULT_ANGLES, allow_hyphen_values = true, requires = "y")]
    pub(super) angles: Sweep,
    /// Degrees above the x-y plane, likewise; the result is then [bins,elevations,angles]
    #[arg(long, allow_hyphen_values = true, requires = "y")]
    pub(super) elevations: Option<Sweep>,
    /// The data have the other sign of phase, exp(-j 2 pi p.u)
    #[arg(long, requires = "y")]
    pub(super) conjugate: bool,
    /// A gain for each element, by which its samples are multiplied
    #[arg(long, value_name = "GAINS", requires = "y")]
    pub(super) calibration: Option<Source>,
    /// The bins axis holds raw chirp samples: remove their mean, apply a Hann window and transform them
    #[arg(long, requires = "y")]
    pub(super) range_fft: bool,
    /// The range from one bin to the next [default: ranges are counted in bins]
    #[arg(long, value_name = "METRES", value_parser = positive, requires = "y")]
    pub(super) range_step: Option<f64>,
    /// Leave nearer bins out of the peak list and the plot
    #[arg(long, value_name = "METRES", default_value = "0", value_parser = not_negative, requires = "y")]
    pub(super) min_range: f64,
    /// Leave further bins out of them
    #[arg(long, value_name = "METRES", value_parser = not_negative, requires = "y")]
    pub(super) max_range: Option<f64>,
    /// How far below the strongest level the peak list and the plot reach
    #[arg(long, value_name = "DB", default_value_t = inbounds_maps::DEFAULT_DYNAMIC_RANGE, value_parser = decibels)]
    pub(super) dynamic_range: f64,
    /// Write the complex amplitudes of das or iaa to this file
    #[arg(long, value_name = "FILE")]
    pub(super) amplitudes: Option<Destination>,
    /// Write each bin's peaks to this file, strongest first
    #[arg(long, value_name = "FILE.csv", value_parser = |path: &str| OutputFile::ending_in(path, "csv"))]
    pub(super) peaks: Option<OutputFile>,
    /// Draw the map in this file [default in the example: beamform.png]
    #[arg(long, value_name = "MAP.png", value_parser = |path: &str| OutputFile::ending_in(path, "png"))]
    pub(super) plot: Option<OutputFile>,
}

#[derive(clap::Args)]
pub(super) struct ArrayArgs {
    /// The step of a uniform line along x, in wavelengths [default: 0.5]
    #[arg(long, value_parser = positive, requires = "y", conflicts_with_all = ["positions", "tx", "rx"])]
    pub(super) spacing: Option<f64>,
    /// A row for each element: x, or x and y, or x, y and z, in wavelengths
    #[arg(long, value_name = "FILE", requires = "y", conflicts_with_all = ["tx", "rx"])]
    pub(super) positions: Option<Source>,
    /// The positions of a MIMO radar's transmitters; element t x receivers + r is at tx[t] + rx[r]
    #[arg(long, value_name = "FILE", requires_all = ["y", "rx"])]
    pub(super) tx: Option<Source>,
    /// The positions of its receivers
    #[arg(long, value_name = "FILE", requires_all = ["y", "tx"])]
    pub(super) rx: Option<Source>,
    /// The frequency of the radio wave; a given spacing or position is then in metres
    #[arg(long, value_name = "HZ", value_parser = positive, requires = "y")]
    pub(super) carrier: Option<f64>,
}

impl BeamformArgs {
    pub(crate) fn files(&self) -> Files<'_> {
        let ArrayArgs { positions, tx, rx, .. } = &self.array;
        let settings = [
            ("the positions", positions),
            ("the transmitters' positions", tx),
            ("the receivers' positions", rx),
            ("the gains", &self.calibration),
        ];
        let reports = [("--peaks", &self.peaks), ("--plot", &self.plot)];
        Files {
            operands: self.y.iter().collect(),
            settings: settings
                .iter()
                .filter_map(|&(what, file)| Some((what, file.as_ref()?.path())))
                .collect(),
            results: self.amplitudes.iter().map(|output| ("--amplitudes", output.file())).collect(),
            reports: reports
                .iter()
                .filter_map(|&(option, file)| Some((option, file.as_ref()?)))
                .collect(),
        }
    }
}

fn number(
    text: &str,
    holds: impl Fn(f64) -> bool,
    rule: &'static str,
) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value.is_finite() && holds(value)).ok_or(rule)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    number(
        text,
        |value| (1e-30..=1e30).contains(&value),
        "it must be a number above 0, from 1e-30 to 1e30",
    )
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    number(text, |value| value >= 0.0, "it must be a number, at least 0")
}

fn decibels(text: &str) -> Result<f64, &'static str> {
    number(text, |value| (1.0..=1000.0).contains(&value), "it must be a number from 1 to 1000")
}
