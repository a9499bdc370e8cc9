//! Beamforming by delay-and-sum, Capon (MVDR) and IAA, in `f64` whatever the type of the samples.
//!
//! A bin is one set of snapshots, and bins are independent. Every sum has a fixed order, so results are deterministic.

pub mod capon;
pub mod delay_and_sum;
pub mod iaa;
pub mod pairs;
pub mod products;
pub mod smoothing;
pub mod toeplitz;
pub mod triangle;

mod bin;
mod covariance;
mod factor;
mod fourier;
mod levinson;

use inbounds_device::prelude::*;

axes! {
    /// One set of snapshots, such as a range bin.
    pub Bin,
    /// An element of the array.
    pub Channel,
    /// One sample from every element.
    pub Snapshot,
    /// A direction of the scan.
    pub Direction,
    /// A column of the steering table: the scan's directions, and then any guards.
    pub Column,
    /// A column and its conjugate.
    pub Pair,
    /// A tile's worth of channels.
    pub Group,
    /// Pairs that lie side by side in the table.
    pub Strip,
    /// A place in a strip, or among a root's powers.
    pub Place,
    /// A tile of a triangle.
    pub TileNumber,
    /// An entry of a tile.
    pub Entry,
    /// The real or the imaginary part.
    pub Part,
    /// An element of a subarray.
    pub Member,
    /// A snapshot of one subarray, forwards or backwards.
    pub Look,
}

/// The outcome of a bin.
pub mod status {
    /// Its map is computed.
    pub const DONE: u8 = 0;
    /// Its samples are all zero, and so is its map.
    pub const ZERO: u8 = 1;
    /// A sample is NaN or infinite, and its map is NaN.
    pub const NOT_FINITE: u8 = 2;
    /// Its covariance is not positive definite as rounded, and its map is NaN.
    pub const BREAKDOWN: u8 = 3;
}

type C = Complex<f64>;

const ZERO: C = Complex::new(0.0, 0.0);
const ONE: C = Complex::new(1.0, 0.0);

#[inline(always)]
fn times_i(a: C) -> C {
    Complex::new(-a.im, a.re)
}

/// Whether `value` can be a pivot or a denominator: it and its reciprocal are positive normal numbers.
#[inline(always)]
fn is_positive(value: f64) -> bool {
    (0x0010_0000..0x7fd0_0000).contains(&((value.to_bits() >> 32) as u32))
}
