//! The options of `inbounds radar`.

use super::axes::Axes;
use crate::choices::{self, positive};
use crate::commands::beams::BeamArgs;
use crate::guard::Files;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use inbounds::ops::beamform::Method;
use inbounds::ops::radar::{DEFAULT_GUARD, DEFAULT_ROOM, DEFAULT_THRESHOLD, DEFAULT_TRAINING};
use inbounds_io::{OutputFile, Source};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct RadarArgs {
    /// The .bin of TI's capture card, or an array file
    #[arg(id = "y", value_name = "CAPTURE")]
    pub(super) capture: Option<Source>,
    /// The radar's settings, as TI's mmWave SDK takes them [default for a .bin: the .cfg of the same name]
    #[arg(long, value_name = "FILE.cfg", requires = "y")]
    pub(super) config: Option<PathBuf>,
    /// The lanes of a .bin: 2 for xWR16xx, 18xx and 68xx, 4 for xWR12xx, 14xx and 22xx [default: 4 if adcbufCfg interleaves, else 2]
    #[arg(long, requires = "y", value_parser = PossibleValuesParser::new(["2", "4"]).try_map(|lanes| lanes.parse::<usize>()))]
    pub(super) lanes: Option<usize>,
    /// An array's axes, of frames, loops, tx, rx, samples and iq; a missing one has length 1. With --config, chirps stands for
    /// loops and tx in one axis, and elements for tx and rx [default: frames,loops,tx,rx,samples, less the first for 4 axes]
    #[arg(long, requires = "y")]
    pub(super) axes: Option<Axes>,
    /// The frequency at the first sample, such as 77e9
    #[arg(long, value_name = "HZ", value_parser = positive, requires = "y")]
    pub(super) start: Option<f64>,
    /// How fast it rises: 60e12 is 60 MHz a microsecond
    #[arg(long, value_name = "HZ_PER_S", value_parser = positive, requires = "y")]
    pub(super) slope: Option<f64>,
    /// Samples a second
    #[arg(long, value_name = "HZ", value_parser = positive, requires = "y")]
    pub(super) sample_rate: Option<f64>,
    /// The time from one chirp to the next, which is the next transmitter's
    #[arg(long, value_name = "S", value_parser = positive, requires = "y")]
    pub(super) chirp_period: Option<f64>,
    /// Whether Q comes before I [default: as adcbufCfg says for a .bin, and no for an array]
    #[arg(long, value_name = "yes|no", requires = "y", num_args = 0..=1, require_equals = true, default_missing_value = "yes",
          value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub(super) q_first: Option<bool>,
    /// Remove all that stands still
    #[arg(long)]
    pub(super) remove_static: bool,
    /// The cells each way between a cell and the ring that gives its noise
    #[arg(long, value_name = "CELLS", default_value_t = DEFAULT_GUARD)]
    pub(super) guard: usize,
    /// The width of that ring
    #[arg(long, value_name = "CELLS", default_value_t = DEFAULT_TRAINING)]
    pub(super) training: usize,
    /// How far a detection is over its ring's mean
    #[arg(long, value_name = "DB", default_value_t = DEFAULT_THRESHOLD)]
    pub(super) threshold: f64,
    /// The most detections that a frame lists
    #[arg(long, value_name = "N", default_value_t = DEFAULT_ROOM)]
    pub(super) room: usize,
    /// How to find a detection's angle. iaa may give it several points
    #[arg(long, default_value = "das", value_parser = choices::method(&[Method::DelayAndSum, Method::Iaa]))]
    pub(super) method: Method,
    #[command(flatten)]
    pub(super) beams: BeamArgs,
    /// Write the points to this file [default: the terminal, unless there is another output]
    #[arg(long, value_name = "FILE.csv", value_parser = |path: &str| OutputFile::ending_in(path, "csv"))]
    pub(super) points: Option<OutputFile>,
    /// Draw one frame in this file [default in the example: radar.png]
    #[arg(long, value_name = "MAP.png", value_parser = |path: &str| OutputFile::ending_in(path, "png"))]
    pub(super) plot: Option<OutputFile>,
    /// The frame to draw, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0, requires = "plot")]
    pub(super) plot_frame: usize,
}

impl RadarArgs {
    /// No output can take a recording's place: the power is a small part of it.
    pub(crate) fn files(&self) -> Files<'_> {
        let mut settings = self.beams.files();
        settings.extend(self.capture.iter().map(|capture| ("the recording", capture.path())));
        settings.extend(self.config.iter().map(|config| ("the radar's settings", &**config)));
        Files {
            settings,
            reports: Files::given([("--points", &self.points), ("--plot", &self.plot)]),
            ..Files::default()
        }
    }

    pub(super) fn ranges(&self) -> [f64; 2] {
        [self.beams.min_range, self.beams.max_range.unwrap_or(f64::INFINITY)]
    }
}
