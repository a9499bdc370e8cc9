//! A bin's input samples and output map, for every method.

use super::{C, Channel, Direction, Snapshot, status};
use inbounds_device::loops::{anchor, below, share, thread_index};
use inbounds_device::prelude::*;

/// A word for each warp of the largest block.
pub(super) type ReduceScratch<'a> = Shared<'a, [u32; 16]>;

/// The upper word of infinity.
const INFINITE: u32 = 0x7ff0_0000;

/// The samples of one bin, calibrated, and scaled by a power of two.
#[derive(Clone, Copy)]
pub(super) struct Samples<'a, T> {
    values: View<'a, Complex<T>, (Channel, Snapshot)>,
    gains: View<'a, C, Channel>,
    /// The biased exponent of the factor that undoes the scale.
    exponent: u32,
}

impl<'a, T: Real> Samples<'a, T>
where
    Complex<T>: Element,
{
    #[inline(always)]
    pub(super) fn new(
        values: View<'a, Complex<T>, (Channel, Snapshot)>,
        gains: View<'a, C, Channel>,
    ) -> Self {
        Self { values, gains, exponent: 1023 }
    }

    #[inline(always)]
    pub(super) fn channels(&self) -> usize {
        anchor(self.values.shape().0.0)
    }

    #[inline(always)]
    pub(super) fn snapshots(&self) -> usize {
        anchor(self.values.shape().1.0)
    }

    #[inline(always)]
    pub(super) fn get(&self, channel: usize, snapshot: usize) -> C {
        let Complex { re, im } = self.values.get((Channel(channel), Snapshot(snapshot)));
        let scale = f64::from_bits(u64::from(2046 - hint::anchor(self.exponent)) << 52);
        Complex::new(re.into(), im.into()).fused_mul(self.gains.get(Channel(channel))) * scale
    }

    /// The upper 32 bits of the largest real or imaginary magnitude among every `step`-th sample from `first`. As an
    /// integer, NaN ranks above infinity, and only zero gives 0.
    #[inline(always)]
    pub(super) fn magnitude(&self, first: usize, step: usize) -> u32 {
        let word = |part: f64| {
            let bits = part.to_bits();
            (bits >> 32) as u32 & i32::MAX as u32 | u32::from(bits as u32 != 0)
        };
        let channels = (self.channels() as u32).max(1);
        let (mut channel, mut snapshot, mut largest) = (first as u32, 0, 0);
        loop {
            (channel, snapshot) = (channel % channels, snapshot + (channel / channels) as usize);
            if snapshot >= self.snapshots() {
                return largest;
            }
            let sample = self.get(channel as usize, snapshot);
            largest = largest.max(word(sample.re)).max(word(sample.im));
            channel += step as u32;
        }
    }

    /// Scales the samples to about 1 by a power of two, so that no product of an adaptive method leaves
    /// the range of `f64`. Returns their status.
    #[inline(always)]
    pub(super) fn normalise(&mut self, of_warps: ReduceScratch) -> u8 {
        let magnitude =
            block::reduce(self.magnitude(thread_index(), block::size()), u32::max, of_warps);
        self.exponent = (magnitude >> 20).clamp(1, 2045);
        status_of(magnitude)
    }

    /// One over the number of snapshots.
    #[inline(always)]
    pub(super) fn mean(&self) -> f64 {
        1.0 / f64::from(self.snapshots() as u32)
    }

    /// The power of two that undoes the scale.
    #[inline(always)]
    pub(super) fn unscale(&self) -> f64 {
        f64::from_bits(u64::from(hint::anchor(self.exponent)) << 52)
    }
}

/// The status of samples with this [`Samples::magnitude`].
#[inline(always)]
pub(super) fn status_of(magnitude: u32) -> u8 {
    match magnitude {
        0 => status::ZERO,
        INFINITE.. => status::NOT_FINITE,
        _ => status::DONE,
    }
}

/// The bin's status: `input_status`, unless some thread saw a breakdown.
#[inline(always)]
pub(super) fn outcome(input_status: u8, is_definite: bool, of_warps: ReduceScratch) -> u8 {
    let mine = if is_definite { input_status } else { status::BREAKDOWN };
    block::reduce(mine.into(), u32::max, of_warps) as u8
}

/// The results of one bin.
#[derive(Clone, Copy)]
pub(super) struct Map<'a> {
    pub(super) power: ViewMut<'a, f64, Direction>,
    pub(super) amplitudes: Option<ViewMut<'a, C, (Direction, Snapshot)>>,
}

impl Map<'_> {
    #[inline(always)]
    pub(super) fn directions(&self) -> usize {
        self.power.shape().0
    }

    /// Returns the bin's [`outcome`]. Unless that is `DONE`, it fills the map with zeros or NaN.
    #[inline(always)]
    pub(super) fn finish(
        &self,
        input_status: u8,
        is_definite: bool,
        of_warps: ReduceScratch,
    ) -> u8 {
        let outcome = outcome(input_status, is_definite, of_warps);
        self.fill_unless_done(outcome);
        outcome
    }

    #[inline(always)]
    pub(super) fn fill_unless_done(&self, outcome: u8) {
        if outcome != status::DONE {
            let value = if outcome == status::ZERO { 0.0 } else { f64::NAN };
            for direction in share(self.directions()).map(Direction) {
                self.power.set(direction, value);
                let Some(amplitudes) = self.amplitudes else { continue };
                for snapshot in below(amplitudes.shape().1.0).map(Snapshot) {
                    amplitudes.set((direction, snapshot), Complex::new(value, value));
                }
            }
        }
    }
}
