//! Arrays in device memory.

mod view;

pub use view::{TensorView, TensorViewMut};

use crate::device::Buffer;
use crate::{Device, Element, Error, ErrorKind, Layout, Result};
use ndarray::{Array, ArrayRef, Dim, Dimension};
use std::fmt;
use std::marker::PhantomData;

/// A row-major array of rank `N` that owns its device memory.
///
/// [`Device::upload`], [`Device::zeros`] and [`Device::unwritten`] make one. It may be dropped or
/// leaked while work on it is queued.
pub struct Tensor<T, const N: usize> {
    device: Device,
    buffer: Buffer,
    layout: Layout<N>,
    element: PhantomData<T>,
}

impl Device {
    /// A tensor with arbitrary contents, for a kernel to fill.
    pub fn unwritten<T: Element, const N: usize>(&self, shape: [usize; N]) -> Result<Tensor<T, N>> {
        let layout = Layout::row_major(shape)?;
        let bytes = layout.len().checked_mul(size_of::<T>()).ok_or_else(|| {
            let message = format!("{} {shape:?} has more bytes than any memory", T::NAME);
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        let buffer = self.allocate(bytes, size_of::<T>())?;
        Ok(Tensor { device: self.clone(), buffer, layout, element: PhantomData })
    }

    /// A tensor of zeros.
    pub fn zeros<T: Element, const N: usize>(&self, shape: [usize; N]) -> Result<Tensor<T, N>> {
        let mut tensor = self.unwritten(shape)?;
        tensor.buffer.clear()?;
        Ok(tensor)
    }

    /// Copies any `ndarray` array or view to the device.
    pub fn upload<T: Element, const N: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; N]>>,
    ) -> Result<Tensor<T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let mut tensor = self.unwritten(std::array::from_fn(|axis| array.shape()[axis]))?;
        let gathered;
        let elements = match array.as_slice() {
            Some(elements) => elements,
            None => {
                let mut elements = host_memory(array.len())?;
                elements.iter_mut().zip(array).for_each(|(to, from)| *to = *from);
                gathered = elements;
                &gathered
            }
        };
        tensor.buffer.upload(bytemuck::cast_slice(elements))?;
        Ok(tensor)
    }
}

fn host_memory<T: Element>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        let message = format!("out of host memory for {len} elements of {}", T::NAME);
        Error::new(ErrorKind::OutOfMemory, message)
    })
}

impl<T: Element, const N: usize> Tensor<T, N> {
    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.layout.shape()
    }

    /// Waits for all queued work and copies the tensor to the host.
    ///
    /// Like [`Device::sync`], it returns a kernel's fault.
    pub fn download(&self) -> Result<Array<T, Dim<[usize; N]>>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let mut elements = host_memory(self.layout.len())?;
        self.buffer.download(bytemuck::cast_slice_mut(&mut elements))?;
        let mut shape = Dim::<[usize; N]>::default();
        (0..N).for_each(|axis| shape[axis] = self.shape()[axis]);
        Ok(Array::from_shape_vec(shape, elements).expect("one element for each index"))
    }

    /// The whole tensor, to read.
    pub fn view(&self) -> TensorView<'_, T, N> {
        self.view_as(self.layout).expect("a tensor's layout fits its buffer")
    }

    /// The whole tensor, to write.
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T, N> {
        self.view_mut_as(self.layout).expect("a tensor's layout fits its buffer")
    }

    /// The tensor's memory through another layout, of any rank, which must fit it.
    pub fn view_as<const M: usize>(&self, layout: Layout<M>) -> Result<TensorView<'_, T, M>> {
        TensorView::new(&self.device, &self.buffer, layout)
    }

    /// Like [`view_as`](Self::view_as), to write. The layout must not overlap itself.
    pub fn view_mut_as<const M: usize>(
        &mut self,
        layout: Layout<M>,
    ) -> Result<TensorViewMut<'_, T, M>> {
        TensorViewMut::new(&self.device, &mut self.buffer, layout)
    }
}

impl<T: Element, const N: usize> fmt::Debug for Tensor<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {:?} on {})", T::NAME, self.shape(), self.device.info().choice)
    }
}
