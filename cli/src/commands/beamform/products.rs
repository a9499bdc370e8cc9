//! The files that a map becomes, and what is said about its bins.

use super::args::BeamformArgs;
use super::job::Beams;
use crate::args::Options;
use crate::guard;
use crate::output::{list, warn};
use crate::session::Session;
use anyhow::{Result, bail, ensure};
use inbounds::ops::beamform::Status;
use inbounds_io::{Array, Destination, OutputFile};
use inbounds_maps::{Levels, peaks, shown_bins};
use ndarray::{ArrayView3, aview1, s};
use std::ops::Range;

pub(super) struct Products<'a> {
    args: &'a BeamformArgs,
    options: &'a Options,
    bins: usize,
    snapshots: usize,
    range_step: Option<f64>,
    /// The bins of the peak list and the plot.
    shown: Range<usize>,
}

impl<'a> Products<'a> {
    /// Fails before any work if a file other than `-o`'s could not be made.
    pub(super) fn new(
        args: &'a BeamformArgs,
        options: &'a Options,
        plot: Option<&OutputFile>,
        [bins, snapshots]: [usize; 2],
        range_step: Option<f64>,
    ) -> Result<Self> {
        let shown = shown_bins(bins, range_step, args.beams.min_range, args.beams.max_range);
        let last = bins.saturating_sub(1) as f64 * range_step.unwrap_or(1.0);
        ensure!(
            shown.start < bins.max(1),
            "--min-range is {}, and the last bin is at {last}{}",
            args.beams.min_range,
            if range_step.is_some() { " m" } else { ": without --range-step, ranges are in bins" }
        );
        ensure!(bins == 0 || !shown.is_empty(), "no bin lies between --min-range and --max-range");
        ensure!(bins > 0 || plot.is_none(), "there is no bin to plot");
        let products = Self { args, options, bins, snapshots, range_step, shown };
        if let Some(amplitudes) = &args.amplitudes {
            amplitudes.check_writable(&products.amplitude_shape())?;
        }
        args.peaks.iter().chain(plot).try_for_each(OutputFile::check_writable)?;
        Ok(products)
    }

    /// That of the power.
    pub(super) fn shape(&self) -> Vec<usize> {
        let elevations = self.args.beams.elevations.as_ref().map(|sweep| sweep.values.len());
        [self.bins]
            .into_iter()
            .chain(elevations)
            .chain([self.args.beams.angles.values.len()])
            .collect()
    }

    fn amplitude_shape(&self) -> Vec<usize> {
        self.shape().into_iter().chain(Some(self.snapshots).filter(|&count| count > 1)).collect()
    }

    pub(super) fn levels(&self, beams: &'a Beams) -> Result<Levels<'a>> {
        let (angles, elevations) = (&self.args.beams.angles, self.args.beams.elevations.as_ref());
        let shape =
            [self.bins, elevations.map_or(1, |sweep| sweep.values.len()), angles.values.len()];
        Ok(Levels {
            power: ArrayView3::from_shape(shape, beams.power.elements())?.slice_move(s![
                ..self.shown.end,
                ..,
                ..
            ]),
            angles,
            elevations,
            range_step: self.range_step,
            first_bin: self.shown.start,
            dynamic_range: self.args.beams.dynamic_range,
        })
    }

    /// Writes all but the plot. After that, it fails if a bin broke down.
    pub(super) fn deliver(&self, session: &Session<'_>, beams: Beams) -> Result<()> {
        let Self { args, options, .. } = *self;
        let status = &beams.status;
        let bins_with = |wanted: Status| {
            list(["bin", "bins"], (0..status.len()).filter(|&bin| status[bin] == wanted as u8))
        };
        let (broken, not_finite) = (bins_with(Status::Breakdown), bins_with(Status::NotFinite));
        if let (Some(bins), Some(file)) =
            (&broken, guard::in_place(&[&options.output, &args.amplitudes], &[&args.y]))
        {
            bail!(
                "beamform: the covariance is too near singular in {bins}: raise --loading. {file} is an input, so it \
                 is left as it was"
            );
        }
        let found = peaks::find(&self.levels(&beams)?)?;
        if let Some(strongest) = found.first().filter(|_| !session.is_example()) {
            session.report("peak", strongest)?;
        }
        if let Some(file) = &args.peaks {
            file.write(|writer| {
                Ok(peaks::write(writer, &found, args.beams.elevations.is_some())?)
            })?;
        }
        let Beams { power, status, amplitudes } = beams;
        let overflows = power.elements::<f64>().contains(&f64::INFINITY);
        if let (Some(file), Some(array)) = (&args.amplitudes, amplitudes) {
            file.save(&[("amplitudes".to_owned(), array.reshaped(self.amplitude_shape()))])?;
        }
        let mut arrays = vec![("power".to_owned(), power.reshaped(self.shape()))];
        if !options.output.as_ref().is_none_or(Destination::holds_one_array) {
            arrays.push(("status".to_owned(), Array::from_view(status.view().into_dyn())?));
            for (name, sweep) in [
                ("angles", Some(&args.beams.angles)),
                ("elevations", args.beams.elevations.as_ref()),
            ] {
                let Some(sweep) = sweep else { continue };
                arrays.push((name.to_owned(), Array::from_view(aview1(&sweep.values).into_dyn())?));
            }
        }
        session.deliver(&arrays)?;

        if !status.is_empty() && status.iter().all(|&code| code == Status::Zero as u8) {
            warn("every sample is 0, and so is the map");
        }
        if overflows {
            warn("the samples are so large that some powers are infinite: scale them down");
        }
        if let Some(bins) = not_finite {
            warn(format_args!(
                "the samples have NaN or infinity in {bins}, so the map is NaN there"
            ));
        }
        match broken {
            Some(bins) => bail!(
                "beamform: the covariance is too near singular in {bins}, so the map is NaN there: raise --loading"
            ),
            None => Ok(()),
        }
    }
}
