//! `fft`.

use super::{Any, C32, C64, compute_type};
use crate::call::Call;
use crate::dtype::{Dtype, instance};
use crate::error::{Result, value_error};
use crate::operand::Operand;
use crate::staged::{RANK, Staged};
use inbounds::Device;
use inbounds::ops::{Fft, FftElement};
use inbounds_io::Field;
use pyo3::prelude::*;

/// The Fourier transform of `x` along `axis`, as `numpy.fft.fft` gives it, in `out` or a new array.
///
/// With `inverse` it is `ifft`. With `one_sided` it has only the first `n // 2 + 1` points, as `rfft` has. Any length
/// works, and those made of 2, 3, 5 and 7 are the fast ones. The result is complex64 or complex128.
#[pyfunction]
#[pyo3(signature = (x, out=None, *, axis=-1, inverse=false, one_sided=false, dtype=None))]
pub(crate) fn fft<'py>(
    x: &Any<'py>,
    out: Option<&Any<'py>>,
    axis: isize,
    inverse: bool,
    one_sided: bool,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    fn work<T: FftElement>(
        device: &Device,
        [x, out]: &[Staged; 2],
        axis: usize,
        [inverse, one_sided]: [bool; 2],
    ) -> inbounds::Result<()> {
        Fft::new(x.view::<T, RANK>(device)?)
            .axis(axis)
            .inverse(inverse)
            .one_sided(one_sided)
            .run_into(out.view_mut(device)?)
    }

    if inverse && one_sided {
        return value_error("fft: `one_sided` is for the forward transform: there is no `irfft`");
    }
    let (py, x, out) = (x.py(), Operand::read("x", x)?, Operand::optional("out", out)?);
    let (mut shape, dtype) = (x.shape(), compute_type(dtype, Field::Either, [&x])?);
    let from_start =
        if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) };
    let Some(at) = from_start.filter(|&at| shape.get(at).is_some_and(|&len| len > 0)) else {
        return value_error(format!("fft: `x` is {shape:?}, so it has no point along axis {axis}"));
    };
    let work = instance!(work, "fft", dtype, [f32, f64, C32, C64])?;
    shape[at] = if one_sided { shape[at] / 2 + 1 } else { shape[at] };
    let mut call = Call::new(py, "fft", [&x].into_iter().chain(&out))?;
    let from = call.input(&x, dtype)?;
    let (result, to) = call.result(
        out.as_ref(),
        Dtype::promote(Field::Complex, [dtype].into_iter()),
        &shape,
        false,
    )?;
    let axis = RANK - shape.len() + at;
    call.run(move |device| work(device, &[from, to], axis, [inverse, one_sided])).map(|()| result)
}
