//! The operations. Each reads its arguments, settles the type and the shape, and gives a `Call` its work.

pub(crate) mod beamform;
pub(crate) mod elementwise;
pub(crate) mod fft;
pub(crate) mod lu;
pub(crate) mod matmul;
pub(crate) mod radar;
pub(crate) mod train;

use crate::dtype::Dtype;
use crate::error::{Result, value_error};
use crate::operand::Operand;
use inbounds::ops::Precision;
use inbounds_io::Field;
use pyo3::prelude::*;
use std::borrow::Cow;

type Any<'py> = Bound<'py, PyAny>;
type C32 = inbounds::Complex<f32>;
type C64 = inbounds::Complex<f64>;

/// The type that is `asked` for, or else the one that the inputs promote to.
fn compute_type<'a, 'py: 'a>(
    asked: Option<&Any<'py>>,
    field: Field,
    inputs: impl IntoIterator<Item = &'a Operand<'py>, IntoIter: Clone>,
) -> Result<Dtype> {
    asked.map_or_else(
        || Ok(Dtype::promote(field, inputs.into_iter().map(|input| input.dtype))),
        Dtype::read,
    )
}

/// The arrays in an `out` that has one for each of `names`, or `None` for any that is to be made.
fn outputs<'py, const N: usize>(
    operation: &str,
    out: Option<Vec<Option<Any<'py>>>>,
    names: [&'static str; N],
) -> Result<[Option<Operand<'py>>; N]> {
    let given = out.unwrap_or_else(|| vec![None; N]);
    if given.len() != N {
        return value_error(format!(
            "{operation}: `out` has {} items, and must be ({})",
            given.len(),
            names.join(", ")
        ));
    }
    let mut operands = [const { None }; N];
    for ((operand, name), object) in operands.iter_mut().zip(names).zip(given) {
        *operand = object.map(|object| Operand::read(Cow::Borrowed(name), &object)).transpose()?;
    }
    Ok(operands)
}

/// A factor of an operation in `T`, which holds it but for rounding.
fn scalar<T: inbounds::Element>(value: C64) -> T {
    let single = [value.re as f32, value.im as f32];
    let bytes: &[u8] = match T::NAME {
        "float32" | "complex64" => bytemuck::bytes_of(&single),
        _ => bytemuck::bytes_of(&value),
    };
    bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
}

/// The numbers that a product takes, which are these if it is `exact`.
fn field(precision: Precision, exact: Field) -> Field {
    if precision == Precision::Exact { exact } else { Field::Rounded }
}
