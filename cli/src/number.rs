//! The types that the commands compute in, and arrays as they were read.

use crate::output::note;
use anyhow::{Result, bail};
use clap::ValueEnum;
use inbounds::ops::MatmulElement;
use ndarray::{Array1, Array2, ArrayD, Axis};
use ndarray_npy::WritableElement;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum DType {
    Float32,
    Float64,
}

/// `f32` or `f64`.
pub(crate) trait Number: MatmulElement + WritableElement + Into<f64> {
    fn from_values(values: Values) -> ArrayD<Self>;
}

impl Number for f32 {
    fn from_values(values: Values) -> ArrayD<Self> {
        match values {
            Values::F32(array) => array,
            Values::F64(array) => array.mapv(|x| x as f32),
        }
    }
}

impl Number for f64 {
    fn from_values(values: Values) -> ArrayD<Self> {
        match values {
            Values::F32(array) => array.mapv(f64::from),
            Values::F64(array) => array,
        }
    }
}

pub(crate) enum Values {
    F32(ArrayD<f32>),
    /// Integers too.
    F64(ArrayD<f64>),
}

/// An array from a file or a built-in example.
pub(crate) struct Input {
    /// How messages name it.
    pub(crate) name: String,
    /// NumPy's name for the type that it was stored in.
    pub(crate) stored_as: &'static str,
    pub(crate) values: Values,
}

impl Input {
    /// `float32` values from `-scale` to `scale`, for an example.
    pub(crate) fn random(name: &str, shape: &[usize], scale: f32, rng: &mut fastrand::Rng) -> Self {
        let values =
            Values::F32(ArrayD::from_shape_simple_fn(shape, || (2.0 * rng.f32() - 1.0) * scale));
        Self { name: name.to_owned(), stored_as: "float32", values }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match &self.values {
            Values::F32(array) => array.shape(),
            Values::F64(array) => array.shape(),
        }
    }

    /// The array as a matrix. A vector gains axis `vector_axis`, if there is one.
    pub(crate) fn matrix<T: Number>(
        self,
        role: &str,
        vector_axis: Option<usize>,
    ) -> Result<Array2<T>> {
        let array = T::from_values(self.values);
        let array = match (array.shape(), vector_axis) {
            ([_, _], _) => array,
            ([_], Some(axis)) => array.insert_axis(Axis(axis)),
            (shape, _) => {
                bail!("{}: {role} must be a matrix, but its shape is {shape:?}", self.name)
            }
        };
        Ok(array.into_dimensionality()?)
    }

    /// The array as a vector, from `[n]`, `[1, n]` or `[n, 1]`.
    pub(crate) fn vector<T: Number>(self, role: &str) -> Result<Array1<T>> {
        let array = T::from_values(self.values);
        match array.shape() {
            [_] | [1, _] | [_, 1] => Ok(array.into_iter().collect()),
            shape => bail!("{}: {role} must be a vector, but its shape is {shape:?}", self.name),
        }
    }
}

/// The type to compute in: `asked`, or else the widest of the inputs', with a note on what is converted or lost.
pub(crate) fn choose_dtype<'a>(
    asked: Option<DType>,
    inputs: impl Iterator<Item = &'a Input> + Clone,
) -> DType {
    for input in inputs.clone().filter(|_| asked == Some(DType::Float32)) {
        let overflows = |&x: &f64| x.is_finite() && (x as f32).is_infinite();
        if matches!(&input.values, Values::F64(array) if array.iter().any(overflows)) {
            note(format_args!("{}: values too large for float32 become infinite", input.name));
        }
    }
    asked.unwrap_or_else(|| {
        if inputs.clone().all(|input| matches!(input.values, Values::F32(_))) {
            return DType::Float32;
        }
        let others = inputs.filter(|input| input.stored_as != "float64");
        let others: Vec<_> =
            others.map(|input| format!("{} ({})", input.name, input.stored_as)).collect();
        if !others.is_empty() {
            note(format_args!("converting to float64: {}", others.join(", ")));
        }
        DType::Float64
    })
}
