//! Solutions, inverses and determinants from a factorisation.

use super::triangles::{LEAF, MANY_SIDES, System, is_leaf};
use super::{Lu, check, sizes};
use crate::ops::LuElement;
use crate::{Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::linalg::triangles::triangle::{LOWER, UPPER};

/// Which matrix a system has, of one that is factored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Transpose {
    /// A itself.
    #[default]
    None,
    /// Its transpose.
    Plain,
    /// Its conjugate transpose.
    Conjugate,
}

/// Determinants, as NumPy's `slogdet` gives them for finite matrices.
#[derive(Debug)]
#[non_exhaustive]
pub struct LogDeterminant<T: LuElement> {
    /// Each determinant over its size, or 0 for a singular matrix.
    pub sign: Tensor<T, 1>,
    /// The natural logarithm of its size, or -inf.
    pub logarithm: Tensor<T::Real, 1>,
}

/// Requires right-hand sides that fit the matrices `a`.
pub(super) fn check_sides<T: LuElement>(
    a: TensorView<'_, T, 3>,
    b: TensorView<'_, T, 3>,
) -> Result<()> {
    let ([batch, n], [given, _, sides]) = (sizes(a.shape())?, b.shape());
    check(
        "B",
        b,
        a.device(),
        "batch, n, right-hand sides",
        [if batch == 1 { given } else { batch }, n, sides],
    )
}

impl<T: LuElement> Lu<'_, T> {
    /// Queues the solution of `A X = B` for each matrix, with `b` as `[batch, n, right-hand sides]`.
    ///
    /// That of a singular matrix is NaN. One matrix takes a `b` of any batch. For vectors, call `insert_axis(2)` on their view,
    /// and `broadcast` to give each matrix the same.
    pub fn solve<'b>(&self, b: impl Into<TensorView<'b, T, 3>>) -> Result<Tensor<T, 3>> {
        self.solve_with(Transpose::None, b)
    }

    /// Like [`solve`](Self::solve), but the solutions replace `b`.
    pub fn solve_in_place<'b>(&self, b: impl Into<TensorViewMut<'b, T, 3>>) -> Result<()> {
        self.solve_in_place_with(Transpose::None, b)
    }

    /// Like [`solve`](Self::solve), with A or a `transpose` of it.
    pub fn solve_with<'b>(
        &self,
        transpose: Transpose,
        b: impl Into<TensorView<'b, T, 3>>,
    ) -> Result<Tensor<T, 3>> {
        let b = b.into();
        check_sides(self.factors(), b)?;
        let mut x = b.to_tensor()?;
        self.solve_in_place_with(transpose, &mut x).map(|()| x)
    }

    /// Like [`solve_with`](Self::solve_with), but the solutions replace `b`.
    pub fn solve_in_place_with<'b>(
        &self,
        transpose: Transpose,
        b: impl Into<TensorViewMut<'b, T, 3>>,
    ) -> Result<()> {
        let b = b.into();
        check_sides(self.factors(), b.view())?;
        self.queue_solve(transpose, false, b)
    }

    /// Solves for `x` in place, or with `inverts` for the identity. Its shape fits.
    pub(super) fn queue_solve(
        &self,
        transpose: Transpose,
        inverts: bool,
        mut x: TensorViewMut<'_, T, 3>,
    ) -> Result<()> {
        let ([batch, n, sides], is_transposed) = (x.shape(), transpose != Transpose::None);
        if x.layout().is_empty() {
            return Ok(());
        }
        let factors = self.factors().broadcast([batch, n, n])?.permute(if is_transposed {
            [0, 2, 1]
        } else {
            [0, 1, 2]
        })?;
        let (pivots, info) =
            (self.pivots().broadcast([batch, n])?, self.info().broadcast([batch])?);
        let system = System { factors, info: Some(info), transpose };
        let queued = if sides < MANY_SIDES && n <= LEAF {
            T::solve(system, pivots, inverts, x)
        } else if is_leaf(x.shape()) {
            T::triangles(system, Some(pivots), LOWER | UPPER, inverts, x)
        } else {
            let mut queue = || {
                if inverts || !is_transposed {
                    T::swap(pivots, [0, 0], [is_transposed, inverts], x.view_mut())?;
                }
                system.solve(LOWER, x.view_mut())?;
                system.solve(UPPER, x.view_mut())?;
                if is_transposed {
                    T::swap(pivots, [0, 0], [true, false], x.view_mut())
                } else {
                    Ok(())
                }
            };
            queue()
        };
        queued.map_err(|error| error.within("lu"))
    }

    /// Queues each matrix's inverse. That of a singular matrix is NaN.
    pub fn inverse(&self) -> Result<Tensor<T, 3>> {
        let mut out = self.factors().device().unwritten(self.factors().shape())?;
        self.inverse_into(&mut out).map(|()| out)
    }

    /// Like [`inverse`](Self::inverse), into `out`.
    pub fn inverse_into<'o>(&self, out: impl Into<TensorViewMut<'o, T, 3>>) -> Result<()> {
        let (out, factors) = (out.into(), self.factors());
        check("the inverse", out.view(), factors.device(), "batch, n, n", factors.shape())?;
        self.queue_solve(Transpose::None, true, out)
    }

    /// Queues each matrix's determinant, in a form that cannot overflow.
    pub fn log_determinant(&self) -> Result<LogDeterminant<T>> {
        let (device, shape) = (self.factors().device(), self.info().shape());
        let (mut sign, mut logarithm) = (device.unwritten(shape)?, device.unwritten(shape)?);
        self.log_determinant_into(&mut sign, &mut logarithm)
            .map(|()| LogDeterminant { sign, logarithm })
    }

    /// Like [`log_determinant`](Self::log_determinant), into `sign` and `logarithm`.
    pub fn log_determinant_into<'o>(
        &self,
        sign: impl Into<TensorViewMut<'o, T, 1>>,
        logarithm: impl Into<TensorViewMut<'o, T::Real, 1>>,
    ) -> Result<()> {
        let (sign, logarithm) = (sign.into(), logarithm.into());
        let (device, shape) = (self.factors().device(), self.info().shape());
        check("`sign`", sign.view(), device, "batch", shape)?;
        check("`logarithm`", logarithm.view(), device, "batch", shape)?;
        T::determinant(self, sign, logarithm).map_err(|error| error.within("lu"))
    }
}
