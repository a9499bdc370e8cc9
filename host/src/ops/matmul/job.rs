//! A product with one batch axis: puts it in its best form, and runs it.

use super::plan::{self, Operand, Plan, Problem};
use super::{Kernels, Precision, small};
use crate::ops::Activation;
use crate::{Result, TensorView, TensorViewMut};
use bytemuck::Zeroable;
use inbounds_device::ByValue;
use inbounds_kernels::matmul::{Number, Options, Pointwise, Sum};

/// All of a product but its matrices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms<'a, T: Number> {
    /// `alpha` and `beta`.
    pub(super) scales: [T::Sum; 2],
    pub(super) column_bias: Option<TensorView<'a, T, 1>>,
    pub(super) row_bias: Option<TensorView<'a, T, 1>>,
    /// Of A and W.
    pub(super) conjugates: [bool; 2],
    pub(super) activation: Activation,
    pub(super) precision: Precision,
}

impl<T: Number> Default for Terms<'_, T> {
    fn default() -> Self {
        Self {
            scales: [Sum::ONE, Zeroable::zeroed()],
            column_bias: None,
            row_bias: None,
            conjugates: [false; 2],
            activation: Activation::None,
            precision: Precision::Exact,
        }
    }
}

impl<T: Number> Terms<'_, T> {
    /// For a launch on `batch` products, whose inner axis is in parts of `depth`.
    pub(super) fn options(&self, batch: usize, depth: usize) -> ByValue<Options> {
        let pointwise = match self.activation {
            Activation::None | Activation::Softmax => Pointwise::Identity,
            Activation::Relu => Pointwise::Relu,
            Activation::Tanh => Pointwise::Tanh,
            Activation::Sigmoid => Pointwise::Sigmoid,
            Activation::Gelu => Pointwise::Gelu,
        };
        // A kernel that reads `batch` has a tile for each product, and a launch refuses 2^31 tiles.
        let (batch, conjugates) = (batch as u32, self.conjugates.map(u32::from));
        ByValue(Options { depth, batch, activation: pointwise as u32, conjugates })
    }
}

/// A checked product with a non-empty result. Each operand has a matrix for every product, or one for all.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, T: Number> {
    /// `[matrices, m, k]`.
    pub(super) a: TensorView<'a, T, 3>,
    /// `[matrices, n, k]`.
    pub(super) w: TensorView<'a, T, 3>,
    pub(super) terms: Terms<'a, T>,
}

impl<T: Kernels> Job<'_, T> {
    pub(super) fn run(self, mut out: TensorViewMut<'_, T, 3>, plan: Option<Plan>) -> Result<()> {
        let ([batch, rows, cols], [_, down, across]) = (out.shape(), out.layout().strides());

        // With one W, the rows of a whole batch can be one matrix.
        if batch > 1
            && self.w.shape()[0] == 1
            && self.terms.row_bias.is_none()
            && self.a.shape()[0] == batch
            && let Ok(a) = self.a.reshape([1, batch * rows, self.a.shape()[2]])
            && let Ok(out) = out.view_mut().reshape([1, batch * rows, cols])
        {
            return Self { a, ..self }.run(out, plan);
        }

        // The kernels store rows, so a result that lies by columns is worked out as its transpose.
        match rows > 1 && cols > 1 && down == 1 && across != 1 {
            true => self.transposed().multiply(out.view_mut().permute([0, 2, 1])?, plan)?,
            false => self.multiply(out.view_mut(), plan)?,
        }

        let Some(softmax) = T::SOFTMAX.filter(|_| self.terms.activation == Activation::Softmax)
        else {
            return Ok(());
        };
        if let Ok(all) = out.view_mut().reshape([batch * rows, cols]) {
            return softmax(all);
        }
        let axis = usize::from(rows < batch);
        (0..rows.min(batch)).try_for_each(|i| softmax(out.view_mut().select(axis, i)?))
    }

    fn transposed(self) -> Self {
        let Terms { column_bias, row_bias, conjugates: [of_a, of_w], .. } = self.terms;
        let terms = Terms {
            column_bias: row_bias,
            row_bias: column_bias,
            conjugates: [of_w, of_a],
            ..self.terms
        };
        Self { a: self.w, w: self.a, terms }
    }

    fn multiply(self, out: TensorViewMut<'_, T, 3>, plan: Option<Plan>) -> Result<()> {
        let ([batch, rows, cols], device) = (out.shape(), out.device().info());
        let problem = Problem {
            size: [rows, cols, self.a.shape()[2]],
            batch,
            precision: self.terms.precision,
            operands: [self.a, self.w].map(Operand::of),
        };
        if plan.is_none() && small::suits::<T>(&problem, device) {
            return small::run(self, out);
        }
        let Plan { tile, splits } = plan.unwrap_or_else(|| problem.plan::<T>(device));
        let tiles = plan::tiles::<T>(problem.size, problem.precision, device);
        let tile = tiles.take(tile + 1).last().expect("each type has a tile for every GPU");
        match tile.is_swapped {
            true => {
                tile.engine.run(self.transposed(), tile.number, splits, out.permute([0, 2, 1])?)
            }
            false => tile.engine.run(self, tile.number, splits, out),
        }
    }
}
