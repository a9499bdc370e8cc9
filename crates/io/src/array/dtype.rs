//! The element types of files, and one value of any of them.

use bytemuck::{Pod, Zeroable};
use half::f16;
use inbounds_runtime::Complex;
use std::fmt;

/// An element type, under NumPy's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "NumPy's names")]
pub enum DType {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Float16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// Evaluates `$body` with `$T` as the [`Scalar`] of a [`DType`].
#[macro_export]
macro_rules! with_scalar {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_scalar!($dtype, $T, $body;
            Bool: $crate::Bool, Int8: i8, Int16: i16, Int32: i32, Int64: i64,
            Uint8: u8, Uint16: u16, Uint32: u32, Uint64: u64,
            Float16: $crate::__f16, Float32: f32, Float64: f64,
            Complex64: $crate::__Complex<f32>, Complex128: $crate::__Complex<f64>)
    };
    ($dtype:expr, $T:ident, $body:expr; $($name:ident: $type:ty),+) => {
        match $dtype {$(
            $crate::DType::$name => {
                type $T = $type;
                $body
            }
        )+}
    };
}

impl DType {
    /// Every type.
    pub const ALL: &[Self] = &[
        Self::Bool,
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::Uint8,
        Self::Uint16,
        Self::Uint32,
        Self::Uint64,
        Self::Float16,
        Self::Float32,
        Self::Float64,
        Self::Complex64,
        Self::Complex128,
    ];

    /// What it prints as, such as `float32`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Uint8 => "uint8",
            Self::Uint16 => "uint16",
            Self::Uint32 => "uint32",
            Self::Uint64 => "uint64",
            Self::Float16 => "float16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Complex64 => "complex64",
            Self::Complex128 => "complex128",
        }
    }

    /// The size of an element in bytes.
    pub fn size(self) -> usize {
        with_scalar!(self, T => size_of::<T>())
    }

    /// NumPy's letter for the kind of type.
    pub fn kind(self) -> char {
        match self {
            Self::Bool => 'b',
            Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => 'i',
            Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Uint64 => 'u',
            Self::Float16 | Self::Float32 | Self::Float64 => 'f',
            Self::Complex64 | Self::Complex128 => 'c',
        }
    }

    /// Whether it has two parts.
    pub fn is_complex(self) -> bool {
        self.kind() == 'c'
    }

    /// Whether it is a floating-point type that `float32` parts hold exactly.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Float16 | Self::Float32 | Self::Complex64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An element of any type, with nothing lost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Of an integer type, or `bool`.
    Integer(i128),
    /// Of a real floating-point type.
    Real(f64),
    /// Of a complex type.
    Complex(Complex<f64>),
}

impl Value {
    /// The nearest complex number.
    pub fn complex(self) -> Complex<f64> {
        match self {
            Self::Integer(value) => (value as f64).into(),
            Self::Real(value) => value.into(),
            Self::Complex(value) => value,
        }
    }

    fn real(self) -> Option<f64> {
        Some(self.complex()).filter(|value| value.im == 0.0).map(|value| value.re)
    }

    fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            _ => self.real().filter(|value| value.fract() == 0.0).map(|value| value as i128),
        }
    }

    /// With the fewest digits that give the same `float32` parts back.
    pub fn as_single(self) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, |f, part| write!(f, "{:?}", part as f32)))
    }

    fn write(
        self,
        f: &mut fmt::Formatter<'_>,
        part: impl Fn(&mut fmt::Formatter<'_>, f64) -> fmt::Result,
    ) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Real(value) => part(f, value),
            Self::Complex(Complex { re, im }) => {
                part(f, re)?;
                f.write_str(if im.is_sign_negative() && !im.is_nan() { "-" } else { "+" })?;
                part(f, im.abs())?;
                f.write_str("j")
            }
        }
    }
}

/// With the fewest digits that give the same value back.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |f, part| write!(f, "{part:?}"))
    }
}

/// The Rust type of a [`DType`].
pub trait Scalar: Pod {
    /// Its name at run time.
    const DTYPE: DType;

    /// The same number.
    fn value(self) -> Value;
    /// `value`, rounded if this is a floating-point type. `None` if more than that would be lost.
    fn from_value(value: Value) -> Option<Self>;
}

/// Any byte but 0 is true.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(u8);

macro_rules! scalars {
    ($($type:ty: $dtype:ident),+; |$this:ident| $to:expr, |$value:ident| $from:expr) => {$(
        impl Scalar for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn value(self) -> Value {
                let $this = self;
                $to
            }

            #[inline]
            fn from_value($value: Value) -> Option<Self> {
                $from
            }
        }
    )+};
}

scalars!(Bool: Bool;
    |this| Value::Integer((this.0 != 0).into()),
    |value| value.integer().filter(|value| matches!(value, 0 | 1)).map(|value| Self(value as u8)));
scalars!(i8: Int8, i16: Int16, i32: Int32, i64: Int64, u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64;
    |this| Value::Integer(this.into()),
    |value| value.integer()?.try_into().ok());
scalars!(f16: Float16; |this| Value::Real(this.into()), |value| value.real().map(f16::from_f64));
scalars!(f32: Float32, f64: Float64; |this| Value::Real(this as _), |value| Some(value.real()? as _));
scalars!(Complex<f32>: Complex64, Complex<f64>: Complex128;
    |this| Value::Complex(Complex::new(this.re as _, this.im as _)),
    |value| Some(Self::new(value.complex().re as _, value.complex().im as _)));
