//! Element types: those of the files, and `bfloat16`.

use crate::error::{Result, type_error};
use crate::operand::libraries;
use dlpark::ffi::DLDataType;
use inbounds_io::{DType, Field};
use pyo3::prelude::*;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dtype {
    Plain(DType),
    Bfloat16,
}

impl Dtype {
    fn all() -> impl Iterator<Item = Self> {
        DType::ALL.iter().copied().map(Self::Plain).chain([Self::Bfloat16])
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|dtype| dtype.name() == name)
    }

    /// From a name, or a type of NumPy or PyTorch.
    pub(crate) fn read(given: &Bound<'_, PyAny>) -> Result<Self> {
        let name: String = libraries(given.py())?.call_method1("type_name", (given,))?.extract()?;
        Self::named(&name).map_or_else(|| type_error(format!("inbounds has no type {name}")), Ok)
    }

    pub(crate) fn of_dlpack(DLDataType { code, bits, lanes }: DLDataType) -> Option<Self> {
        let code_of = |dtype: Self| match dtype {
            Self::Bfloat16 => 4,
            Self::Plain(plain) => {
                "iuf  cb".find(plain.kind()).expect("DLPack's order of the kinds")
            }
        };
        Self::all().find(|&dtype| {
            (code_of(dtype), 8 * dtype.size(), 1) == (code.0.into(), bits.into(), lanes)
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plain(plain) => plain.name(),
            Self::Bfloat16 => "bfloat16",
        }
    }

    /// One with the same size and the same place in promotion.
    fn nearest(self) -> DType {
        match self {
            Self::Plain(plain) => plain,
            Self::Bfloat16 => DType::Float16,
        }
    }

    pub(crate) fn size(self) -> usize {
        self.nearest().size()
    }

    pub(crate) fn is_complex(self) -> bool {
        self.nearest().is_complex()
    }

    /// The type to compute in. A product of one 16-bit type stays in that.
    pub(crate) fn promote(field: Field, dtypes: impl Iterator<Item = Self> + Clone) -> Self {
        let keeps = |first: &Self| {
            matches!(field, Field::Product | Field::Real)
                && first.nearest() == DType::Float16
                && dtypes.clone().all(|dtype| dtype == *first)
        };
        let kept = dtypes.clone().next().filter(keeps);
        kept.unwrap_or_else(|| Self::Plain(field.promote(dtypes.map(Self::nearest))))
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Calls a function with a type of the same size as `$dtype` as its generic argument. NumPy aligns each as Rust does.
macro_rules! by_size {
    ($dtype:expr, $function:ident $arguments:tt) => {
        match $dtype.size() {
            1 => $function::<u8> $arguments,
            2 => $function::<u16> $arguments,
            4 => $function::<u32> $arguments,
            8 => $function::<inbounds::Complex<f32>> $arguments,
            _ => $function::<inbounds::Complex<f64>> $arguments,
        }
    };
}
pub(crate) use by_size;

/// The instance of a generic function for `$dtype`, or else the error that it is none of the listed types.
macro_rules! instance {
    ($function:ident, $operation:expr, $dtype:expr, [$($type:ty),+]) => {{
        let names = [$(<$type as inbounds::Element>::NAME),+];
        match names.iter().position(|&name| name == $dtype.name()) {
            Some(index) => Ok([$($function::<$type>),+][index]),
            None => $crate::error::type_error(format!(
                "{}: the type is {}, and must be one of {}", $operation, $dtype, names.join(", ")
            )),
        }
    }};
}
pub(crate) use instance;
