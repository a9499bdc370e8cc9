//! An operation's input: an array, and the name that messages give it.

use crate::report::note;
use crate::{Array, DType, Order, Scalar};
use anyhow::{Context, Result, bail};
use ndarray::{ArrayView, ArrayView1, ArrayView2, Axis, Dimension};

/// An array from a file or a built-in example.
pub struct Input {
    /// How messages name it.
    pub name: String,
    /// The elements.
    pub array: Array,
}

impl Input {
    /// That of the array.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// Changes the array's type, with a note if that makes a value infinite.
    pub fn convert(&mut self, dtype: DType) -> Result<()> {
        let array = std::mem::replace(&mut self.array, Array::zeros(dtype, &[0], Order::C)?);
        let overflow;
        (self.array, overflow) = array.convert(dtype).context(self.name.clone())?;
        if overflow {
            note(format_args!("{}: values too large for {dtype} become infinite", self.name));
        }
        Ok(())
    }

    /// The array as a matrix. A vector gains axis `vector_axis`, if there is one.
    pub fn matrix<T: Scalar>(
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
    pub fn vector<T: Scalar>(&self, role: &str) -> Result<ArrayView1<'_, T>> {
        match self.shape() {
            [_] | [1, _] | [_, 1] => Ok(self.array.elements().into()),
            shape => bail!("{}: {role} must be a vector, but its shape is {shape:?}", self.name),
        }
    }

    /// Turns `matrix`, with a note, if it is a vector whose `len` elements should lie along `axis` but
    /// lie along the other. MATLAB and text files have no arrays of one axis.
    pub fn turn_vector<T, D: Dimension>(
        &self,
        matrix: &mut ArrayView<'_, T, D>,
        axis: usize,
        len: usize,
    ) {
        if self.shape().len() == 2
            && len > 1
            && [matrix.shape()[axis], matrix.shape()[1 - axis]] == [1, len]
        {
            note(format_args!("{}: taking {:?} as a vector", self.name, self.shape()));
            matrix.swap_axes(0, 1);
        }
    }
}
