//! A value for each row of an accumulator.

use crate::{unroll, warp};

/// One `S` for each of the `16 * M` rows of an [`Accumulator`](super::Accumulator), such as a softmax's running
/// maximum. A lane holds those of its own rows.
#[derive(Clone, Copy)]
pub struct PerRow<S, const M: usize>(pub(super) [[S; 2]; M]);

impl<S: Copy, const M: usize> PerRow<S, M> {
    /// `value` for every row.
    #[inline(always)]
    pub fn splat(value: S) -> Self {
        Self([[value; 2]; M])
    }

    /// `change` of each value and its row.
    #[inline(always)]
    #[track_caller]
    pub fn map<U: Copy + Default>(&self, mut change: impl FnMut(S, usize) -> U) -> PerRow<U, M> {
        let (lane, mut changed) = (warp::lane(), PerRow::splat(U::default()));
        unroll!(i in 0..M => unroll!(half in 0..2 => {
            changed.0[i][half] = change(self.0[i][half], 16 * i + 8 * half + lane / 4);
        }));
        changed
    }

    /// `combine` of each value and its counterpart in `other`.
    #[inline(always)]
    pub fn zip<R: Copy, U: Copy + Default>(
        &self,
        other: &PerRow<R, M>,
        combine: impl Fn(S, R) -> U,
    ) -> PerRow<U, M> {
        let mut combined = PerRow::splat(U::default());
        unroll!(i in 0..M => unroll!(half in 0..2 => combined.0[i][half] = combine(self.0[i][half], other.0[i][half])));
        combined
    }
}
