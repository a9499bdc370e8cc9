//! The two FFTs of a plan: their tables, their memory and their launches.

use super::{Packing, Radar};
use crate::index::WHOLE;
use crate::ops::fft::Kernels;
use crate::{Complex, Device, Element, Result, Tensor, TensorView};
use inbounds_kernels::signal::fft::passes::{MAX_RADIX, Passes, STRIP};
use inbounds_kernels::signal::radar::doppler::doppler_power;
use inbounds_kernels::signal::radar::range::{packing, range_spectra};
use ndarray::{Array1, Array2};
use std::f64::consts::TAU;

type C = Complex<f32>;

/// The points that suit a block.
const POINTS: usize = 4096;
/// The most lines in one, which bounds its shared memory where lines are short and padded.
const MOST_LINES: usize = 32;

/// The types that frames can have.
pub(crate) trait Samples: Element {
    /// How many of them make a sample.
    fn per_sample(packing: Packing) -> usize;

    /// `frames`, in the place of its type.
    fn sides(
        frames: TensorView<'_, Self, 5>,
    ) -> (Option<TensorView<'_, i16, 5>>, Option<TensorView<'_, C, 5>>);
}

impl Samples for i16 {
    fn per_sample(packing: Packing) -> usize {
        if packing == Packing::Real { 1 } else { 2 }
    }

    fn sides(
        frames: TensorView<'_, Self, 5>,
    ) -> (Option<TensorView<'_, i16, 5>>, Option<TensorView<'_, C, 5>>) {
        (Some(frames), None)
    }
}

impl Samples for C {
    fn per_sample(_: Packing) -> usize {
        1
    }

    fn sides(
        frames: TensorView<'_, Self, 5>,
    ) -> (Option<TensorView<'_, i16, 5>>, Option<TensorView<'_, C, 5>>) {
        (None, Some(frames))
    }
}

/// The symmetric Hann window, whose sum is 1. Under 3 points it is flat.
pub(super) fn hann(len: usize) -> Array1<f32> {
    let gaps = len as f64 - 1.0;
    let weight = |n: usize| {
        if len < 3 { 1.0 / len as f64 } else { (1.0 - (TAU * n as f64 / gaps).cos()) / gaps }
    };
    Array1::from_shape_fn(len, |n| weight(n) as f32)
}

/// A windowed FFT, of so many `lines` in a block.
struct Windowed {
    passes: Passes,
    lines: usize,
    window: Tensor<f32, 2>,
    twiddles: Tensor<C, 2>,
    butterflies: Tensor<u32, 1>,
}

impl Windowed {
    fn new(device: &Device, len: usize, lines: usize, ends_across: bool) -> Result<Self> {
        let (passes, hann) = (Passes::new(len, lines, [false, ends_across]), hann(len));
        let ([strips, count], starts) = (passes.table_sizes(), passes.input_shape()[1]);
        let weight = |(start, leg)| hann.get(start + leg * starts).copied().unwrap_or(0.0);
        let window = device.upload(&Array2::from_shape_fn([starts, MAX_RADIX], weight))?;
        let (mut twiddles, mut butterflies) =
            (device.unwritten([strips, STRIP])?, device.unwritten([count])?);
        C::fill_tables(passes, twiddles.view_mut(), butterflies.view_mut())?;
        Ok(Self { passes, lines, window, twiddles, butterflies })
    }

    fn shared_len(&self) -> usize {
        self.lines * self.passes.line_pitch()
    }
}

pub(super) struct Spectra {
    range: Windowed,
    doppler: Windowed,
    pub(super) packing: Packing,
    q_first: bool,
    pub(super) removes_static: bool,
    /// `[frames, bins, transmitters, receivers, loops]`, with the mirrored bins of real samples too.
    pub(super) cube: Tensor<C, 5>,
    /// `[frames, bins, rows]`.
    pub(super) power: Tensor<f32, 3>,
}

