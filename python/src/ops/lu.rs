//! `lu` and what follows from it, on matrices with any batch axes before them.

use super::{Any, C32, C64, compute_type, outputs};
use crate::call::Call;
use crate::dtype::{Dtype, instance};
use crate::error::{Result, type_error, value_error};
use crate::operand::Operand;
use crate::staged::{RANK, Staged, padded};
use inbounds::__internal::solve_broadcast;
use inbounds::ops::{self, Lu, LuElement, Transpose, copy};
use inbounds::{Device, Error, ErrorKind, Tensor, TensorView};
use inbounds_io::{DType, Field};
use pyo3::prelude::*;

const INDEX: Dtype = Dtype::Plain(DType::Int32);

/// The batch axes and the `n` of `a`.
fn square(operation: &str, a: &Operand<'_>) -> Result<(Vec<usize>, usize)> {
    match &a.shape()[..] {
        &[ref batch @ .., rows, cols] if rows == cols => {
            inbounds::__internal::check_lu_shape([batch.iter().product(), rows, cols])?;
            Ok((batch.into(), rows))
        }
        shape => {
            value_error(format!("{operation}: `{}` is {shape:?}, and must be [..., n, n]", a.name))
        }
    }
}

/// `staged` as a batch of matrices of these `sides`.
fn matrices(staged: &Staged, batch: &[usize], sides: [usize; 2]) -> inbounds::Result<Staged> {
    staged.reshape(&[batch, &sides].concat())
}

/// Gives `work` batches of matrices, which have the batch axes of the first or broadcast to them, as stacks with one
/// such axis: whole if their strides allow that.
fn by_stacks<const N: usize>(
    device: &Device,
    arrays: [Staged; N],
    work: &impl Fn(&Device, [Staged; N]) -> inbounds::Result<()>,
) -> inbounds::Result<()> {
    let batch = &arrays[0].layout.shape()[..RANK - 2];
    let (mut spread, mut stacks) = (Vec::new(), Vec::new());
    for array in &arrays {
        let [.., rows, cols] = array.layout.shape();
        let array =
            array.with(array.layout.broadcast(padded(&[batch, &[rows, cols]].concat(), 1))?);
        stacks.extend(array.reshape(&[batch.iter().product(), rows, cols]));
        spread.push(array);
    }
    if let Ok(stacks) = stacks.try_into() {
        return work(device, stacks);
    }
    let axis = batch.iter().position(|&extent| extent > 1).expect("one matrix is always a stack");
    (0..batch[axis]).try_for_each(|i| {
        let part =
            |array: &Staged| array.with(array.layout.slice(axis, i..=i).expect("it has this axis"));
        by_stacks(device, std::array::from_fn(|index| part(&spread[index])), work)
    })
}

/// Factors each matrix of `a`, `[..., n, n]`, as `P A = L U`, and returns `(factors, pivots, info)` as LAPACK does.
///
/// `pivots`, `[..., n]`, count from 1. `info`, `[...]`, is 0, or the first step whose pivot is 0. `out` is a tuple of the
/// three, with `None` for any that is to be made, and its first may be `a` itself.
#[pyfunction]
#[pyo3(signature = (a, out=None, *, dtype=None))]
pub(crate) fn lu<'py>(
    a: &Any<'py>,
    out: Option<Vec<Option<Any<'py>>>>,
    dtype: Option<&Any<'py>>,
) -> Result<(Any<'py>, Any<'py>, Any<'py>)> {
    fn work<T: LuElement>(device: &Device, [a, pivots, info]: [Staged; 3]) -> inbounds::Result<()> {
        let (pivots, info) = (pivots.view_mut::<i32, 3>(device)?, info.view_mut::<i32, 3>(device)?);
        let [batch, n, _] = pivots.shape();
        Lu::in_place_into(
            a.view_mut::<T, 3>(device)?,
            pivots.reshape([batch, n])?,
            info.reshape([batch])?,
        )
        .map(drop)
    }

    let (py, a, out) =
        (a.py(), Operand::read("a", a)?, outputs("lu", out, ["factors", "pivots", "info"])?);
    let (dtype, (batch, n)) = (compute_type(dtype, Field::Either, [&a])?, square("lu", &a)?);
    let work = instance!(work, "lu", dtype, [f32, f64, C32, C64])?;
    let mut call = Call::new(py, "lu", [&a].into_iter().chain(out.iter().flatten()))?;
    let source = call.input_in_place(&a, dtype)?;
    let factors = call.result(out[0].as_ref(), dtype, &a.shape(), false)?;
    let pivots = call.result(out[1].as_ref(), INDEX, &[&batch[..], &[n]].concat(), false)?;
    let info = call.result(out[2].as_ref(), INDEX, &batch, false)?;
    let arrays =
        [factors.1, matrices(&pivots.1, &batch, [n, 1])?, matrices(&info.1, &batch, [1, 1])?];
    call.run(move |device| {
        arrays[0].assign(device, &source).and_then(|()| by_stacks(device, arrays, &work))
    })?;
    Ok((factors.0, pivots.0, info.0))
}

