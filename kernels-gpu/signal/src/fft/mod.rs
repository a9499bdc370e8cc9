//! The FFT of lines that fit shared memory, and the parts from which the host builds longer ones.

pub mod lines;
pub mod passes;
pub mod pointwise;
pub mod tables;

mod butterfly;
mod roots;

use core::ops::{Add, Mul, Sub};
use inbounds_device::prelude::*;

axes! {
    /// The first of two axes along which a block has one position.
    pub Outer,
    /// The second of them.
    pub Inner,
    /// A sequence to transform. A block takes several.
    pub Line,
    /// A position in the input.
    pub Point,
    /// A position in the spectrum, which may be cut short.
    pub Frequency,
    /// A butterfly of a line's first pass.
    pub Start,
    /// One of its points.
    pub Leg,
    /// A butterfly of a line's last pass.
    pub End,
    /// One of its results.
    pub Tap,
    /// The twiddle factors of a warp's worth of butterflies.
    pub Strip,
    /// A place in a strip.
    pub Place,
    /// A butterfly of a line, counted through all passes.
    pub Butterfly,
}

/// The operators of `Complex<T>`, which a bound of `Real` on `T` does not bring.
pub trait Arithmetic<T>:
    Element + Add<Output = Self> + Sub<Output = Self> + Mul<T, Output = Self>
{
}

impl Arithmetic<f32> for Complex<f32> {}
impl Arithmetic<f64> for Complex<f64> {}

/// `value`, with each part times its own factor. That scales it, and can conjugate it.
#[inline(always)]
fn by_parts<T: Real>(value: Complex<T>, factors: Complex<T>) -> Complex<T> {
    Complex::new(value.re * factors.re, value.im * factors.im)
}
