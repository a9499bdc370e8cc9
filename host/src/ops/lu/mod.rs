//! Batched LU factorisation, and what follows from it.

pub(crate) mod broadcast;
mod condition;
mod direct;
mod from_parts;
mod kernels;
mod large;
mod solve;
mod triangles;

pub use direct::{inverse, inverse_into, solve, solve_into};
pub(crate) use kernels::Kernels;
use kernels::Small;
pub use solve::{LogDeterminant, Transpose};
pub(crate) use triangles::Products;

use super::check::check_fits;
use super::{LuElement, copy};
use crate::{Device, Element, Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::linalg::blocked::MOST_ROWS;
use std::fmt;

/// The factorisations `P A = L U` of a batch of square matrices, `[batch, n, n]`, with partial pivoting.
///
/// ```
/// use inbounds::{ndarray::array, ops::Lu};
///
/// let device = inbounds::Device::open_default()?;
/// let a = device.upload(&array![[[1.0, 2.0], [4.0, 4.0]], [[1.0, 1.0], [1.0, 1.0]]])?;
/// let lu = Lu::of(&a)?;
/// assert_eq!(lu.pivots().download()?, array![[2, 2], [1, 2]]);
/// assert_eq!(lu.info().download()?, array![0, 2]); // the second is singular
///
/// let b = device.upload(&array![[5.0, 12.0], [1.0, 1.0]])?;
/// let x = lu.solve(b.view().insert_axis(2)?)?.download()?;
/// assert_eq!([x[[0, 0, 0]], x[[0, 1, 0]]], [1.0, 2.0]);
/// assert!(f64::is_nan(x[[1, 0, 0]]));
/// # Ok::<(), inbounds::Error>(())
/// ```
///
/// The results follow LAPACK's `getrf`. No matrix affects another. It holds or borrows its factors and
/// pivots, so neither can change while it lives.
pub struct Lu<'a, T: LuElement> {
    factors: Held<'a, T, 3>,
    pivots: Held<'a, i32, 2>,
    info: Held<'a, i32, 1>,
}

enum Held<'a, T, const N: usize> {
    Owned(Tensor<T, N>),
    Borrowed(TensorView<'a, T, N>),
}

impl<T: Element, const N: usize> Held<'_, T, N> {
    fn view(&self) -> TensorView<'_, T, N> {
        match self {
            Self::Owned(tensor) => tensor.view(),
            Self::Borrowed(view) => *view,
        }
    }
}

/// The batch and the `n` of matrices of `shape`.
pub fn sizes(shape @ [batch, rows, cols]: [usize; 3]) -> Result<[usize; 2]> {
    if rows == cols {
        return Ok([batch, rows]);
    }
    let message = format!(
        "lu: A is {shape:?} as [batch, n, n]: its {rows} rows must equal its {cols} columns"
    );
    Err(Error::new(ErrorKind::Shape, message))
}

/// [`check_fits`], with an error that names the operation.
fn check<T: Element, const N: usize>(
    name: &str,
    view: TensorView<'_, T, N>,
    device: &Device,
    axes: &str,
    needed: [usize; N],
) -> Result<()> {
    check_fits(device, name, view, axes, needed).map_err(|error| error.within("lu"))
}

impl<T: LuElement> Lu<'static, T> {
    /// Queues the factorisation of a copy of `a`.
    pub fn of<'a>(a: impl Into<TensorView<'a, T, 3>>) -> Result<Self> {
        let a = a.into();
        let ([batch, n], device) = (sizes(a.shape())?, a.device());
        let mut factors = device.unwritten(a.shape())?;
        let (mut pivots, mut info) = (device.unwritten([batch, n])?, device.unwritten([batch])?);
        let mut results = (factors.view_mut(), pivots.view_mut(), info.view_mut());
        if batch > 0 && T::is_small(n) && !lies_by_columns(a) {
            T::small(Small { source: Some(a), results: Some(results), ..Small::NONE })?;
        } else {
            copy(a, results.0.view_mut())?;
            factor(results.0, results.1, results.2)?;
        }
        Ok(Self {
            factors: Held::Owned(factors),
            pivots: Held::Owned(pivots),
            info: Held::Owned(info),
        })
    }
}