fn transpose_of(operation: &str, transpose: bool, adjoint: bool) -> Result<Transpose> {
    match (transpose, adjoint) {
        (true, true) => {
            value_error(format!("{operation}: give `transpose` or `adjoint`, not both"))
        }
        (true, _) => Ok(Transpose::Plain),
        (_, true) => Ok(Transpose::Conjugate),
        _ => Ok(Transpose::None),
    }
}

/// A copy of `pivots` of another integer type, which are given in 64 bits so that none has wrapped.
fn narrowed(pivots: TensorView<'_, i64, 3>) -> inbounds::Result<Tensor<i32, 3>> {
    let given = pivots.download()?;
    if let Some(pivot) = given.iter().find(|&&pivot| i32::try_from(pivot).is_err()) {
        let message =
            format!("lu_solve: `pivots` has {pivot}, and each must be from 1 to {}", given.dim().1);
        return Err(Error::new(ErrorKind::Value, message));
    }
    pivots.device().upload(&given.mapv(|pivot| pivot as i32))
}

/// The solution's shape, and that and the shape of `b` as matrices.
fn solution_shapes(operation: &str, a: &Operand<'_>, b: &Operand<'_>) -> Result<[Vec<usize>; 3]> {
    let ((batch, n), mut sides) = (square(operation, a)?, b.shape());
    sides.extend((b.rank == 1).then_some(1));
    let shapes = format!("{operation}: `{}` is {:?} and `b` is {:?}", a.name, a.shape(), b.shape());
    let Ok(full) = inbounds::__internal::check_matmul_shapes(&a.shape(), &sides, None, [""; 3])
    else {
        let advice = if b.shape() == [&batch[..], &[n]].concat() {
            ". For a vector each, pass b[..., None]"
        } else {
            ""
        };
        return value_error(format!(
            "{shapes}: `b` must be [{n}], or [..., {n}, k] with batch axes that broadcast{advice}"
        ));
    };
    Ok([full[..full.len() - usize::from(b.rank == 1)].into(), full, sides])
}

/// Solves `a @ x = b` for each matrix, into `out` or a new array, which it returns.
///
/// The shapes are as in `numpy.linalg.solve`. The solution for a singular matrix is NaN. `out` may be `b` itself.
/// `transpose` solves with each matrix's transpose, and `adjoint` with its conjugate transpose.
#[pyfunction]
#[pyo3(signature = (a, b, out=None, *, transpose=false, adjoint=false, dtype=None))]
pub(crate) fn solve<'py>(
    a: &Any<'py>,
    b: &Any<'py>,
    out: Option<&Any<'py>>,
    transpose: bool,
    adjoint: bool,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    fn work<T: LuElement>(
        device: &Device,
        [x, a, b]: [Staged; 3],
        transpose: Transpose,
    ) -> inbounds::Result<()> {
        if transpose == Transpose::None
            && !x.is(&b)
            && a.layout.shape()[..RANK - 2] == x.layout.shape()[..RANK - 2]
        {
            return by_stacks(device, [x, a, b], &|device, [x, a, b]| {
                ops::solve_into(a.view::<T, 3>(device)?, b.view(device)?, x.view_mut(device)?)
            });
        }
        x.assign(device, &b)?;
        let ([axes @ .., n, _], mut factors) =
            (a.layout.shape(), a.view::<T, RANK>(device)?.to_tensor()?);
        let lu = Lu::in_place(factors.view_mut().reshape([axes.iter().product(), n, n])?)?;
        solve_broadcast(&lu, &axes, transpose, false, x.view_mut(device)?)
    }

    let (py, a, b, out) =
        (a.py(), Operand::read("a", a)?, Operand::read("b", b)?, Operand::optional("out", out)?);
    let (dtype, [shape, full, sides]) =
        (compute_type(dtype, Field::Either, [&a, &b])?, solution_shapes("solve", &a, &b)?);
    let transpose = transpose_of("solve", transpose, adjoint)?;
    let work = instance!(work, "solve", dtype, [f32, f64, C32, C64])?;
    let mut call = Call::new(py, "solve", [&a, &b].into_iter().chain(&out))?;
    let (a, b) = (call.input(&a, dtype)?, call.input_in_place(&b, dtype)?.reshape(&sides)?);
    let (result, x) = call.result(out.as_ref(), dtype, &shape, false)?;
    let x = x.reshape(&full)?;
    call.run(move |device| work(device, [x, a, b], transpose)).map(|()| result)
}

