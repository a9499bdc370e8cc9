//! The types that device memory can hold.

use crate::abi::Plain;
use crate::sealed::{Builtin, Sealed};
use bytemuck::Pod;
use core::fmt::Debug;
use half::{bf16, f16};
use num_complex::Complex;

/// Plain data, for which every bit pattern is valid: a number, or a struct that derives this trait.
///
/// ```
/// use inbounds_device::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// #[repr(C)]
/// pub struct Body {
///     pub position: [f32; 3],
///     pub mass: f32,
/// }
/// ```
///
/// Fresh memory and races give arbitrary bits, so only the derive can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an `Element`",
    note = "elements are the fixed-width integers, `bf16`, `f16`, `f32`, `f64`, and `Complex` of the last two",
    note = "a struct of those becomes one with `#[derive(Clone, Copy, Debug, PartialEq, Element)]` and `#[repr(C)]`"
)]
pub trait Element: Pod + Debug + PartialEq + Send + Sync + Sealed + Plain {
    /// NumPy's name for the type, or a struct's own.
    const NAME: &'static str;
}

impl<T: Plain> Sealed for T {}

macro_rules! elements {
    ($($type:ty: $name:literal),+ $(,)?) => {$(
        impl Builtin for $type {}

        // SAFETY: it has from 1 to 16 bytes.
        unsafe impl Plain for $type {}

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

/// The size in bytes of the widest single access.
pub(crate) const VECTOR_BYTES: usize = 16;

/// The bytes of each access to a `V`, and so its alignment: the largest power of two up to 16 that divides its size.
pub(crate) const fn unit<V>() -> usize {
    crate::abi::unit_of(size_of::<V>())
}

/// The fewest `T` that make a multiple of 16 bytes.
pub(crate) const fn per_vector<T>() -> usize {
    VECTOR_BYTES / unit::<T>()
}

/// The alignment in bytes that an access to `[T; N]` needs.
pub(crate) const fn vector_alignment<T, const N: usize>() -> usize {
    let bytes = size_of::<[T; N]>();
    assert!(N.is_power_of_two() && bytes <= 64, "a vector is 2^n elements and at most 64 bytes");
    unit::<[T; N]>()
}
