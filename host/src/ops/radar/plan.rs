//! A radar's chain that is ready to run.

use super::angles::Angles;
use super::spectra::Spectra;
use super::{Cloud, Point, Radar, ring};
use crate::ops::RadarElement;
use crate::{Device, Element, Error, ErrorKind, Pinned, Result, Tensor, TensorView};
use inbounds_kernels::signal::radar::detect::{Marks, Ring, detect, list};
use inbounds_kernels::signal::radar::{Detection, Tally};
use std::fmt;

/// A result on the device, and its place on the host.
pub(super) struct Mirrored<T: Element, const N: usize> {
    pub(super) on_device: Tensor<T, N>,
    on_host: Pinned<T, N>,
}

impl<T: Element, const N: usize> Mirrored<T, N> {
    pub(super) fn new(device: &Device, shape: [usize; N]) -> Result<Self> {
        Ok(Self { on_device: device.zeros(shape)?, on_host: device.pinned(shape)? })
    }

    fn start_download(&mut self) -> Result<()> {
        self.on_device.view().download_async(&mut self.on_host)
    }
}

/// The tables and the memory of a [`Radar`], on one device.
///
/// It runs on `[frames, loops, transmitters, receivers, samples]` of `Complex<f32>`, in any layout. Frames of `i16` have
/// the numbers of their [packing](super::Packing) along the last axis.
pub struct Plan {
    shape: [usize; 4],
    /// Of range and of speed.
    steps: [f64; 2],
    ring: Ring,
    warnings: Vec<String>,
    spectra: Spectra,
    /// `[frames, bins, words]`.
    marks: Tensor<Marks, 3>,
    /// Like the power, and written only where a cell is marked.
    noise: Tensor<f32, 3>,
    detections: Mirrored<Detection, 2>,
    tallies: Mirrored<Tally, 1>,
    angles: Option<Angles>,
    /// Those of the last run.
    frames: usize,
}

impl Plan {
    pub(super) fn new(settings: &Radar<'_>, device: &Device) -> Result<Self> {
        let Radar { chirp, shape: shape @ [loops, .., samples], frames, room, .. } = *settings;
        let ((ring, note), bins) = (ring::fit(settings)?, settings.bins());
        let angles = settings
            .beamform
            .map(|beamform| Angles::new(settings, beamform, device))
            .transpose()?;
        let flat = (loops == 3).then(|| "the window keeps only the middle one of 3 loops, so each target shows at every speed".to_owned());
        let doubts = angles.iter().flat_map(|angles| angles.plan.warnings(1));
        Ok(Self {
            shape,
            steps: [chirp.range_step(samples), chirp.speed_step(shape)],
            ring,
            warnings: [chirp.doubt(samples), flat, note]
                .into_iter()
                .flatten()
                .chain(doubts.map(|doubt| doubt.to_string()))
                .collect(),
            spectra: Spectra::new(settings, device)?,
            marks: device.unwritten([frames, bins, loops.div_ceil(32)])?,
            noise: device.unwritten([frames, bins, loops])?,
            detections: Mirrored::new(device, [frames, room])?,
            tallies: Mirrored::new(device, [frames])?,
            angles,
            frames: 0,
        })
    }

    /// Sentences on an unlikely chirp or a frame that is too small, and on the beamformer's reasons for doubt.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The metres from one bin to the next. Bin 0 is at 0.
    pub fn range_step(&self) -> f64 {
        self.steps[0]
    }

    /// The metres per second from one row to the next. Row `loops / 2` is at 0.
    pub fn speed_step(&self) -> f64 {
        self.steps[1]
    }

