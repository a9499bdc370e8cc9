//! A command's input arrays, and the type that it computes in.

use crate::args::Usage;
use crate::array::{Array, DType, Order, Scalar};
use crate::output::note;
use anyhow::{Context, Result, bail};
use inbounds::ops::{MatmulElement, Precision};
use ndarray::{ArrayView1, ArrayView2, Axis};

/// `f16`, `f32` or `f64`.
pub(crate) trait Number: MatmulElement + Scalar + Into<f64> {}

impl Number for half::f16 {}
impl Number for f32 {}
impl Number for f64 {}

/// An array from a file or a built-in example.
pub(crate) struct Input {
    /// How messages name it.
    pub(crate) name: String,
    pub(crate) array: Array,
}

impl Input {
    /// `float32` values from `-scale` to `scale`, for an example.
    pub(crate) fn random(
        name: &str,
        shape: &[usize],
        scale: f32,
        rng: &mut fastrand::Rng,
    ) -> Result<Self> {
        let mut array = Array::zeros(DType::Float32, shape, Order::C)?;
        array.elements_mut().fill_with(|| (2.0 * rng.f32() - 1.0) * scale);
        Ok(Self { name: name.to_owned(), array })
    }

    pub(crate) fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// Changes the array's type, with a note if that makes a value infinite.
    pub(crate) fn convert(&mut self, dtype: DType) -> Result<()> {
        let array = std::mem::replace(&mut self.array, Array::zeros(dtype, &[0], Order::C)?);
        let overflow;
        (self.array, overflow) = array.convert(dtype).context(self.name.clone())?;
        if overflow {
            note(format_args!("{}: values too large for {dtype} become infinite", self.name));
        }
        Ok(())
    }

    /// The array as a matrix. A vector gains axis `vector_axis`, if there is one.
    pub(crate) fn matrix<T: Number>(
        &self,
        role: &str,
        vector_axis: Option<usize>,
    ) -> Result<ArrayView2<'_, T>> {
        let array = match (self.shape(), vector_axis) {
            ([_, _], _) => self.array.view(),
            ([_], Some(axis)) => self.array.view().insert_axis(Axis(axis)),
            (shape, _) => {
                bail!("{}: {role} must be a matrix, but its shape is {shape:?}", self.name)
            }
        };
        Ok(array.into_dimensionality()?)
    }

    /// The array as a vector, from `[n]`, `[1, n]` or `[n, 1]`.
    pub(crate) fn vector<T: Number>(&self, role: &str) -> Result<ArrayView1<'_, T>> {
        match self.shape() {
            [_] | [1, _] | [_, 1] => Ok(self.array.elements().into()),
            shape => bail!("{}: {role} must be a vector, but its shape is {shape:?}", self.name),
        }
    }

    /// Turns `matrix`, with a note, if it is a vector whose `len` elements should lie along `axis` but
    /// lie along the other. MATLAB and text files have no arrays of one axis.
    pub(crate) fn turn_vector<T>(&self, matrix: &mut ArrayView2<'_, T>, axis: usize, len: usize) {
        if self.shape().len() == 2
            && len > 1
            && [matrix.shape()[axis], matrix.shape()[1 - axis]] == [1, len]
        {
            note(format_args!("{}: taking {:?} as a vector", self.name, self.shape()));
            matrix.swap_axes(0, 1);
        }
    }
}

/// The numbers that an operation takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Field {
    /// What a product at this precision takes.
    Real(Precision),
    /// Complex if an input is.
    Either,
    Complex,
}

/// Converts `inputs` to the type `asked` for, or else with a note to the narrowest that holds them all.
pub(crate) fn unify(
    asked: Option<DType>,
    field: Field,
    inputs: &mut [&mut Input],
) -> Result<DType> {
    let complex = inputs.iter().find(|input| input.array.dtype().is_complex());
    if let (Field::Real(_), Some(input)) = (field, complex) {
        bail!("{}: it holds complex numbers, and this operation takes real ones", input.name);
    }
    let rounds = matches!(field, Field::Real(precision) if precision != Precision::Exact);
    let single = rounds || inputs.iter().all(|input| input.array.dtype().is_single());
    let dtype = match (asked, field == Field::Complex || complex.is_some(), single) {
        (Some(dtype), ..) => dtype,
        (None, false, true) => DType::Float32,
        (None, false, false) => DType::Float64,
        (None, true, true) => DType::Complex64,
        (None, true, false) => DType::Complex128,
    };
    let (allowed, names) = match (field, matches!(dtype, DType::Float32 | DType::Float64)) {
        (Field::Real(_), _) if rounds => {
            (dtype == DType::Float32, "only float32, since --precision is given")
        }
        (Field::Real(_), real) => (real || dtype == DType::Float16, "float16, float32 or float64"),
        (Field::Either, real) => {
            (real || dtype.is_complex(), "float32, float64, complex64 or complex128")
        }
        (Field::Complex, _) => (dtype.is_complex(), "complex64 or complex128"),
    };
    if !allowed {
        bail!(Usage(format!("--dtype is {dtype}, and here it can be {names}")));
    }

    let others = inputs.iter().filter(|input| asked.is_none() && input.array.dtype() != dtype);
    let others: Vec<_> =
        others.map(|input| format!("{} ({})", input.name, input.array.dtype())).collect();
    if !others.is_empty() {
        note(format_args!("converting to {dtype}: {}", others.join(", ")));
    }
    inputs.iter_mut().try_for_each(|input| input.convert(dtype))?;
    Ok(dtype)
}

/// Calls a function with the real or complex type that [`unify`] chose as its generic argument.
macro_rules! with_unified {
    ($dtype:expr, $function:ident $arguments:tt) => {
        match $dtype {
            $crate::array::DType::Float32 => $function::<f32> $arguments,
            $crate::array::DType::Float64 => $function::<f64> $arguments,
            $crate::array::DType::Complex64 => $function::<inbounds::Complex<f32>> $arguments,
            _ => $function::<inbounds::Complex<f64>> $arguments,
        }
    };
}
pub(crate) use with_unified;