impl Spectra {
    pub(super) fn new(settings: &Radar<'_>, device: &Device) -> Result<Self> {
        let Radar { shape: [loops, transmitters, receivers, samples], frames, packing, .. } =
            *settings;
        let (bins, channels) = (settings.bins(), transmitters * receivers);
        // A block takes half as many chirps if the SMs would else not all have work.
        let is_few = frames.saturating_mul(channels * loops * samples)
            < POINTS * device.info().multiprocessors;
        let [chirps, fitting] = [(POINTS >> usize::from(is_few)) / samples, POINTS / loops]
            .map(|lines| lines.clamp(1, MOST_LINES));
        // A block takes several bins only if that leaves no SM idle.
        let spare = frames.saturating_mul(bins) / (4 * device.info().multiprocessors);
        let lines = ((fitting / channels).min(spare).max(1) * channels).min(fitting);
        Ok(Self {
            range: Windowed::new(
                device,
                samples,
                1 << chirps.min(loops.next_power_of_two()).ilog2(),
                true,
            )?,
            doppler: Windowed::new(device, loops, lines, false)?,
            packing,
            q_first: settings.q_first && packing != Packing::Real,
            removes_static: settings.remove_static,
            cube: device.unwritten([frames, samples, transmitters, receivers, loops])?,
            power: device.unwritten([frames, bins, loops])?,
        })
    }

    /// Fills the first frames of the cube and the power. The shape of `frames` is checked.
    pub(super) fn queue<T: Samples>(&mut self, frames: TensorView<'_, T, 5>) -> Result<()> {
        let (device, [count, loops, transmitters, receivers, _]) =
            (frames.device(), frames.shape());
        let (numbers, samples) = T::sides(frames.permute([0, 2, 3, 1, 4])?);
        let packing = match self.packing {
            Packing::Pairs => packing::PAIRS,
            Packing::TwoLanes => packing::TWO_LANES,
            Packing::Real => packing::REAL,
        };
        let (mut cube, fft) = (self.cube.view_mut().slice(0, ..count)?, &self.range);
        let [taps, ends] = fft.passes.output_shape();
        let by_butterfly =
            cube.view_mut().reshape([count, taps, ends, transmitters, receivers, loops])?;
        let tiles =
            by_butterfly.permute([0, 3, 4, 5, 2, 1])?.tiles([1, 1, 1, fft.lines, WHOLE, WHOLE]);
        device.launch(
            range_spectra,
            (
                numbers,
                samples,
                packing,
                self.q_first,
                fft.window.view(),
                tiles,
                fft.passes,
                fft.twiddles.view(),
                fft.butterflies.view(),
                fft.shared_len(),
                fft.lines,
            ),
        )?;

        let (channels, fft) = (transmitters * receivers, &self.doppler);
        let [legs, starts] = fft.passes.input_shape();
        let lines = cube
            .view()
            .reshape([count, cube.shape()[1] * channels, legs, starts])?
            .permute([0, 1, 3, 2])?;
        // The two halves of a warp then write to different banks.
        let pitch = loops | 16;
        (0..channels).step_by(fft.lines).try_for_each(|first| {
            let power = self.power.view_mut().slice(0, ..count)?;
            let tiles = power.tiles([1, (fft.lines / channels).max(1), WHOLE]);
            let [channels, first, taken] =
                [channels, first, fft.lines.min(channels - first)].map(|count| count as u32);
            let (window, twiddles, butterflies) =
                (fft.window.view(), fft.twiddles.view(), fft.butterflies.view());
            let arguments = (
                lines,
                channels,
                first,
                taken,
                self.removes_static,
                window,
                tiles,
                fft.passes,
                twiddles,
                butterflies,
                pitch as u32,
                fft.shared_len(),
                fft.lines,
                fft.lines * pitch,
            );
            device.launch(doppler_power, arguments)
        })
    }
}