    /// [`queue`](Self::queue), and then [`clouds`](Self::clouds).
    pub fn run<'a, T: RadarElement>(
        &mut self,
        frames: impl Into<TensorView<'a, T, 5>>,
    ) -> Result<Vec<Cloud>> {
        self.queue(frames).and_then(|()| self.clouds())
    }

    /// Queues the whole chain on up to as many `frames` as were [planned for](Radar::frames). It does not wait, so a graph can
    /// record it.
    pub fn queue<'a, T: RadarElement>(
        &mut self,
        frames: impl Into<TensorView<'a, T, 5>>,
    ) -> Result<()> {
        let frames = frames.into();
        self.check(frames).and_then(|()| self.launch(frames)).map_err(|error| error.within("radar"))
    }

    /// The linear power of the last frames, as `[frames, rows, bins]`.
    pub fn power(&self) -> TensorView<'_, f32, 3> {
        let last = self.spectra.power.view().slice(0, ..self.frames);
        last.and_then(|last| last.permute([0, 2, 1])).expect("it has room for them")
    }

    /// Waits for the last frames, and downloads their points.
    pub fn clouds(&mut self) -> Result<Vec<Cloud>> {
        self.tallies.start_download()?;
        self.detections.start_download()?;
        let peaks = match &mut self.angles {
            Some(Angles { peaks, scan, .. }) => {
                Some((peaks.start_download().and_then(|()| peaks.on_host.wait())?, &*scan))
            }
            None => None,
        };
        let (detections, tallies) = (self.detections.on_host.wait()?, self.tallies.on_host.wait()?);
        let (room, rows, [range_step, speed_step]) =
            (detections.ncols(), self.shape[0] as i32, self.steps);
        let decibels = |power: f32| 10.0 * f64::from(power).log10();
        let cloud = |frame: usize| {
            let (Tally { count, is_spoilt }, mut points) = (tallies[frame], Vec::new());
            for slot in 0..room.min(count as usize) {
                let Detection { bin, speed, power, noise } = detections[[frame, slot]];
                let cell = Point {
                    bin: bin as usize,
                    row: ((speed + rows / 2) % rows) as usize,
                    range: f64::from(bin) * range_step,
                    speed: f64::from(speed) * speed_step,
                    angle: f64::NAN,
                    elevation: f64::NAN,
                    level: decibels(power),
                    snr: decibels(power) - decibels(noise),
                };
                let before = points.len();
                if let Some((peaks, scan)) = &peaks {
                    points.extend(
                        peaks.row(frame * room + slot).iter().filter(|peak| peak.level > 0.0).map(
                            |peak| {
                                let ratios = peak.drops.map(|drop| 1.0 + f64::from(drop));
                                let ([angle, elevation], drop) = (
                                    scan.interpolate(peak.direction as usize, ratios),
                                    decibels(peak.level),
                                );
                                Point {
                                    angle,
                                    elevation,
                                    level: cell.level + drop,
                                    snr: cell.snr + drop,
                                    ..cell
                                }
                            },
                        ),
                    );
                }
                if points.len() == before {
                    points.push(cell);
                }
            }
            points.sort_by(|a, b| b.level.total_cmp(&a.level));
            Cloud {
                points,
                dropped: (count as usize).saturating_sub(room),
                is_spoilt: is_spoilt != 0,
            }
        };
        Ok((0..self.frames).map(cloud).collect())
    }

    fn check<T: RadarElement>(&self, frames: TensorView<'_, T, 5>) -> Result<()> {
        self.noise.device().check_holds("the input", frames.device())?;
        let (shape @ [count, given @ ..], most, mut needed) =
            (frames.shape(), self.noise.shape()[0], self.shape);
        needed[3] *= T::per_sample(self.spectra.packing);
        if given == needed && count <= most {
            return Ok(());
        }
        let message = format!(
            "the input is {} {shape:?}, and the plan takes up to {most} frames of {needed:?} as [loops, transmitters, receivers, {}]",
            T::NAME,
            if needed == self.shape { "samples" } else { "2 numbers for each sample" }
        );
        Err(Error::new(ErrorKind::Shape, message))
    }

    fn launch<T: RadarElement>(&mut self, frames: TensorView<'_, T, 5>) -> Result<()> {
        let (device, count, [_, bins, words]) =
            (frames.device(), frames.shape()[0], self.marks.shape());
        self.frames = count;
        self.spectra.queue(frames)?;
        let power = self.spectra.power.view().slice(0, ..count)?;
        let (mut marks, mut noise) =
            (self.marks.view_mut().slice(0, ..count)?, self.noise.view_mut().slice(0, ..count)?);
        device.launch(detect, (power, self.ring, marks.view_mut(), noise.view_mut()))?;

        let mut detections = self.detections.on_device.view_mut().slice(0, ..count)?;
        let mut tallies = self.tallies.on_device.view_mut().slice(0, ..count)?;
        let marks = marks.view().reshape([count, bins * words])?;
        device.launch(
            list,
            (marks, power, noise.view(), detections.view_mut(), tallies.view_mut()),
        )?;
        self.angles
            .as_mut()
            .map_or(Ok(()), |angles| angles.queue(&self.spectra, detections.view(), tallies.view()))
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({} frames of {:?})", self.noise.shape()[0], self.shape)
    }
}
