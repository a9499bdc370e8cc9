//! The condition estimate.

use super::solve::Transpose;
use super::{Lu, check};
use crate::ops::LuElement;
use crate::{Result, Tensor, TensorView};
use inbounds_kernels::linalg::condition::step::{RAMP, SIGNS, START, UNIT};
use ndarray::Array1;

/// The unit vectors that it tries, which is LAPACK's most.
const ROUNDS: usize = 4;

impl<T: LuElement> Lu<'_, T> {
    /// Queues an estimate of each condition number in the 1-norm, given the matrices `a` that were factored.
    ///
    /// The method is that of LAPACK's `gecon`, which gives the reciprocal: a lower bound from ten solves, that is seldom under a
    /// third of the true value. It is infinite for a singular matrix and for one whose factors overflow, and NaN for one that
    /// is not finite.
    #[doc(alias("gecon", "cond"))]
    pub fn condition<'a>(&self, a: impl Into<TensorView<'a, T, 3>>) -> Result<Tensor<f64, 1>> {
        self.condition_with(Transpose::None, a)
    }

    /// Like [`condition`](Self::condition), of A or a `transpose` of it. That of a transpose is A's in the infinity norm.
    pub fn condition_with<'a>(
        &self,
        transpose: Transpose,
        a: impl Into<TensorView<'a, T, 3>>,
    ) -> Result<Tensor<f64, 1>> {
        let (a, device, shape @ [batch, n]) =
            (a.into(), self.factors().device(), self.pivots().shape());
        check("A", a, device, "batch, n, n", [batch, n, n])?;
        let mut conditions = device.zeros([batch])?;
        if n == 0 {
            return device.upload(&Array1::ones(batch));
        }
        let (mut means, mut x) = (device.unwritten(shape)?, device.zeros(shape)?);
        let (a, own, adjoint) = match transpose {
            Transpose::None => (a, Transpose::None, Transpose::Conjugate),
            _ => (a.permute([0, 2, 1])?, Transpose::Conjugate, Transpose::None),
        };
        T::column_means(a, means.view_mut())?;
        let rounds = [[(SIGNS, adjoint), (UNIT, own)]; ROUNDS];
        for &(step, transpose) in
            [(START, own)].iter().chain(rounds.as_flattened()).chain(&[(RAMP, own)])
        {
            T::estimate(step, means.view(), x.view_mut(), conditions.view_mut())?;
            self.queue_solve(transpose, false, x.view_mut().insert_axis(2)?)?;
        }
        T::estimate(RAMP, means.view(), x.view_mut(), conditions.view_mut()).map(|()| conditions)
    }
}
