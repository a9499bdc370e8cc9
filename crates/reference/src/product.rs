//! `activation(alpha A W + beta C + bias)`, for batches of real or complex matrices.
//!
//! A complex matrix is worked on as a real one of twice the width, with each number's parts side by side.

use crate::matmul::{add, finish, sums};
use crate::{Activation, Arithmetic, Comparison, Expected};
use ndarray::{Array1, Array2, ArrayD, ArrayRef2, ArrayRefD, ArrayView2, Axis, Dimension, indices};
use num_complex::Complex64;

/// A vector that is added to every matrix of a batch.
#[derive(Clone, Debug)]
pub enum Bias {
    /// One value for each column.
    Columns(Array1<Complex64>),
    /// One value for each row.
    Rows(Array1<Complex64>),
}

/// A product whose shapes fit. In a real one every imaginary part is 0.
#[derive(Clone, Debug)]
pub struct Product {
    /// `[.., m, k]`.
    pub a: ArrayD<Complex64>,
    /// `[.., k, n]`. Its leading axes and A's broadcast as in `numpy.matmul`.
    pub w: ArrayD<Complex64>,
    /// Whether A and W are conjugated.
    pub conjugate: [bool; 2],
    /// The factor of `A W`.
    pub alpha: Complex64,
    /// Beta, and C in the shape of the result. C is not read if beta is 0.
    pub beta_c: Option<(Complex64, ArrayD<Complex64>)>,
    /// What is added last.
    pub bias: Option<Bias>,
    /// It must be `None` for complex numbers.
    pub activation: Activation,
}

/// A batch of matrices, and how far from it a correct result may lie.
#[derive(Clone, Debug)]
pub struct ExpectedBatch {
    /// That of the result, `[.., m, n]`.
    pub shape: Vec<usize>,
    /// The matrices one above another, in row-major order. A complex number takes two columns.
    pub stacked: Expected,
    is_complex: bool,
}

impl Product {
    /// `a` times `w`, and nothing else.
    pub fn new(a: ArrayD<Complex64>, w: ArrayD<Complex64>) -> Self {
        let (alpha, activation) = (Complex64::ONE, Activation::None);
        Self { a, w, conjugate: [false; 2], alpha, beta_c: None, bias: None, activation }
    }

    /// The result as computed in `arithmetic`.
    pub fn expected(&self, arithmetic: Arithmetic) -> ExpectedBatch {
        let is_complex = arithmetic.is_complex;
        assert!(!is_complex || self.activation == Activation::None);
        let shape = self.shape();
        let (mut values, mut tolerance) = (Vec::new(), Vec::new());
        // A batch may have any number of empty matrices.
        if !shape.contains(&0) {
            for position in indices(&shape[..shape.len() - 2]) {
                let matrix = self.matrix(position.slice(), arithmetic);
                values.extend(&matrix.values);
                tolerance.extend(&matrix.tolerance);
            }
        }
        let [values, tolerance] = [values, tolerance].map(|parts| stack(parts, &shape, is_complex));
        ExpectedBatch { shape, stacked: Expected { values, tolerance }, is_complex }
    }

    fn shape(&self) -> Vec<usize> {
        let from_last = |array: &ArrayRefD<Complex64>, axis: usize| {
            array.shape().iter().rev().nth(axis).map_or(1, |&extent| extent)
        };
        let extent = |axis| match (axis, from_last(&self.a, axis), from_last(&self.w, axis)) {
            (0, _, columns) => columns,
            (1, rows, _) => rows,
            (_, 1, extent) | (_, extent, _) => extent,
        };
        (0..self.a.ndim().max(self.w.ndim())).rev().map(extent).collect()
    }

    /// The result's matrix at `position` on the leading axes.
    fn matrix(&self, position: &[usize], arithmetic: Arithmetic) -> Expected {
        let is_complex = arithmetic.is_complex;
        let exact = |matrix: &ArrayRef2<Complex64>| Expected::exact(&parts(matrix, is_complex));
        let [a, w] = [(&self.a, self.conjugate[0]), (&self.w, self.conjugate[1])].map(
            |(batch, conjugate)| {
                pick(batch, position).mapv(|z| if conjugate { z.conj() } else { z })
            },
        );
        let (shape, w) = ([a.nrows(), w.ncols()], as_right_factor(&w, is_complex));

        let mut expected = scaled(sums(&exact(&a), &w, arithmetic), self.alpha, arithmetic);
        if let Some((beta, c)) = self.beta_c.as_ref().filter(|(beta, _)| *beta != Complex64::ZERO) {
            let term = scaled(exact(&pick(c, position)), *beta, arithmetic);
            add(&mut expected, &term, w.nrows(), arithmetic);
        }
        if let Some(bias) = &self.bias {
            let term = Array2::from_shape_fn(shape, |(row, column)| match bias {
                Bias::Columns(values) => values[column],
                Bias::Rows(values) => values[row],
            });
            add(&mut expected, &exact(&term), w.nrows(), arithmetic);
        }
        finish(expected, self.activation, arithmetic)
    }
}

