//! Conversions between layouts and `ndarray` views.

use crate::{Layout, LayoutError};
use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, ShapeBuilder, StrideShape};

impl<const N: usize> Layout<N>
where
    Dim<[usize; N]>: Dimension,
{
    /// The layout of `view`, in a buffer that starts at its element of lowest address.
    pub fn from_ndarray<T>(view: &ArrayView<'_, T, Dim<[usize; N]>>) -> Result<Self, LayoutError> {
        let shape: [usize; N] = core::array::from_fn(|axis| view.shape()[axis]);
        let strides: [isize; N] = core::array::from_fn(|axis| view.strides()[axis]);
        Self::strided(shape, strides, backward_reach(shape, strides))
    }

    /// Views `buffer` through this layout.
    pub fn to_ndarray<'a, T>(
        &self,
        buffer: &'a [T],
    ) -> Result<ArrayView<'a, T, Dim<[usize; N]>>, LayoutError> {
        self.check_fits(buffer.len())?;
        let (shape, lowest) = self.stride_shape();
        ArrayView::from_shape(shape, &buffer[lowest..]).map_err(|_| self.too_large())
    }

    /// Views `buffer` mutably through this layout, which must not overlap itself.
    pub fn to_ndarray_mut<'a, T>(
        &self,
        buffer: &'a mut [T],
    ) -> Result<ArrayViewMut<'a, T, Dim<[usize; N]>>, LayoutError> {
        self.check_fits(buffer.len())?;
        self.check_writable()?;
        let (shape, lowest) = self.stride_shape();
        ArrayViewMut::from_shape(shape, &mut buffer[lowest..]).map_err(|_| self.too_large())
    }

    /// `ndarray`'s form of this layout, and the lowest offset, where its buffer must start.
    fn stride_shape(&self) -> (StrideShape<Dim<[usize; N]>>, usize) {
        let (mut shape, mut strides) = (Dim::<[usize; N]>::default(), Dim::<[usize; N]>::default());
        for axis in 0..N {
            shape[axis] = self.shape()[axis];
            strides[axis] = if shape[axis] > 1 { self.strides()[axis] as usize } else { 0 };
        }
        if self.is_empty() {
            return (shape.into(), 0);
        }
        (shape.strides(strides), self.offset() - backward_reach(self.shape(), self.strides()))
    }

    fn too_large(&self) -> LayoutError {
        LayoutError::Overflow { shape: self.shape().into() }
    }
}

/// How far the negative strides lead back from the element at index 0.
fn backward_reach<const N: usize>(shape: [usize; N], strides: [isize; N]) -> usize {
    let reach = |axis: usize| shape[axis].saturating_sub(1) * strides[axis].min(0).unsigned_abs();
    (0..N).map(reach).sum()
}
