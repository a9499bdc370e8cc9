//! Solutions, inverses and determinants from a factorisation.

use super::{Lu, check};
use crate::ops::LuElement;
use crate::{Result, Tensor, TensorView, TensorViewMut};

/// Determinants, as NumPy's `slogdet` gives them for finite matrices.
#[derive(Debug)]
#[non_exhaustive]
pub struct LogDeterminant<T: LuElement> {
    /// Each determinant over its size, or 0 for a singular matrix.
    pub sign: Tensor<T, 1>,
    /// The natural logarithm of its size, or -inf.
    pub logarithm: Tensor<T::Real, 1>,
}

impl<T: LuElement> Lu<'_, T> {
    /// Queues the solution of `A X = B` for each matrix, with `b` as `[batch, n, right-hand sides]`.
    ///
    /// That of a singular matrix is NaN. For vectors, call `insert_axis(2)` on their view, and `broadcast`
    /// to give each matrix the same.
    pub fn solve<'b>(&self, b: impl Into<TensorView<'b, T, 3>>) -> Result<Tensor<T, 3>> {
        let b = b.into();
        self.check_sides(b)?;
        let mut x = b.to_tensor()?;
        self.solve_in_place(&mut x).map(|()| x)
    }

    /// Like [`solve`](Self::solve), but the solutions replace `b`.
    pub fn solve_in_place<'b>(&self, b: impl Into<TensorViewMut<'b, T, 3>>) -> Result<()> {
        let b = b.into();
        self.check_sides(b.view())?;
        T::solve(self, false, b).map_err(|error| error.within("lu"))
    }

    fn check_sides(&self, b: TensorView<'_, T, 3>) -> Result<()> {
        let ([batch, n], device) = (self.pivots().shape(), self.factors().device());
        check("B", b, device, "batch, n, right-hand sides", [batch, n, b.shape()[2]])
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
        T::solve(self, true, out).map_err(|error| error.within("lu"))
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
