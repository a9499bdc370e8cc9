//! `copy` and `scale`.

use super::{Any, C32, C64, compute_type, scalar};
use crate::call::Call;
use crate::dtype::instance;
use crate::error::{Result, type_error, value_error};
use crate::operand::Operand;
use crate::staged::{RANK, Staged};
use inbounds::Device;
use inbounds::ops::{self, ScaleElement};
use inbounds_io::Field;
use pyo3::prelude::*;

/// The shape of `out`, which `x` must broadcast to, or else that of `x`.
fn shape_for(operation: &str, x: &Operand<'_>, out: Option<&Operand<'_>>) -> Result<Vec<usize>> {
    let shape = out.unwrap_or(x).shape();
    if x.layout.broadcast(out.unwrap_or(x).layout.shape()).is_err() {
        let from = x.shape();
        return value_error(format!(
            "{operation}: `x` is {from:?}, which does not broadcast to `out`'s {shape:?}"
        ));
    }
    Ok(shape)
}

/// Copies `x`, bit for bit, into `out` or a new row-major array, and returns that.
///
/// Both may have any strides. `x` is broadcast to the shape of `out`, whose type it must have. A structured array counts
/// as uint8, with one more axis for its bytes.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
pub(crate) fn copy<'py>(x: &Any<'py>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
    let (py, x, out) = (x.py(), Operand::read("x", x)?, Operand::optional("out", out)?);
    let shape = shape_for("copy", &x, out.as_ref())?;
    let mut call = Call::new(py, "copy", [&x].into_iter().chain(&out))?;
    let from = call.input_in_place(&x, x.dtype)?;
    let (result, to) = call.result(out.as_ref(), x.dtype, &shape, false)?;
    call.run(move |device| to.assign(device, &from)).map(|()| result)
}

/// Multiplies `x` by a real or complex `factor`, into `out` or a new array, and returns that.
///
/// `out` may be `x` itself. It computes in float32, float64, complex64 or complex128.
#[pyfunction]
#[pyo3(signature = (x, factor, out=None, *, dtype=None))]
pub(crate) fn scale<'py>(
    x: &Any<'py>,
    factor: C64,
    out: Option<&Any<'py>>,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    fn work<T: ScaleElement>(
        device: &Device,
        from: &Staged,
        factor: C64,
        to: &Staged,
    ) -> inbounds::Result<()> {
        let (factor, out) = (scalar::<T>(factor), to.view_mut::<T, RANK>(device)?);
        if to.is(from) {
            return ops::scale(out, factor);
        }
        ops::scale_into(from.view::<T, RANK>(device)?.broadcast(out.shape())?, factor, out)
    }

    let (py, x, out) = (x.py(), Operand::read("x", x)?, Operand::optional("out", out)?);
    let dtype =
        compute_type(dtype, if factor.im == 0.0 { Field::Either } else { Field::Complex }, [&x])?;
    if factor.im != 0.0 && !dtype.is_complex() {
        return type_error(format!("scale: the factor is complex, and the type is {dtype}"));
    }
    let (work, shape) = (
        instance!(work, "scale", dtype, [f32, f64, C32, C64])?,
        shape_for("scale", &x, out.as_ref())?,
    );
    let mut call = Call::new(py, "scale", [&x].into_iter().chain(&out))?;
    let from = call.input_in_place(&x, dtype)?;
    let (result, to) = call.result(out.as_ref(), dtype, &shape, false)?;
    call.run(move |device| work(device, &from, factor, &to)).map(|()| result)
}
