//! The options of `inbounds beamform`.

use super::frame::AxisOrder;
use crate::choices::{self, positive};
use crate::commands::beams::BeamArgs;
use crate::guard::Files;
use inbounds::ops::beamform::{Method, SPEED_OF_LIGHT};
use inbounds_io::{Destination, OutputFile, Source};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct BeamformArgs {
    /// The samples
    #[arg(value_name = "Y")]
    pub(super) y: Option<Source>,
    /// How to estimate the power
    #[arg(long, default_value = "iaa", value_parser = choices::method(Method::ALL))]
    pub(super) method: Method,
    /// The order of Y's axes; a missing one has length 1
    #[arg(long, default_value = "elements,bins,snapshots", requires = "y")]
    pub(super) axes: AxisOrder,
    #[command(flatten)]
    pub(super) beams: BeamArgs,
    /// The speed of the wave that --carrier is the frequency of: 343 for sound in air
    #[arg(long, value_name = "M_PER_S", default_value_t = SPEED_OF_LIGHT, value_parser = positive, requires = "carrier")]
    pub(super) wave_speed: f64,
    /// Steer to sources at this distance from position 0, and not far away
    #[arg(long, value_name = "METRES", value_parser = positive, requires = "carrier", conflicts_with = "smoothing")]
    pub(super) focus: Option<f64>,
    /// For coherent sources: average a uniform line's covariance over its subarrays of L elements, both ways
    #[arg(long, value_name = "L", requires = "y", conflicts_with = "amplitudes")]
    pub(super) smoothing: Option<usize>,
    /// The bins axis holds raw chirp samples: remove their mean, apply a Hann window and transform them
    #[arg(long, requires = "y")]
    pub(super) range_fft: bool,
    /// The range from one bin to the next [default: ranges are counted in bins]
    #[arg(long, value_name = "METRES", value_parser = positive, requires = "y")]
    pub(super) range_step: Option<f64>,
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

impl BeamformArgs {
    pub(crate) fn files(&self) -> Files<'_> {
        Files {
            operands: self.y.iter().collect(),
            settings: self.beams.files(),
            results: self.amplitudes.iter().map(|output| ("--amplitudes", output.file())).collect(),
            reports: Files::given([("--peaks", &self.peaks), ("--plot", &self.plot)]),
        }
    }
}
