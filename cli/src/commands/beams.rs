//! The options that `beamform` and `radar` share, and the beamformer that they describe.

use crate::args::Options;
use crate::choices::{self, decibels, not_negative, positive};
use crate::output::{note, warn};
use anyhow::{Context, Result, bail};
use inbounds::Complex;
use inbounds::ops::beamform::{self as ops, Beamform, Geometry, Method, Scan, Taper};
use inbounds_io::{Input, Source, Usage};
use inbounds_maps::{Sweep, title};
use inbounds_reference::beamform as reference;
use ndarray::Array3;
use std::path::Path;

/// `y` is the id of each command's input.
#[derive(clap::Args)]
pub(crate) struct BeamArgs {
    /// How often IAA refines its map [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=ops::MAX_ITERATIONS as i64))]
    iterations: Option<u16>,
    /// The part of its mean that is added to the covariance's diagonal [default: 1e-6 for iaa, 1e-3 for
    /// capon]
    #[arg(long, value_name = "L", value_parser = not_negative, allow_hyphen_values = true)]
    loading: Option<f64>,
    /// The weights of das
    #[arg(long, default_value = "none", value_parser = choices::taper())]
    taper: Taper,
    #[command(flatten)]
    pub(super) array: ArrayArgs,
    /// Degrees from broadside, as START:END:STEP with the end left out
    #[arg(long, default_value = inbounds_maps::DEFAULT_ANGLES, allow_hyphen_values = true, requires = "y")]
    pub(super) angles: Sweep,
    /// Degrees above the x-y plane, likewise
    #[arg(long, allow_hyphen_values = true, requires = "y")]
    pub(super) elevations: Option<Sweep>,
    /// The data have the other sign of phase, exp(-j 2 pi p.u)
    #[arg(long, requires = "y")]
    conjugate: bool,
    /// A gain for each element, by which its samples are multiplied
    #[arg(long, value_name = "GAINS", requires = "y")]
    calibration: Option<Source>,
    /// The array holds int16 samples as unsigned ones: take 65536 from each that is 32768 or more
    #[arg(long, requires = "y")]
    signed: bool,
    /// Leave nearer bins out of the list and the plot
    #[arg(long, value_name = "METRES", default_value = "0", value_parser = not_negative, requires = "y")]
    pub(super) min_range: f64,
    /// Leave further bins out of them
    #[arg(long, value_name = "METRES", value_parser = not_negative, requires = "y")]
    pub(super) max_range: Option<f64>,
    /// How far below the strongest level the plot reaches, and beamform's peak list
    #[arg(long, value_name = "DB", default_value_t = inbounds_maps::DEFAULT_DYNAMIC_RANGE, value_parser = decibels)]
    pub(super) dynamic_range: f64,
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
    /// The frequency of the wave; a given spacing or position is then in metres
    #[arg(long, value_name = "HZ", value_parser = positive, requires = "y")]
    pub(super) carrier: Option<f64>,
}

impl BeamArgs {
    /// The files that they name, each with what it holds.
    pub(super) fn files(&self) -> Vec<(&'static str, &Path)> {
        let ArrayArgs { positions, tx, rx, .. } = &self.array;
        let all = [
            ("the positions", positions),
            ("the transmitters' positions", tx),
            ("the receivers' positions", rx),
            ("the gains", &self.calibration),
        ];
        all.iter().filter_map(|&(what, file)| Some((what, file.as_ref()?.path()))).collect()
    }

    /// Refuses an option that the method cannot honour, and notes one that it does not need.
    pub(super) fn check(&self, method: Method) -> Result<()> {
        if self.taper != Taper::None && method != Method::DelayAndSum {
            bail!(Usage(format!(
                "--taper is for --method das: {} chooses its own weights",
                title(method)
            )));
        }
        if self.iterations.is_some() && method != Method::Iaa {
            note("--iterations changes only IAA");
        }
        for sweep in [&self.angles].into_iter().chain(&self.elevations) {
            if sweep.values.len() <= 2 && sweep.step.abs() > 1.0 {
                note(format_args!(
                    "the scan has only {:?}: the step comes last, as in -60:60:0.5",
                    sweep.values
                ));
            }
        }
        if self.loading.is_some() && method == Method::DelayAndSum {
            note("--loading changes only Capon and IAA");
        }
        Ok(())
    }