/// Like `solve`, from the `factors` and `pivots` of `lu`. It waits for the device, to check the pivots.
#[pyfunction]
#[pyo3(signature = (factors, pivots, b, *, out=None, transpose=false, adjoint=false, dtype=None))]
pub(crate) fn lu_solve<'py>(
    factors: &Any<'py>,
    pivots: &Any<'py>,
    b: &Any<'py>,
    out: Option<&Any<'py>>,
    transpose: bool,
    adjoint: bool,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    fn work<T: LuElement>(
        device: &Device,
        [x, factors, pivots, b]: [Staged; 4],
        transpose: Transpose,
    ) -> inbounds::Result<()> {
        let copied = (pivots.dtype != INDEX).then(|| narrowed(pivots.view(device)?)).transpose()?;
        let pivots = copied.as_ref().map_or_else(|| pivots.view(device), |all| Ok(all.view()))?;
        let lu = Lu::from_parts(factors.view::<T, 3>(device)?, pivots.select(2, 0)?)?;
        x.assign(device, &b)?;
        lu.solve_in_place_with(transpose, x.view_mut(device)?)
    }

    let (py, a, pivots) =
        (b.py(), Operand::read("factors", factors)?, Operand::read("pivots", pivots)?);
    let (b, out, (batch, n)) =
        (Operand::read("b", b)?, Operand::optional("out", out)?, square("lu_solve", &a)?);
    if !pivots.dtype.name().contains("int") {
        return type_error(format!(
            "lu_solve: `pivots` is {}, and must hold integers",
            pivots.dtype
        ));
    }
    if pivots.shape() != a.shape()[..a.rank - 1] {
        let (a, pivots) = (a.shape(), pivots.shape());
        return value_error(format!(
            "lu_solve: `factors` is {a:?} and `pivots` is {pivots:?}: each row needs a pivot"
        ));
    }
    let (dtype, [shape, full, sides]) =
        (compute_type(dtype, Field::Either, [&a, &b])?, solution_shapes("lu_solve", &a, &b)?);
    let transpose = transpose_of("lu_solve", transpose, adjoint)?;
    let work = instance!(work, "lu_solve", dtype, [f32, f64, C32, C64])?;
    let mut call = Call::new(py, "lu_solve", [&a, &pivots, &b].into_iter().chain(&out))?;
    let (a, b) = (call.input(&a, dtype)?, call.input_in_place(&b, dtype)?.reshape(&sides)?);
    let index = if pivots.dtype == INDEX { INDEX } else { Dtype::Plain(DType::Int64) };
    let pivots = matrices(&call.input(&pivots, index)?, &batch, [n, 1])?;
    let (result, x) = call.result(out.as_ref(), dtype, &shape, false)?;
    let arrays = [x.reshape(&full)?, a, pivots, b];
    call.run(move |device| {
        by_stacks(device, arrays, &|device, stacks| work(device, stacks, transpose))
    })
    .map(|()| result)
}

