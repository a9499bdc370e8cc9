//! Turns broadcast batch axes into jobs that have one.

use super::job::{Job, Terms};
use super::{Kernels, Plan};
use crate::{Element, Result, TensorView, TensorViewMut};

/// The most axes of a product's arrays.
pub(super) const MAX_RANK: usize = 6;

/// `shape`, after axes of extent 1.
pub(super) fn padded<const FROM: usize, const TO: usize>(shape: [usize; FROM]) -> [usize; TO] {
    std::array::from_fn(|axis| (axis + FROM).checked_sub(TO).map_or(1, |axis| shape[axis]))
}

/// Queues a checked product with a non-empty result.
pub(super) fn run<T: Kernels, const N: usize>(
    operands: [TensorView<'_, T, N>; 2],
    terms: Terms<'_, T>,
    mut out: TensorViewMut<'_, T, N>,
    plan: Option<Plan>,
) -> Result<()> {
    let shape = out.shape();
    let (batch, rows, cols) = (shape[..N - 2].iter().product(), shape[N - 2], shape[N - 1]);
    if let [Some(a), Some(w)] = operands.map(|operand| stacked(operand, shape))
        && let Ok(out) = out.view_mut().reshape([batch, rows, cols])
    {
        return Job { a, w: w.permute([0, 2, 1])?, terms }.run(out, plan);
    }

    // The axes do not merge, so go along the shortest.
    let axes = (0..N - 2).filter(|&axis| shape[axis] > 1);
    let axis = axes.min_by_key(|&axis| shape[axis]).expect("one matrix is always a stack");
    for i in 0..shape[axis] {
        let [a, w] = operands.map(|operand| match operand.shape()[axis] {
            1 => Ok(operand),
            _ => operand.slice(axis, i..=i),
        });
        run([a?, w?], terms, out.view_mut().slice(axis, i..=i)?, plan)?;
    }
    Ok(())
}

/// `operand` as a stack with one matrix for all of `result`'s or one for each, if its strides allow that.
fn stacked<T: Element, const N: usize>(
    mut operand: TensorView<'_, T, N>,
    result: [usize; N],
) -> Option<TensorView<'_, T, 3>> {
    for axis in 0..N - 2 {
        if operand.layout().strides()[axis] == 0 {
            operand = operand.slice(axis, ..1).ok()?;
        }
    }
    let shape = operand.shape();
    let matrices = shape[..N - 2].iter().product();
    if matrices > 1 && shape[..N - 2] != result[..N - 2] {
        return None;
    }
    operand.reshape([matrices, shape[N - 2], shape[N - 1]]).ok()
}