    pub(super) fn scan(&self) -> Result<Scan> {
        let elevations = self.elevations.as_ref().map_or(vec![0.0], |sweep| sweep.values.clone());
        Ok(Scan::grid(self.angles.values.clone(), elevations)
            .map_err(|error| Usage(error.to_string()))?)
    }

    pub(super) fn is_signed(&self) -> bool {
        self.signed
    }

    /// Applies `--signed` to complex samples. Without it, warns if they seem to need it, and returns whether it has.
    pub(super) fn settle_sign(&self, input: &mut Input, may_warn: bool) -> Result<bool> {
        if self.signed {
            input.array.make_signed().context(input.name.clone())?;
        } else if may_warn && input.array.looks_unsigned() {
            warn(format_args!(
                "{}: its numbers crowd both ends of 0 to 65535, as int16 samples do that were saved as unsigned, and each \
                 negative one then reads as a huge one: give --signed",
                input.name
            ));
            return Ok(true);
        }
        Ok(false)
    }
}

/// A beamformer's settings.
#[derive(Clone)]
pub(super) struct Beamformer<'a> {
    pub(super) args: &'a BeamArgs,
    pub(super) method: Method,
    pub(super) geometry: Geometry,
    pub(super) scan: Scan,
    gains: Option<Vec<Complex<f64>>>,
    pub(super) smoothing: Option<usize>,
    /// In wavelengths.
    pub(super) focus: Option<f64>,
}

impl<'a> Beamformer<'a> {
    pub(super) fn new(
        args: &'a BeamArgs,
        options: &Options,
        method: Method,
        geometry: Geometry,
    ) -> Result<Self> {
        let gains = args
            .calibration
            .as_ref()
            .map(|file| super::antennas::gains(file, options))
            .transpose()?;
        Ok(Self { args, method, geometry, scan: args.scan()?, gains, smoothing: None, focus: None })
    }

    fn taper(&self) -> Taper {
        if self.method == Method::DelayAndSum { self.args.taper } else { Taper::None }
    }

    pub(super) fn iterations(&self) -> usize {
        self.args.iterations.map_or(ops::DEFAULT_ITERATIONS, usize::from)
    }

    fn loading(&self) -> f64 {
        self.args.loading.unwrap_or(self.method.default_loading())
    }

    pub(super) fn settings(&self) -> Beamform<'_> {
        let mut settings = Beamform::new(self.method, &self.geometry, &self.scan);
        settings = settings.iterations(self.iterations()).loading(self.loading());
        settings = settings.taper(self.taper()).conjugate(self.args.conjugate);
        settings = self.gains.iter().fold(settings, |settings, gains| settings.calibration(gains));
        settings = self.smoothing.into_iter().fold(settings, Beamform::smoothing);
        self.focus.into_iter().fold(settings, Beamform::focus)
    }

    /// The reference's maps of `[elements, bins, snapshots]`.
    pub(super) fn expected(
        &self,
        mut y: Array3<Complex<f64>>,
    ) -> Result<inbounds_reference::Expected> {
        for (mut channel, &gain) in y.outer_iter_mut().zip(self.gains.iter().flatten()) {
            channel *= gain;
        }
        if self.args.conjugate {
            y.mapv_inplace(|sample| sample.conj());
        }
        let mut positions = self.geometry.positions().to_vec();
        if let Some(members) = self.smoothing {
            (y, positions) = reference::smoothed(&y, &positions, members);
        }
        let method = match self.method {
            Method::Iaa => reference::Method::Iaa(self.iterations(), self.loading()),
            Method::DelayAndSum => reference::Method::DelayAndSum(
                self.taper().weights(&Geometry::new(positions.clone())?)?,
            ),
            Method::Capon => reference::Method::Capon(self.loading()),
            other => bail!("--check has no reference for {other}"),
        };
        let directions = reference::directions(self.scan.angles(), self.scan.elevations());
        Ok(reference::focused(&y, &positions, &directions, &method, self.focus).power)
    }
}