/// Inverts each matrix of `a`, `[..., n, n]`, into `out` or a new array, which it returns.
///
/// The inverse of a singular matrix is NaN. `out` may be `a` itself.
#[pyfunction]
#[pyo3(signature = (a, out=None, *, dtype=None))]
pub(crate) fn inv<'py>(
    a: &Any<'py>,
    out: Option<&Any<'py>>,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    fn work<T: LuElement>(device: &Device, [out, a]: [Staged; 2]) -> inbounds::Result<()> {
        match out.is(&a) {
            true => Lu::of(a.view::<T, 3>(device)?)?.inverse_into(out.view_mut(device)?),
            false => ops::inverse_into(a.view::<T, 3>(device)?, out.view_mut(device)?),
        }
    }

    let (py, a, out) = (a.py(), Operand::read("a", a)?, Operand::optional("out", out)?);
    let (dtype, _) = (compute_type(dtype, Field::Either, [&a])?, square("inv", &a)?);
    let work = instance!(work, "inv", dtype, [f32, f64, C32, C64])?;
    let mut call = Call::new(py, "inv", [&a].into_iter().chain(&out))?;
    let source = call.input_in_place(&a, dtype)?;
    let (result, out) = call.result(out.as_ref(), dtype, &a.shape(), false)?;
    call.run(move |device| by_stacks(device, [out, source], &work)).map(|()| result)
}

/// Each determinant of `a`, `[..., n, n]`, as `(sign, logarithm)`, like `numpy.linalg.slogdet`.
///
/// `out` is a tuple of the two, with `None` for any that is to be made.
#[pyfunction]
#[pyo3(signature = (a, out=None, *, dtype=None))]
pub(crate) fn slogdet<'py>(
    a: &Any<'py>,
    out: Option<Vec<Option<Any<'py>>>>,
    dtype: Option<&Any<'py>>,
) -> Result<(Any<'py>, Any<'py>)> {
    fn work<T: LuElement>(
        device: &Device,
        [a, sign, logarithm]: [Staged; 3],
    ) -> inbounds::Result<()> {
        let (sign, logarithm) =
            (sign.view_mut::<T, 3>(device)?, logarithm.view_mut::<T::Real, 3>(device)?);
        let batch = [sign.shape()[0]];
        Lu::of(a.view::<T, 3>(device)?)?
            .log_determinant_into(sign.reshape(batch)?, logarithm.reshape(batch)?)
    }

    let (py, a, out) =
        (a.py(), Operand::read("a", a)?, outputs("slogdet", out, ["sign", "logarithm"])?);
    let (dtype, (batch, _)) = (compute_type(dtype, Field::Either, [&a])?, square("slogdet", &a)?);
    let work = instance!(work, "slogdet", dtype, [f32, f64, C32, C64])?;
    let is_single = matches!(dtype, Dtype::Plain(plain) if plain.is_single());
    let real = Dtype::Plain(if is_single { DType::Float32 } else { DType::Float64 });
    let mut call = Call::new(py, "slogdet", [&a].into_iter().chain(out.iter().flatten()))?;
    let sign = call.result(out[0].as_ref(), dtype, &batch, false)?;
    let logarithm = call.result(out[1].as_ref(), real, &batch, false)?;
    let arrays = [
        call.input(&a, dtype)?,
        matrices(&sign.1, &batch, [1, 1])?,
        matrices(&logarithm.1, &batch, [1, 1])?,
    ];
    call.run(move |device| by_stacks(device, arrays, &work))?;
    Ok((sign.0, logarithm.0))
}

/// Estimates the condition number in the 1-norm of each matrix of `a`, `[..., n, n]`, as LAPACK's `gecon` does.
///
/// The result is float64. It is a lower bound, infinite for a singular matrix or if the factors overflow, and NaN for one that is not finite.
#[pyfunction]
#[pyo3(signature = (a, out=None, *, dtype=None))]
pub(crate) fn cond<'py>(
    a: &Any<'py>,
    out: Option<&Any<'py>>,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    fn work<T: LuElement>(device: &Device, [a, out]: [Staged; 2]) -> inbounds::Result<()> {
        let a = a.view::<T, 3>(device)?;
        copy(&Lu::of(a)?.condition(a)?, out.view_mut::<f64, 3>(device)?.reshape([a.shape()[0]])?)
    }

    let (py, a, out) = (a.py(), Operand::read("a", a)?, Operand::optional("out", out)?);
    let (dtype, (batch, _)) = (compute_type(dtype, Field::Either, [&a])?, square("cond", &a)?);
    let work = instance!(work, "cond", dtype, [f32, f64, C32, C64])?;
    let mut call = Call::new(py, "cond", [&a].into_iter().chain(&out))?;
    let (result, out) = call.result(out.as_ref(), Dtype::Plain(DType::Float64), &batch, false)?;
    let arrays = [call.input(&a, dtype)?, matrices(&out, &batch, [1, 1])?];
    call.run(move |device| by_stacks(device, arrays, &work)).map(|()| result)
}
