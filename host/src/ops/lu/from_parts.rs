//! A factorisation that was made elsewhere.

use super::{Held, Lu, check, sizes};
use crate::ops::LuElement;
use crate::{Error, ErrorKind, Result, TensorView};
use ndarray::Axis;

impl<'a, T: LuElement> Lu<'a, T> {
    /// Takes `factors` and `pivots` as [`factors`](Self::factors) and [`pivots`](Self::pivots) give them,
    /// which is as LAPACK does.
    ///
    /// It waits for the device, and refuses a pivot that no factorisation gives: that of step `k` must be
    /// from `k` to `n`. The info follows from the diagonal.
    pub fn from_parts(
        factors: impl Into<TensorView<'a, T, 3>>,
        pivots: impl Into<TensorView<'a, i32, 2>>,
    ) -> Result<Self> {
        let (factors, pivots) = (factors.into(), pivots.into());
        let [batch, n] = sizes(factors.shape())?;
        check("`pivots`", pivots, factors.device(), "batch, n", [batch, n])?;
        let given = pivots.download()?;
        let is_possible = |step: usize, pivot: i32| (step as i32 + 1..=n as i32).contains(&pivot);
        if let Some(((matrix, step), pivot)) =
            given.indexed_iter().find(|&((_, step), &pivot)| !is_possible(step, pivot))
        {
            let from_zero = given
                .indexed_iter()
                .all(|((_, step), pivot)| is_possible(step, pivot.saturating_add(1)));
            let advice =
                if from_zero { ": these count from 0, as SciPy's do, so add 1" } else { "" };
            let message = format!(
                "`pivots[{matrix}, {step}]` is {pivot}, and must be from {} to {n}{advice}",
                step + 1
            );
            return Err(Error::new(ErrorKind::Value, message).within("lu"));
        }

        let first_zero = |diagonal: ndarray::ArrayView1<'_, T>| {
            diagonal.iter().position(|&entry| entry == T::zeroed())
        };
        let info = factors
            .diagonal::<2>()?
            .download()?
            .map_axis(Axis(1), |diagonal| first_zero(diagonal).map_or(0, |step| step as i32 + 1));
        let info = Held::Owned(factors.device().upload(&info)?);
        Ok(Self { factors: Held::Borrowed(factors), pivots: Held::Borrowed(pivots), info })
    }
}
