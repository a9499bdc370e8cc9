//! The directions of a plan's detections.

use super::plan::Mirrored;
use super::spectra::{Spectra, hann};
use super::{Radar, bad_setting};
use crate::ops::beamform::{self, Beamform, Method, Scan};
use crate::{Complex, Device, Error, ErrorKind, Result, Tensor, TensorView};
use inbounds_kernels::signal::radar::angles::{Peak, snapshots, strongest_peaks};
use inbounds_kernels::signal::radar::{Detection, Tally};

/// The most points that IAA gives a cell.
const MOST_PEAKS: usize = 4;
/// The least power of one, over the strongest's. Weaker peaks come from noise and from errors of calibration.
const FLOOR: f64 = 0.1;

pub(super) struct Angles {
    pub(super) plan: beamform::Plan,
    pub(super) scan: Scan,
    window: Tensor<f32, 1>,
    /// `[frames, room, channels]`.
    snapshots: Tensor<Complex<f32>, 3>,
    /// These have a row for each slot of each frame.
    maps: Tensor<f64, 2>,
    statuses: Tensor<u8, 1>,
    pub(super) peaks: Mirrored<Peak, 2>,
}

impl Angles {
    pub(super) fn new(
        settings: &Radar<'_>,
        beamform: Beamform<'_>,
        device: &Device,
    ) -> Result<Self> {
        let Radar { shape: [loops, transmitters, receivers, _], frames, room, .. } = *settings;
        let (plan, channels, slots) =
            (beamform.plan(device)?, transmitters * receivers, frames.saturating_mul(room));
        if plan.elements() != channels {
            let message = format!(
                "a frame has {transmitters} transmitters and {receivers} receivers, so the array needs {channels} elements, but it has {}",
                plan.elements()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let peaks = match beamform.method {
            Method::DelayAndSum => 1,
            Method::Iaa => {
                if beamform.iterations == 0 {
                    1
                } else {
                    MOST_PEAKS
                }
            }
            Method::Capon => {
                return bad_setting(
                    "a cell has one snapshot, which is too few for Capon: use delay-and-sum or IAA",
                );
            }
        };
        Ok(Self {
            scan: beamform.scan.clone(),
            window: device.upload(&hann(loops))?,
            snapshots: device.unwritten([frames, room, channels])?,
            maps: device.unwritten([slots, plan.directions()])?,
            statuses: device.unwritten([slots])?,
            peaks: Mirrored::new(device, [slots, peaks])?,
            plan,
        })
    }

    pub(super) fn queue(
        &mut self,
        spectra: &Spectra,
        detections: TensorView<'_, Detection, 2>,
        tallies: TensorView<'_, Tally, 1>,
    ) -> Result<()> {
        let (device, [count, room]) = (tallies.device(), detections.shape());
        let [_, bins, transmitters, receivers, loops] = spectra.cube.shape();
        let (channels, slots) = (transmitters * receivers, count * room);
        let cube =
            spectra.cube.view().slice(0, ..count)?.reshape([count, bins, channels, loops])?;
        let mut y = self.snapshots.view_mut().slice(0, ..count)?;
        device.launch(
            snapshots,
            (
                cube,
                self.window.view(),
                receivers as u32,
                spectra.removes_static,
                detections,
                tallies,
                y.view_mut(),
            ),
        )?;

        let (mut maps, statuses) =
            (self.maps.view_mut().slice(0, ..slots)?, self.statuses.view_mut().slice(0, ..slots)?);
        self.plan.run_into(
            y.view().reshape([slots, channels, 1])?.permute([1, 0, 2])?,
            maps.view_mut(),
            statuses,
        )?;
        let peaks = self.peaks.on_device.view_mut().slice(0, ..slots)?;
        device.launch(strongest_peaks, (maps.view(), self.scan.sky(), FLOOR, peaks))
    }
}
