//! `inbounds lu` and `inbounds solve`.

pub(crate) mod factor;
pub(crate) mod solve;

use crate::example;
use crate::output::list;
use crate::session::Session;
use anyhow::{Result, bail, ensure};
use inbounds::__internal::check_lu_shape;
use inbounds::Complex;
use inbounds::ops::LuElement;
use inbounds_io::{Array, DType, Input, Scalar, Source};
use inbounds_reference::Precision;
use inbounds_reference::lu::THRESHOLD;
use ndarray::{Array2, ArrayRef3, ArrayViewD, Axis, CowArray, Dimension, Ix3};

/// `f32`, `f64` or their complex types.
trait Entry: LuElement<Real: Scalar + Into<f64>> + Scalar {}

impl<T: LuElement<Real: Scalar + Into<f64>> + Scalar> Entry for T {}

/// The shape of A, which is `[.., n, n]`.
struct Batch {
    /// The axes before the matrices'. One matrix has none.
    axes: Vec<usize>,
    n: usize,
}

impl Batch {
    fn of(name: &str, shape: &[usize]) -> Result<Self> {
        match *shape {
            [ref axes @ .., rows, n] if rows == n => {
                check_lu_shape([
                    axes.iter().fold(1, |len, &extent| extent.saturating_mul(len)),
                    n,
                    n,
                ])?;
                Ok(Self { axes: axes.to_vec(), n })
            }
            [rows, cols, _] if rows == cols => bail!(
                "{name}: A is {shape:?}, and its last two axes must be equal. If the batch is last, as in \
                 MATLAB, `inbounds copy --permute 2,0,1` moves it to the front"
            ),
            _ => bail!(
                "{name}: A is {shape:?}, and must be a square matrix [n, n] or a batch [.., n, n]"
            ),
        }
    }

    /// Refuses an A whose header shows that it cannot be factored.
    fn check_header(a: Option<&Source>) -> Result<()> {
        a.and_then(Source::peek).map_or(Ok(()), |(name, shape)| Self::of(&name, &shape).map(drop))
    }

    fn len(&self) -> usize {
        self.axes.iter().product()
    }

    /// The shape of an array with one part of shape `each` for each matrix.
    fn shape(&self, each: &[usize]) -> Vec<usize> {
        [&self.axes, each].concat()
    }

    fn matrices<'a, T: Entry>(&self, a: &'a Input) -> Result<CowArray<'a, T, Ix3>> {
        reshape(a.array.view(), [self.len(), self.n, self.n])
    }

    /// Such as `the matrix` or `matrices 0 and 3`, counted in row-major order. `None` if none is `chosen`.
    fn name(&self, chosen: impl Fn(usize) -> bool) -> Option<String> {
        let names = list(["matrix", "matrices"], (0..self.len()).filter(|&matrix| chosen(matrix)))?;
        Some(if self.axes.is_empty() { "the matrix".to_owned() } else { names })
    }

    /// `array`, whose first axis is the batch, with the batch's own axes.
    fn unflatten<T: Scalar, D: Dimension>(&self, array: &ndarray::Array<T, D>) -> Result<Array> {
        Ok(Array::from_view(array.view().into_dyn())?.reshaped(self.shape(&array.shape()[1..])))
    }
}

/// The elements in row-major order with another shape, which is a copy only if it must be.
fn reshape<T: Entry>(array: ArrayViewD<'_, T>, shape: [usize; 3]) -> Result<CowArray<'_, T, Ix3>> {
    Ok(match array.is_standard_layout() {
        true => array.into_shape_with_order(shape)?.into(),
        false => array.to_shape(shape)?.into_owned().into(),
    })
}

fn is_finite<T: Entry>(all: &ArrayRef3<T>, matrix: usize) -> bool {
    all.index_axis(Axis(0), matrix).iter().all(|entry| entry.value().complex().is_finite())
}

/// One matrix of `all`, for the reference.
fn widen<T: Entry>(all: &ArrayRef3<T>, matrix: usize) -> Array2<Complex<f64>> {
    all.index_axis(Axis(0), matrix).mapv(|entry| entry.value().complex())
}

fn precision<T: Entry>() -> Precision {
    Precision::of::<T::Real>()
}

/// Reports the largest of `ratios`, each with its matrix, and fails if LAPACK's tests would.
fn judge(
    session: &Session<'_>,
    formula: &str,
    ratios: impl Iterator<Item = (usize, f64)>,
) -> Result<()> {
    let mut largest = None;
    for (matrix, ratio) in ratios {
        ensure!(
            ratio < THRESHOLD,
            "the check failed: for matrix {matrix}, {formula} is {ratio:.3e}, and must be below {THRESHOLD}"
        );
        largest = Some(ratio.max(largest.unwrap_or(0.0)));
    }
    match largest {
        Some(ratio) => {
            session.report("error", format_args!("{formula} is {ratio:.2} at most: within bounds"))
        }
        None => session.report("error", "no matrix could be checked"),
    }
}

/// The inputs of the built-in examples: one 10 x 10 `float64` matrix, and a batch in `float32`.
fn examples() -> Result<[(Input, Input); 2]> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut one =
        (example::random("A", &[10, 10], 1.0, rng)?, example::random("B", &[10], 1.0, rng)?);
    one.0.convert(DType::Float64)?;
    one.1.convert(DType::Float64)?;
    Ok([
        one,
        (
            example::random("A", &[1000, 16, 16], 1.0, rng)?,
            example::random("B", &[1000, 16, 2], 1.0, rng)?,
        ),
    ])
}