impl<'a, T: LuElement> Lu<'a, T> {
    /// Like [`of`](Lu::of), but the factors replace `a`, in whatever layout it has.
    pub fn in_place(a: impl Into<TensorViewMut<'a, T, 3>>) -> Result<Self> {
        let mut a = a.into();
        let ([batch, n], device) = (sizes(a.shape())?, a.device());
        let (mut pivots, mut info) = (device.unwritten([batch, n])?, device.unwritten([batch])?);
        factor(a.view_mut(), pivots.view_mut(), info.view_mut())?;
        let (pivots, info) = (Held::Owned(pivots), Held::Owned(info));
        Ok(Self { factors: Held::Borrowed(a.into_view()), pivots, info })
    }

    /// Like [`in_place`](Self::in_place), into the caller's `pivots` and `info`. Up to an `n` of 256 it allocates no device
    /// memory. Past that it takes a few kilobytes for each matrix, and the device's [workspace](Device::with_workspace).
    pub fn in_place_into(
        a: impl Into<TensorViewMut<'a, T, 3>>,
        pivots: impl Into<TensorViewMut<'a, i32, 2>>,
        info: impl Into<TensorViewMut<'a, i32, 1>>,
    ) -> Result<Self> {
        let (mut a, mut pivots, mut info) = (a.into(), pivots.into(), info.into());
        let [batch, n] = sizes(a.shape())?;
        check("`pivots`", pivots.view(), a.device(), "batch, n", [batch, n])?;
        check("`info`", info.view(), a.device(), "batch", [batch])?;
        factor(a.view_mut(), pivots.view_mut(), info.view_mut())?;
        Ok(Self {
            factors: Held::Borrowed(a.into_view()),
            pivots: Held::Borrowed(pivots.into_view()),
            info: Held::Borrowed(info.into_view()),
        })
    }

    /// `[batch, n, n]`: `U` on and above the diagonal, and below it `L` without its diagonal of ones.
    pub fn factors(&self) -> TensorView<'_, T, 3> {
        self.factors.view()
    }

    /// `[batch, n]`, counted from 1: step `k` swapped row `k` with this one. It is the first with the
    /// largest `|re| + |im|`, or with NaN.
    pub fn pivots(&self) -> TensorView<'_, i32, 2> {
        self.pivots.view()
    }

    /// `[batch]`: 0, or the first step, counted from 1, whose pivot is exactly 0. Such a matrix is
    /// singular, and its factorisation is still finished.
    pub fn info(&self) -> TensorView<'_, i32, 1> {
        self.info.view()
    }
}

fn lies_by_columns<T: Element>(a: TensorView<'_, T, 3>) -> bool {
    let [_, down, across] = a.layout().strides();
    down.unsigned_abs() < across.unsigned_abs()
}

/// All shapes fit.
fn factor<'a, T: LuElement>(
    a: TensorViewMut<'a, T, 3>,
    pivots: TensorViewMut<'a, i32, 2>,
    info: TensorViewMut<'a, i32, 1>,
) -> Result<()> {
    let [batch, n] = pivots.shape();
    if n == 0 {
        // An empty matrix has no tile, and so no block to say that it is regular.
        return copy(a.device().zeros([1])?.view().broadcast([batch])?, info);
    }
    if batch == 0 {
        return Ok(());
    }
    if n > MOST_ROWS {
        return large::factor(a, pivots, info).map_err(|error| error.within("lu"));
    }
    if T::is_small(n) {
        return T::small(Small { results: Some((a, pivots, info)), ..Small::NONE });
    }
    let by_columns = lies_by_columns(a.view());
    let a = if by_columns { a.permute([0, 2, 1])? } else { a };
    T::blocked(by_columns, a, pivots, info).map_err(|error| error.within("lu"))
}

impl<T: LuElement> fmt::Debug for Lu<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lu({} {:?})", T::NAME, self.factors().shape())
    }
}
