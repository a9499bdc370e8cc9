//! The operations that ship with inbounds.
//!
//! Each takes tensors or views in any layout, queues its work on their device, and has a form that
//! writes into the caller's tensor.

pub mod beamform;
mod check;
mod fft;
pub(crate) mod lu;
pub(crate) mod matmul;
mod mlp;
mod named;
pub mod radar;
mod scale;
mod softmax;
pub mod train;

pub use fft::Fft;
pub use inbounds_runtime::copy;
pub use lu::{LogDeterminant, Lu, Transpose, inverse, inverse_into, solve, solve_into};
pub use matmul::{Matmul, Precision};
pub use mlp::{Layer, Mlp};
pub use scale::{scale, scale_into};

use crate::kernel::{Float, Real};
use crate::sealed::Sealed;
use crate::{Complex, Element, bf16, f16};

/// What is applied to the result of a product. Each passes NaN on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activation {
    /// Nothing.
    #[default]
    None,
    /// x, or 0 below 0.
    Relu,
    /// tanh x.
    Tanh,
    /// 1 / (1 + e^-x).
    Sigmoid,
    /// x times the standard normal distribution function of x: the exact form, not the tanh one.
    Gelu,
    /// e^x over the sum of e^x along the row. It takes a second launch; the others are fused.
    Softmax,
}

named::names!(Activation, "activation": None "none", Relu "relu", Tanh "tanh", Sigmoid "sigmoid", Gelu "gelu", Softmax "softmax");

/// An element type that [`Matmul`] takes: a [`MatmulElement`], `Complex<f32>` or `Complex<f64>`.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait ProductElement: Element + matmul::Kernels + Sealed {
    /// The type of `alpha` and `beta`: `f32` for the 16-bit types, and else the type itself.
    type Scalar: Element;
}

/// A real element type that [`Matmul`] and [`Mlp`] take: [`bf16`], [`f16`](struct@f16), `f32` or `f64`.
pub trait MatmulElement: Float + ProductElement {}

/// An element type that a network can be [trained](train) in: `f32` or `f64`.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait TrainElement: MatmulElement<Scalar = Self> + Real + train::Kernels {}

/// An element type that [`scale`] takes: `f32`, `f64` or their [`Complex`] types.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait ScaleElement: Element + scale::Kernels + Sealed {}

/// An element type that a beamformer's samples can have: `Complex<f32>` or `Complex<f64>`.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait BeamformElement: Element + beamform::Kernels + radar::Windows + Sealed {}

/// An element type that [`Fft`] takes: `f32`, `f64` or their [`Complex`] types.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait FftElement: Element + fft::Kernels<<Self as FftElement>::Spectrum> + Sealed {
    /// The complex type of its precision.
    type Spectrum: FftElement<Spectrum = Self::Spectrum>;
}

/// An element type that a radar's frames can have: `i16` or `Complex<f32>`.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait RadarElement: Element + radar::Samples + Sealed {}

macro_rules! fft_elements {
    ($($type:ty: $part:ty),+) => {$(
        impl FftElement for $type {
            type Spectrum = Complex<$part>;
        }
    )+};
}

fft_elements!(f32: f32, f64: f64, Complex<f32>: f32, Complex<f64>: f64);

/// An element type that [`Lu`] takes: `f32`, `f64` or their [`Complex`] types.
#[allow(private_bounds, reason = "the kernels are no part of the interface")]
pub trait LuElement: Element + lu::Kernels + lu::Products + Sealed {
    /// The type itself, or that of its parts.
    type Real: LuElement;
}

impl LuElement for f32 {
    type Real = f32;
}

impl LuElement for f64 {
    type Real = f64;
}

impl LuElement for Complex<f32> {
    type Real = f32;
}

impl LuElement for Complex<f64> {
    type Real = f64;
}

macro_rules! product_elements {
    ($($type:ty: $scalar:ty),+) => {$(
        impl ProductElement for $type {
            type Scalar = $scalar;
        }
    )+};
}

product_elements!(bf16: f32, f16: f32, f32: f32, f64: f64, Complex<f32>: Self, Complex<f64>: Self);

impl Sealed for i16 {}
impl Sealed for bf16 {}
impl Sealed for f16 {}
impl Sealed for f32 {}
impl Sealed for f64 {}
impl Sealed for Complex<f32> {}
impl Sealed for Complex<f64> {}
impl MatmulElement for bf16 {}
impl MatmulElement for f16 {}
impl MatmulElement for f32 {}
impl MatmulElement for f64 {}
impl TrainElement for f32 {}
impl TrainElement for f64 {}
impl BeamformElement for Complex<f32> {}
impl BeamformElement for Complex<f64> {}
impl RadarElement for i16 {}
impl RadarElement for Complex<f32> {}
impl ScaleElement for f32 {}
impl ScaleElement for f64 {}
impl ScaleElement for Complex<f32> {}
impl ScaleElement for Complex<f64> {}
