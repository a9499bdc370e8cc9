//! The types that device memory can hold.

use crate::sealed::Sealed;
use bytemuck::Pod;
use core::fmt::Debug;
use half::{bf16, f16};
use num_complex::Complex;

/// Plain data of 1, 2, 4, 8 or 16 bytes, for which every bit pattern is valid.
///
/// Fresh memory and races give arbitrary bits, so the trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type",
    note = "elements are the fixed-width integers, `bf16`, `f16`, `f32`, `f64`, and `Complex` of the last two"
)]
pub trait Element: Pod + Debug + PartialEq + Send + Sync + Sealed {
    /// NumPy's name for the type.
    const NAME: &'static str;
}

macro_rules! elements {
    ($($type:ty: $name:literal),+ $(,)?) => {$(
        impl Sealed for $type {}

        impl Element for $type {
            const NAME: &'static str = $name;
        }
    )+};
}

elements! {
    u8: "uint8", u16: "uint16", u32: "uint32", u64: "uint64",
    i8: "int8", i16: "int16", i32: "int32", i64: "int64",
    bf16: "bfloat16", f16: "float16",
    f32: "float32", f64: "float64", Complex<f32>: "complex64", Complex<f64>: "complex128",
}

/// An element that can be added to atomically. Integers wrap.
///
/// In global memory the GPU flushes subnormal `f32` terms to zero.
pub trait AtomicElement: Element {
    #[doc(hidden)]
    const IS_FLOAT: bool;
}

impl AtomicElement for u32 {
    const IS_FLOAT: bool = false;
}

impl AtomicElement for i32 {
    const IS_FLOAT: bool = false;
}

impl AtomicElement for f32 {
    const IS_FLOAT: bool = true;
}

/// The size in bytes of the widest single access.
pub(crate) const VECTOR_BYTES: usize = 16;

/// The alignment in bytes that an access to `[T; N]` needs.
pub(crate) const fn vector_alignment<T, const N: usize>() -> usize {
    let bytes = size_of::<[T; N]>();
    assert!(N.is_power_of_two() && bytes <= 64, "a vector is 2^n elements and at most 64 bytes");
    if bytes < VECTOR_BYTES { bytes } else { VECTOR_BYTES }
}
