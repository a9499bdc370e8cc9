//! The inputs as the operands of a product, by the rules of `numpy.matmul`.

use super::{Inputs, bias};
use crate::args::{BiasAxis, MatmulArgs, Sides};
use anyhow::{Result, ensure};
use inbounds::__internal::check_matmul_shapes;
use inbounds_io::{Input, Scalar, Source};
use ndarray::{ArrayRefD, ArrayView1, ArrayView6, ArrayViewD, Axis};
use std::fmt;

/// The most axes that a tensor has.
const MAX_RANK: usize = 6;

/// Operands whose shapes fit. It prints as `A [5, 3, 4] x W [4, 2] + B [2] = [5, 3, 2]`.
pub(super) struct Operands<'a, T> {
    /// `[.., m, k]`.
    pub(super) a: ArrayViewD<'a, T>,
    /// `[.., k, n]`.
    pub(super) w: ArrayViewD<'a, T>,
    /// Whether A and W are to be conjugated.
    pub(super) conjugate: [bool; 2],
    pub(super) bias: Option<(ArrayView1<'a, T>, BiasAxis)>,
    /// That of the product, `[.., m, n]`.
    pub(super) shape: Vec<usize>,
    /// Whether A and W were given as `[k]`.
    is_vector: [bool; 2],
}

impl<'a, T: Scalar> Operands<'a, T> {
    pub(super) fn fit(inputs: &'a Inputs, args: &MatmulArgs) -> Result<Self> {
        let is_vector = [&inputs.a, &inputs.w].map(|input| input.shape().len() == 1);
        let [transpose_a, transpose_w] = Sides::flags(args.transpose);
        // A vector is a row on the left and a column on the right.
        let mut a = matrices(&inputs.a, "A", Axis(0), transpose_a)?;
        let mut w = matrices(&inputs.w, "W", Axis(1), transpose_w)?;
        if args.transpose.is_none() {
            inputs.w.turn_vector(&mut w, 0, a.shape()[a.ndim() - 1]);
            inputs.a.turn_vector(&mut a, 1, w.shape()[w.ndim() - 2]);
        }
        let how = transpose_advice(args.transpose);
        let check = |bias| check_matmul_shapes(a.shape(), w.shape(), bias, how);
        let shape = check(None)?;
        let mut bias = None;
        if let Some(input) = &inputs.bias {
            let values = input.vector("the bias")?;
            let fits = |bias| check(Some(bias)).map(drop);
            bias = Some((values, bias::axis(input, args.bias_axis, is_vector[1], &fits)?));
        }
        Ok(Self { a, w, conjugate: Sides::flags(args.conjugate), bias, shape, is_vector })
    }

    pub(super) fn columns(&self) -> usize {
        self.shape[self.shape.len() - 1]
    }

    /// The product's shape, without the axis that each vector gained.
    pub(super) fn result_shape(&self) -> Vec<usize> {
        let (batch, matrix) = self.shape.split_at(self.shape.len() - 2);
        let kept = matrix.iter().zip(self.is_vector).filter(|&(_, is_vector)| !is_vector);
        batch.iter().chain(kept.map(|(extent, _)| extent)).copied().collect()
    }
}

impl<T> fmt::Display for Operands<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, w] = self.conjugate.map(|conjugate| if conjugate { "conjugate " } else { "" });
        write!(f, "{a}A {:?} x {w}W {:?}", self.a.shape(), self.w.shape())?;
        match &self.bias {
            Some((bias, BiasAxis::Columns)) => write!(f, " + B [{}]", bias.len())?,
            Some((bias, BiasAxis::Rows)) => write!(f, " + B [{}, 1]", bias.len())?,
            None => {}
        }
        write!(f, " = {:?}", self.shape)
    }
}

/// `operand` with leading axes of one position, so that one instance of `Matmul` serves every rank.
pub(super) fn padded<T>(operand: &ArrayRefD<T>) -> ArrayView6<'_, T> {
    let padded =
        (operand.ndim()..MAX_RANK).fold(operand.view(), |view, _| view.insert_axis(Axis(0)));
    padded.into_dimensionality().expect("`fit` has checked the rank")
}

fn check_rank(name: &str, shape: &[usize], role: &str) -> Result<()> {
    ensure!(
        (1..=MAX_RANK).contains(&shape.len()),
        "{name}: {role} must have 1 to {MAX_RANK} axes, but its shape is {shape:?}"
    );
    Ok(())
}

/// Refuses operands whose headers show that they do not fit. Vectors, which may be turned, are left to `fit`.
pub(super) fn check_headers(args: &MatmulArgs) -> Result<()> {
    let mut shapes = Vec::new();
    for ((source, role), transpose) in
        [(&args.a, "A"), (&args.w, "W")].into_iter().zip(Sides::flags(args.transpose))
    {
        let Some((name, mut shape)) = source.as_ref().and_then(Source::peek) else { continue };
        check_rank(&name, &shape, role)?;
        if let [.., rows @ (2..), cols @ (2..)] = &mut shape[..] {
            if transpose {
                std::mem::swap(rows, cols);
            }
            shapes.push(shape);
        }
    }
    if let [a, w] = &shapes[..] {
        check_matmul_shapes(a, w, None, transpose_advice(args.transpose))?;
    }
    Ok(())
}

/// `input` with at least two axes. A vector gains `vector_axis`, and is not transposed.
fn matrices<'a, T: Scalar>(
    input: &'a Input,
    role: &str,
    vector_axis: Axis,
    transpose: bool,
) -> Result<ArrayViewD<'a, T>> {
    check_rank(&input.name, input.shape(), role)?;
    let (mut view, rank) = (input.array.view(), input.shape().len());
    if rank == 1 {
        view.insert_axis_inplace(vector_axis);
    } else if transpose {
        view.swap_axes(rank - 2, rank - 1);
    }
    Ok(view)
}

/// The options that transpose A, W or both once more than `given` does.
fn transpose_advice(given: Option<Sides>) -> [&'static str; 3] {
    let [none, a, w, both] = [
        "leave out --transpose",
        "use --transpose a instead",
        "use --transpose w instead",
        "use --transpose both instead",
    ];
    match given {
        None => ["--transpose a", "--transpose w", "--transpose both"],
        Some(Sides::A) => [none, both, w],
        Some(Sides::W) => [both, none, a],
        Some(Sides::Both) => [w, a, none],
    }
}
