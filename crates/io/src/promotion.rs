//! The type that an operation computes in.

use crate::report::note;
use crate::{DType, Input};
use anyhow::{Result, bail};
use std::fmt;

/// An error in what was asked for, and not in the data.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// The numbers that an operation takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    /// Real numbers, which may be `float16`.
    Real,
    /// What an exact product takes: as `Either`, and `float16` too.
    Product,
    /// What a product at any other precision takes.
    Rounded,
    /// Complex if an input is.
    Either,
    /// Complex, whatever the inputs are.
    Complex,
}

impl Field {
    /// The narrowest type of 32-bit or 64-bit parts that holds numbers of all these types. It is complex if one of
    /// them is, even where the operation takes none.
    pub fn promote(self, mut dtypes: impl Iterator<Item = DType> + Clone) -> DType {
        let single = self == Self::Rounded || dtypes.clone().all(DType::is_single);
        match (self == Self::Complex || dtypes.any(DType::is_complex), single) {
            (false, true) => DType::Float32,
            (false, false) => DType::Float64,
            (true, true) => DType::Complex64,
            (true, false) => DType::Complex128,
        }
    }
}

/// Converts `inputs` to the type `asked` for, or else with a note to the narrowest that holds them all.
pub fn unify(asked: Option<DType>, field: Field, inputs: &mut [&mut Input]) -> Result<DType> {
    let complex = inputs.iter().find(|input| input.array.dtype().is_complex());
    if let (Field::Real | Field::Rounded, Some(input)) = (field, complex) {
        let taker = if field == Field::Real { "this operation" } else { "this --precision" };
        bail!("{}: it holds complex numbers, and {taker} takes real ones", input.name);
    }
    let dtype =
        asked.unwrap_or_else(|| field.promote(inputs.iter().map(|input| input.array.dtype())));
    let (allowed, names) = match (field, matches!(dtype, DType::Float32 | DType::Float64)) {
        (Field::Rounded, _) => {
            (dtype == DType::Float32, "only float32, since --precision is given")
        }
        (Field::Real, real) => (real || dtype == DType::Float16, "float16, float32 or float64"),
        (Field::Product, real) => (
            real || dtype == DType::Float16 || dtype.is_complex(),
            "float16, float32 or float64, or complex64 or complex128",
        ),
        (Field::Either, real) => {
            (real || dtype.is_complex(), "float32, float64, complex64 or complex128")
        }
        (Field::Complex, _) => (dtype.is_complex(), "complex64 or complex128"),
    };
    if !allowed {
        bail!(Usage(format!("--dtype is {dtype}, and here it can be {names}")));
    }

    let others = inputs.iter().filter(|input| asked.is_none() && input.array.dtype() != dtype);
    let others: Vec<_> =
        others.map(|input| format!("{} ({})", input.name, input.array.dtype())).collect();
    if !others.is_empty() {
        note(format_args!("converting to {dtype}: {}", others.join(", ")));
    }
    inputs.iter_mut().try_for_each(|input| input.convert(dtype))?;
    Ok(dtype)
}

/// Calls a function with the real or complex type that [`unify`] chose as its generic argument.
#[macro_export]
macro_rules! with_unified {
    ($dtype:expr, $function:ident $arguments:tt) => {
        match $dtype {
            $crate::DType::Float32 => $function::<f32> $arguments,
            $crate::DType::Float64 => $function::<f64> $arguments,
            $crate::DType::Complex64 => $function::<$crate::__Complex<f32>> $arguments,
            _ => $function::<$crate::__Complex<f64>> $arguments,
        }
    };
}
