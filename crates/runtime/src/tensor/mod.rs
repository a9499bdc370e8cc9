//! Arrays in device memory.

mod pinned;
mod raw;
pub(crate) mod storage;
mod transfer;
mod view;

pub use pinned::Pinned;
pub use raw::RawTensor;
pub use view::{TensorView, TensorViewMut};
pub(crate) use view::{Untyped, UntypedMut};

use crate::device::Buffer;
use crate::{Bytes, Device, Element, Error, ErrorKind, Layout, Result};
use inbounds_device::abi::unit_of;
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

/// The bytes of a row-major array.
fn bytes_of<T: Element, const N: usize>(shape: [usize; N]) -> Result<usize> {
    let bytes = Layout::row_major(shape)?.len().checked_mul(size_of::<T>());
    bytes.filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(|| {
        let message = format!("{} {shape:?} has more bytes than any memory", T::NAME);
        Error::new(ErrorKind::OutOfMemory, message)
    })
}

impl Device {
    /// A tensor with arbitrary contents, for a kernel to fill.
    pub fn unwritten<T: Element, const N: usize>(&self, shape: [usize; N]) -> Result<Tensor<T, N>> {
        let buffer = Buffer::new(self.queue(), bytes_of::<T, N>(shape)?, unit_of(size_of::<T>()))?;
        let layout = Layout::row_major(shape)?;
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
            None => {
                let per_line = PITCH_BYTES >> (size_of::<T>() | PITCH_BYTES).trailing_zeros();
                cols.checked_next_multiple_of(per_line).unwrap_or(cols)
            }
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

    /// Hands the tensor to another [queue](Device::new_queue) of its device. No data moves, and the host does not
    /// wait: that queue waits for the work queued so far in this one.
    ///
    /// It is an error, which leaves the tensor where it is, while a [`Graph`](crate::Graph) names it.
    pub fn move_to(&mut self, queue: &Device) -> Result<()> {
        if *queue == self.device {
            return Ok(());
        }
        if !queue.is_sibling(&self.device) {
            return queue.check_holds("move_to: the tensor", &self.device);
        }
        [&self.device, queue]
            .into_iter()
            .try_for_each(|end| end.queue().check_running("`move_to`"))?;
        // SAFETY: the two are queues of one device.
        if !unsafe { self.buffer.move_to(queue.queue()) }? {
            let message = "move_to: a graph names the tensor, and keeps it in its queue: drop the graph, or move \
                           a copy from `to_tensor`";
            return Err(Error::new(ErrorKind::WrongDevice, message));
        }
        self.device = queue.clone();
        Ok(())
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
    /// use inbounds_runtime::{copy, ndarray::array};
    ///
    /// let mut x = inbounds_runtime::Device::open_default()?.upload(&array![1, 0, 2, 0, 3, 0])?;
    /// let (even, odd) = (x.layout().step_by(0, 2)?, x.layout().slice(0, 1..)?.step_by(0, 2)?);
    /// let (from, to) = x.split_as(even, odd)?;
    /// copy(from, to)?;
    /// assert_eq!(x.download()?, array![1, 1, 2, 2, 3, 3]);
    /// assert!(x.split_as(even, even.flip(0)?).is_err());
    /// # Ok::<(), inbounds_runtime::Error>(())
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
