//! Checks a product: that all of it was written, and some of its rows against the `f64` reference.

use crate::operand::{Number, Operand};
use anyhow::{Result, bail, ensure};
use inbounds::ops::Precision;
use inbounds::{Element, Tensor};
use inbounds_reference::{self as reference, Activation, Arithmetic, Expected};
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, s};

/// The most rows that are compared.
const ROWS: usize = 24;
/// The columns of the reference that one thread works out at a time.
const PANEL: usize = 64;
/// The elements that are downloaded at a time.
const SLAB: usize = 4 << 20;

/// Rows of a batch of products, spread from the first to the last, and what they should hold.
///
/// A complex product is checked as the real one of twice the width and depth, in which an element of A or
/// of the result is `[re, im]` and one of W is `[[re, im], [-im, re]]`.
pub(crate) struct Sample {
    /// Counted through the whole batch.
    rows: Vec<usize>,
    expected: Expected,
    error_limit: f64,
}

impl Sample {
    pub(crate) fn new<T: Number>(
        [a, w]: [&Operand<T>; 2],
        bias: Option<&Operand<T>>,
        activation: Activation,
        precision: Precision,
    ) -> Self {
        let ([batch, m, k], [.., n], parts) = (a.view().shape(), w.view().shape(), T::PART_COUNT);
        let (width, depth) = (n * parts, k * parts);
        let arithmetic = Arithmetic::of(<T::Part as Element>::NAME, precision);
        let mut rows: Vec<_> = (0..ROWS).map(|i| i * (batch * m - 1) / (ROWS - 1)).collect();
        rows.dedup();

        let (a, w, bias) = (a.reader(), w.reader(), bias.map(Operand::reader));
        let part = |element: &[T::Part], at: usize| -> f64 { element[at % T::PART_COUNT].into() };
        let panel = |a: &Expected, matrix: usize, left: usize| {
            let cols = PANEL.min(width - left);
            let w = Array2::from_shape_fn([depth, cols], |(i, j)| {
                let (j, parts) = (left + j, T::PART_COUNT);
                let sign = if i % parts > j % parts { -1.0 } else { 1.0 };
                sign * part(w([matrix, i / parts, j / parts]), i + j)
            });
            let bias = bias.as_ref().map(|bias| {
                Array1::from_iter((left..left + cols).map(|j| part(bias([0, 0, j / parts]), j)))
            });
            reference::matmul(a, &w, bias.as_deref(), activation, arithmetic)
        };

        let mut expected = Expected::exact(&Array2::<f64>::zeros([rows.len(), width]));
        let mut top = 0;
        for rows in rows.chunk_by(|one, next| one / m == next / m) {
            let matrix = rows[0] / m;
            let a = Expected::exact(&Array2::from_shape_fn([rows.len(), depth], |(i, j)| {
                part(a([matrix, rows[i] % m, j / parts]), j)
            }));
            let lefts = (0..width).into_par_iter().step_by(PANEL);
            let panels: Vec<_> = lefts.map(|left| (left, panel(&a, matrix, left))).collect();
            for (left, Expected { values, tolerance }) in panels {
                let place = s![top..top + rows.len(), left..left + values.ncols()];
                expected.values.slice_mut(place).assign(&values);
                expected.tolerance.slice_mut(place).assign(&tolerance);
            }
            top += rows.len();
        }

        // On random data rounding errors add up as a random walk, far below the worst-case bound.
        let Arithmetic { operands, sums, result, .. } = arithmetic;
        let error_limit = (2.0 + (depth as f64).sqrt()) * sums.epsilon
            + (operands.epsilon + result.epsilon) / 2.0;
        Self { rows, expected, error_limit }
    }

    /// The relative error of `out`, which held NaN before the product, or an error if it is wrong.
    pub(crate) fn check<T: Number>(&self, out: &Tensor<T, 3>) -> Result<f64> {
        ensure!(is_finite(out)?, "some of the result was not written");
        let [batch, m, n] = out.shape();
        let (out, mut found) = (out.view().reshape([batch * m, n])?, Vec::new());
        for &row in &self.rows {
            let row = out.select::<1>(0, row)?.download()?;
            found.extend(row.iter().flat_map(T::as_parts).copied());
        }
        let found: Array2<T::Part> = Array2::from_shape_vec(self.expected.values.dim(), found)?;
        let comparison = self.expected.compare(&found);
        if let Some(mismatch) = comparison.mismatch {
            bail!("wrong result in the sampled rows {:?}: {mismatch}", self.rows);
        }
        let (error, limit) = (comparison.relative_error, self.error_limit);
        ensure!(error <= limit, "wrong result: a relative error of {error:e} is over {limit:e}");
        Ok(error)
    }
}

fn is_finite<T: Number>(tensor: &Tensor<T, 3>) -> Result<bool> {
    let len = tensor.layout().len();
    let flat = tensor.view().reshape([len])?;
    let mut slab: Vec<T> = bytemuck::zeroed_vec(len.min(SLAB));
    for start in (0..len).step_by(SLAB) {
        let slab = &mut slab[..SLAB.min(len - start)];
        flat.slice(0, start..start + slab.len())?.download_into(&mut ndarray::aview_mut1(slab))?;
        let parts: &[T::Part] = bytemuck::cast_slice(slab);
        let all_finite = |parts: &[T::Part]| parts.iter().all(|&x| f64::is_finite(x.into()));
        if !parts.chunks(1 << 16).collect::<Vec<_>>().into_par_iter().all(all_finite) {
            return Ok(false);
        }
    }
    Ok(true)
}
