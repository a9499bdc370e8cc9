//! Recursive LU (`getrf2`), which leaves nearly all its work to matmul.

use super::solve::Transpose;
use super::triangles::System;
use crate::ops::LuElement;
use crate::{Result, TensorViewMut};
use inbounds_kernels::linalg::triangles::triangle::LOWER;

pub(super) struct Factoring<'a, T: LuElement> {
    pub(super) a: TensorViewMut<'a, T, 3>,
    pub(super) pivots: TensorViewMut<'a, i32, 2>,
    pub(super) info: TensorViewMut<'a, i32, 1>,
}

impl<T: LuElement> Factoring<'_, T> {
    pub(super) fn run(mut self) -> Result<()> {
        self.columns(0, self.pivots.shape()[1].next_power_of_two())
    }

    /// Factors the columns from `start` on, once all earlier ones have been applied to them. `width` is a power of two.
    fn columns(&mut self, start: usize, width: usize) -> Result<()> {
        let n = self.pivots.shape()[1];
        let (middle, end) = (start + width / 2, n.min(start + width));
        if T::has_panel(n - start, width) {
            let rest = self.a.view_mut().slice(1, start..)?.slice(2, start..)?;
            T::panel(
                start,
                width,
                rest,
                self.pivots.view_mut().slice(1, start..)?,
                self.info.view_mut(),
            )?;
            // Swaps commute with the updates that are still due, so all columns take them at once.
            let pivots = self.pivots.view().slice(1, start..end)?;
            return T::swap(pivots, [start, width], [false; 2], self.a.view_mut());
        }
        self.columns(start, width / 2)?;
        if middle >= n {
            return Ok(());
        }
        let own = self.a.view_mut().slice(1, start..)?.slice(2, start..end)?;
        let (left, right) = own.split_at(2, width / 2)?;
        let ((l11, l21), (mut u12, a22)) =
            (left.split_at(1, width / 2)?, right.split_at(1, width / 2)?);
        System { factors: l11.view(), info: None, transpose: Transpose::None }
            .solve(LOWER, u12.view_mut())?;
        T::subtract_product(l21.view(), false, u12.view(), a22)?;
        self.columns(middle, width / 2)
    }
}