impl ExpectedBatch {
    /// Compares `result`, which must have the same shape. NaN and infinity must match exactly, in each part.
    pub fn compare(&self, result: &ArrayRefD<Complex64>) -> Comparison {
        assert_eq!(result.shape(), self.shape);
        let width = width(self.is_complex);
        let parts = result.iter().flat_map(|z| [z.re, z.im].into_iter().take(width)).collect();
        let mut comparison = self.stacked.compare(&stack(parts, &self.shape, self.is_complex));
        if let Some(mismatch) = &mut comparison.mismatch {
            let part = mismatch.index[0] * self.stacked.values.ncols() + mismatch.index[1];
            let index = indices(&*self.shape).into_iter().nth(part / width).expect("an element");
            mismatch.index = index.slice().to_vec();
            mismatch.part = self.is_complex.then_some(["real", "imaginary"][part % 2]);
        }
        comparison
    }
}

/// The columns that one number takes.
fn width(is_complex: bool) -> usize {
    if is_complex { 2 } else { 1 }
}

/// All the `parts` of a result of `shape`, with a row for each row of each matrix.
fn stack(parts: Vec<f64>, shape: &[usize], is_complex: bool) -> Array2<f64> {
    let columns = if parts.is_empty() { 1 } else { shape[shape.len() - 1] * width(is_complex) };
    Array2::from_shape_vec([parts.len() / columns, columns], parts).expect("whole rows")
}

/// The matrix of `batch` that broadcasts to `position`.
fn pick<'a>(batch: &'a ArrayRefD<Complex64>, position: &[usize]) -> ArrayView2<'a, Complex64> {
    let own_axes = &position[position.len() + 2 - batch.ndim()..];
    let matrix = own_axes.iter().fold(batch.view(), |rest, &index| {
        let index = if rest.shape()[0] == 1 { 0 } else { index };
        rest.index_axis_move(Axis(0), index)
    });
    matrix.into_dimensionality().expect("two axes are left")
}

/// `matrix` as a real one.
fn parts(matrix: &ArrayRef2<Complex64>, is_complex: bool) -> Array2<f64> {
    let width = width(is_complex);
    Array2::from_shape_fn([matrix.nrows(), width * matrix.ncols()], |(i, j)| {
        let z = matrix[[i, j / width]];
        [z.re, z.im][j % width]
    })
}

/// The real matrix that takes the parts of a row to the parts of that row times `w`.
fn as_right_factor(w: &ArrayRef2<Complex64>, is_complex: bool) -> Array2<f64> {
    let width = width(is_complex);
    Array2::from_shape_fn([width * w.nrows(), width * w.ncols()], |(i, j)| {
        let z = w[[i / width, j / width]];
        [[z.re, z.im], [-z.im, z.re]][i % width][j % width]
    })
}

/// `matrix` times `factor`. A factor of 1 changes nothing, not even the other part of an infinite number.
fn scaled(matrix: Expected, factor: Complex64, arithmetic: Arithmetic) -> Expected {
    if factor == Complex64::ONE {
        return matrix;
    }
    let Arithmetic { sums, is_complex, .. } = arithmetic;
    let factor = as_right_factor(&Array2::from_elem([1, 1], factor), is_complex);
    let times = |matrix: &ArrayRef2<f64>, factor: &ArrayRef2<f64>| {
        let numbers = matrix.to_shape([matrix.len() / factor.nrows(), factor.nrows()]);
        let product = numbers.expect("whole numbers").dot(factor);
        product.into_shape_clone(matrix.raw_dim()).expect("as many elements")
    };
    let error = matrix.values.abs() * sums.epsilon + &matrix.tolerance;
    Expected {
        values: times(&matrix.values, &factor),
        tolerance: times(&error, &factor.abs()) + sums.tiny,
    }
}
