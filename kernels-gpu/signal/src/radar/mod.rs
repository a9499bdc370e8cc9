//! An FMCW radar's chain in `f32`, from samples to detections and their directions.
//!
//! The samples are read once. Their range spectra, the *cube*, are written once and read once. The Doppler spectra never
//! reach global memory: only their power does, and the few cells that need them are transformed again.

pub mod angles;
pub mod detect;
pub mod doppler;
pub mod range;

mod window;

use inbounds_device::prelude::*;

axes! {
    /// One of the frames that are computed together.
    pub Frame,
    /// A round of chirps, one from each transmitter.
    pub Loop,
    /// A transmitter, in the order of firing.
    pub Transmitter,
    /// A receiver.
    pub Receiver,
    /// A receiver that hears one transmitter.
    pub Channel,
    /// A sample of a chirp, or a part of one.
    pub Number,
    /// A range.
    pub Bin,
    /// A speed. Zero is in row `loops / 2`.
    pub Doppler,
    /// 32 rows of a bin.
    pub Word,
    /// A place in a frame's list of detections.
    pub Slot,
    /// One of a detection's peaks, from the strongest.
    pub Rank,
}

type C = Complex<f32>;

const ZERO: C = Complex::new(0.0, 0.0);

/// A cell that stands out from its ring.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Detection {
    /// Its range.
    pub bin: u32,
    /// Its row, counted from zero speed.
    pub speed: i32,
    /// Its own.
    pub power: f32,
    /// The mean power of the ring.
    pub noise: f32,
}

/// What a frame's detection found.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Tally {
    /// The detections, with any that the list has no room for.
    pub count: u32,
    /// 1 if some power is NaN or infinite. The count is then 0.
    pub is_spoilt: u32,
}
