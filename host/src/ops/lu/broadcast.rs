//! Solves for batches of several axes, which broadcast. The command and the Python package share it.

use super::solve::Transpose;
use super::{Held, Lu};
use crate::ops::LuElement;
use crate::{Result, TensorView, TensorViewMut};

/// The most axes of a batch.
const AXES: usize = 4;

/// Solves for `x` in place, or with `inverts` for the identity. The matrices of `lu` have these batch `axes`, which broadcast to
/// those of `x`.
pub fn solve_broadcast<T: LuElement>(
    lu: &Lu<'_, T>,
    axes: &[usize],
    transpose: Transpose,
    inverts: bool,
    x: TensorViewMut<'_, T, 6>,
) -> Result<()> {
    let (n, [batch @ .., _, _]) = (lu.pivots().shape()[1], x.shape());
    let shape = |axes: &[usize], sides: [usize; 2]| -> [usize; 6] {
        std::array::from_fn(|axis| {
            if axis < AXES {
                (axis + axes.len()).checked_sub(AXES).map_or(1, |own| axes[own])
            } else {
                sides[axis - AXES]
            }
        })
    };
    let factors = lu.factors().reshape(shape(axes, [n, n]))?.broadcast(shape(&batch, [n, n]))?;
    let pivots = lu.pivots().reshape(shape(axes, [n, 1]))?.broadcast(shape(&batch, [n, 1]))?;
    let info = lu.info().reshape(shape(axes, [1, 1]))?.broadcast(shape(&batch, [1, 1]))?;
    by_stacks(factors, [pivots, info], x, &|lu, x| lu.queue_solve(transpose, inverts, x))
}

type Work<'a, T> = &'a dyn Fn(&Lu<'_, T>, TensorViewMut<'_, T, 3>) -> Result<()>;

/// Gives `work` the whole batch if its axes merge into one, and else each index of the shortest.
fn by_stacks<T: LuElement>(
    factors: TensorView<'_, T, 6>,
    [pivots, info]: [TensorView<'_, i32, 6>; 2],
    mut x: TensorViewMut<'_, T, 6>,
    work: Work<'_, T>,
) -> Result<()> {
    let [batch @ .., n, sides] = x.shape();
    let count = batch.iter().product();
    if let (Ok(factors), Ok(pivots), Ok(info), Ok(x)) = (
        factors.reshape([count, n, n]),
        pivots.reshape([count, n]),
        info.reshape([count]),
        x.view_mut().reshape([count, n, sides]),
    ) {
        return work(
            &Lu {
                factors: Held::Borrowed(factors),
                pivots: Held::Borrowed(pivots),
                info: Held::Borrowed(info),
            },
            x,
        );
    }
    let axis = (0..AXES)
        .filter(|&axis| batch[axis] > 1)
        .min_by_key(|&axis| batch[axis])
        .expect("one matrix is always a stack");
    (0..batch[axis]).try_for_each(|i| {
        let parts = [pivots.slice(axis, i..=i)?, info.slice(axis, i..=i)?];
        by_stacks(factors.slice(axis, i..=i)?, parts, x.view_mut().slice(axis, i..=i)?, work)
    })
}
