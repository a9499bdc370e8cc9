//! Arrays in device memory.

mod raw;
mod transfer;
mod view;

pub use raw::RawTensor;
pub use view::{TensorView, TensorViewMut};

use crate::device::Buffer;
use crate::{Bytes, Device, Element, Error, ErrorKind, Layout, Result};
use std::fmt;
use std::marker::PhantomData;

/// A row-major array of rank `N` that owns its device memory. Its rows may be padded to a pitch.
///
/// [`Device::upload`], [`Device::zeros`] and [`Device::unwritten`] make one. It may be dropped or
/// leaked while work on it is queued.
pub struct Tensor<T, const N: usize> {
    device: Device,
    buffer: Buffer,
    layout: Layout<N>,
    element: PhantomData<T>,
}

/// A pitch that the device chooses is a multiple of this: a GPU's cache line.
const PITCH_BYTES: usize = 128;

impl Device {
    /// A tensor with arbitrary contents, for a kernel to fill.
    pub fn unwritten<T: Element, const N: usize>(&self, shape: [usize; N]) -> Result<Tensor<T, N>> {
        let layout = Layout::row_major(shape)?;
        let bytes = layout.len().checked_mul(size_of::<T>());
        let bytes = bytes.filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(|| {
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

    /// A tensor of zeros, of rank 2 or more, whose rows along the last axis start `pitch` apart.
    ///
    /// With `None` the device chooses a pitch that suits it. The padding after each row is zero too,
    /// and only [`Tensor::view_as`] and its like reach it.
    pub fn zeros_pitched<T: Element, const N: usize>(
        &self,
        shape: [usize; N],
        pitch: Option<Bytes>,
    ) -> Result<Tensor<T, N>> {
        const { assert!(N >= 2, "a pitch lies between rows, so the rank must be 2 or more") };
        let (cols, mut padded) = (shape[N - 1], shape);
        padded[N - 1] = match pitch {
            Some(pitch) => Layout::pitched::<T>([1, cols], pitch)?.strides()[0] as usize,
            None => cols.checked_next_multiple_of(PITCH_BYTES / size_of::<T>()).unwrap_or(cols),
        };
        let mut tensor = self.zeros(padded)?;
        tensor.layout = tensor.layout.slice(N - 1, ..cols)?;
        Ok(tensor)
    }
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

    /// Where the elements lie in the tensor's memory.
    pub fn layout(&self) -> Layout<N> {
        self.layout
    }

    /// The distance from the start of a row to the start of the next. The rank must be 2 or more.
    pub fn pitch(&self) -> Bytes {
        const { assert!(N >= 2, "a pitch lies between rows, so the rank must be 2 or more") };
        Bytes((self.layout.strides()[N - 2] as usize).saturating_mul(size_of::<T>()))
    }

    /// The whole tensor, to read.
    pub fn view(&self) -> TensorView<'_, T, N> {
        self.view_as(self.layout).expect("a tensor's layout fits its buffer")
    }

    /// The whole tensor, to write.
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T, N> {
        self.view_as_mut(self.layout).expect("a tensor's layout fits its buffer")
    }

    /// The tensor's memory through another layout, of any rank, which must fit it.
    pub fn view_as<const M: usize>(&self, layout: Layout<M>) -> Result<TensorView<'_, T, M>> {
        TensorView::new(&self.device, &self.buffer, layout)
    }

    /// Like [`view_as`](Self::view_as), to write. The layout must not overlap itself.
    pub fn view_as_mut<const M: usize>(
        &mut self,
        layout: Layout<M>,
    ) -> Result<TensorViewMut<'_, T, M>> {
        TensorViewMut::new(&self.device, &mut self.buffer, layout)
    }

    /// Two views of the tensor's memory at once: `source` to read and `destination` to write.
    ///
    /// ```
    /// use inbounds::{ndarray::array, ops};
    ///
    /// let mut x = inbounds::Device::open_default()?.upload(&array![1, 0, 2, 0, 3, 0])?;
    /// let (even, odd) = (x.layout().step_by(0, 2)?, x.layout().slice(0, 1..)?.step_by(0, 2)?);
    /// let (from, to) = x.split_as(even, odd)?;
    /// ops::copy(from, to)?;
    /// assert_eq!(x.download()?, array![1, 1, 2, 2, 3, 3]);
    /// assert!(x.split_as(even, even.flip(0)?).is_err());
    /// # Ok::<(), inbounds::Error>(())
    /// ```
    ///
    /// The destination must overlap neither itself nor the source, by [`Layout::may_overlap`].
    pub fn split_as<const S: usize, const D: usize>(
        &mut self,
        source: Layout<S>,
        destination: Layout<D>,
    ) -> Result<(TensorView<'_, T, S>, TensorViewMut<'_, T, D>)> {
        TensorViewMut::with_source(&self.device, &mut self.buffer, source, destination)
    }
}

impl<T: Element, const N: usize> fmt::Debug for Tensor<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {:?} on {})", T::NAME, self.shape(), self.device.info().choice)
    }
}
