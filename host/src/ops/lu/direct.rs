//! Solutions and inverses for a caller who has no use for the factors.

use super::kernels::Small;
use super::{Lu, check, sizes};
use crate::ops::LuElement;
use crate::{Result, Tensor, TensorView, TensorViewMut};

/// With more right-hand sides, stored factors and a thread for each column are faster.
const MOST_SIDES: usize = 16;

/// Queues the solution of `A X = B` for each matrix, with the shapes and the results of [`Lu::solve`].
///
/// ```
/// use inbounds::{ndarray::array, ops};
///
/// let device = inbounds::Device::open_default()?;
/// let (a, b) = (device.upload(&array![[[1.0, 2.0], [4.0, 4.0]]])?, device.upload(&array![[[5.0], [12.0]]])?);
/// assert_eq!(ops::solve(&a, &b)?.download()?, array![[[1.0], [2.0]]]);
/// # Ok::<(), inbounds::Error>(())
/// ```
///
/// Up to an `n` of 40 and 16 right-hand sides, it is one launch that stores no factors.
pub fn solve<'a, 'b, T: LuElement>(
    a: impl Into<TensorView<'a, T, 3>>,
    b: impl Into<TensorView<'b, T, 3>>,
) -> Result<Tensor<T, 3>> {
    let (a, b) = (a.into(), b.into());
    super::solve::check_sides(a, b)?;
    let mut x = a.device().unwritten(b.shape())?;
    solve_into(a, b, &mut x).map(|()| x)
}

/// Like [`solve`], into `x`.
pub fn solve_into<'a, 'b, 'x, T: LuElement>(
    a: impl Into<TensorView<'a, T, 3>>,
    b: impl Into<TensorView<'b, T, 3>>,
    x: impl Into<TensorViewMut<'x, T, 3>>,
) -> Result<()> {
    let (a, b, mut x) = (a.into(), b.into(), x.into());
    super::solve::check_sides(a, b)?;
    check("X", x.view(), a.device(), "batch, n, right-hand sides", b.shape())?;
    if is_one_launch(a, x.shape()) {
        return T::small(Small { source: Some(a), b: Some(b), x: Some(x), ..Small::NONE });
    }
    let lu = Lu::of(a)?;
    crate::ops::copy(b, x.view_mut())?;
    lu.solve_in_place(x)
}

/// Queues each matrix's inverse, as [`Lu::inverse`] does. Up to an `n` of 16, it is one launch that stores no factors.
pub fn inverse<'a, T: LuElement>(a: impl Into<TensorView<'a, T, 3>>) -> Result<Tensor<T, 3>> {
    let a = a.into();
    sizes(a.shape())?;
    let mut out = a.device().unwritten(a.shape())?;
    inverse_into(a, &mut out).map(|()| out)
}

/// Like [`inverse`], into `out`.
pub fn inverse_into<'a, 'o, T: LuElement>(
    a: impl Into<TensorView<'a, T, 3>>,
    out: impl Into<TensorViewMut<'o, T, 3>>,
) -> Result<()> {
    let (a, out) = (a.into(), out.into());
    sizes(a.shape())?;
    check("the inverse", out.view(), a.device(), "batch, n, n", a.shape())?;
    match is_one_launch(a, out.shape()) {
        true => T::small(Small { source: Some(a), x: Some(out), ..Small::NONE }),
        false => Lu::of(a)?.inverse_into(out),
    }
}

fn is_one_launch<T: LuElement>(a: TensorView<'_, T, 3>, [batch, n, sides]: [usize; 3]) -> bool {
    batch == a.shape()[0] && batch > 0 && T::is_small(n) && (1..=MOST_SIDES).contains(&sides)
}
