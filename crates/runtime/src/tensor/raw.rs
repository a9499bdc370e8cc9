//! The way in and out for memory that another CUDA library holds or wants.

use super::storage::Storage;
use crate::backend::Allocation;
use crate::device::Buffer;
use crate::{Device, Element, Layout, Result, TensorView, TensorViewMut};
use std::fmt;
use std::marker::PhantomData;

/// An array in GPU memory that inbounds does not own. [`Device::borrow_raw`] makes one.
pub struct RawTensor<T, const N: usize> {
    device: Device,
    // It also covers bytes before and between the elements, so only `layout` is ever applied to it.
    buffer: Buffer,
    layout: Layout<N>,
    element: PhantomData<T>,
}

impl Device {
    /// Takes an array that `cust`, `cudarc`, PyTorch or the like holds on this GPU, with no copy.
    ///
    /// `address` is that of the element at index 0, and `strides` count elements: PyTorch's `data_ptr()` and
    /// `stride()`. It is an error if this is no GPU, if the address is not in that GPU's own memory, as pinned host
    /// memory is not, or if it is no multiple of the largest power of two that divides the element's size.
    ///
    /// ```no_run
    /// # fn foreign() -> (*mut std::ffi::c_void, u64) { unimplemented!() }
    /// let (stream, address) = foreign();
    /// // SAFETY: the other library keeps both alive, and queues its own work in this stream.
    /// let mut image = unsafe {
    ///     let device = inbounds_runtime::Device::from_raw_stream(0, stream)?;
    ///     device.borrow_raw::<f32, 2>(address, [480, 640], [640, 1])?
    /// };
    /// let upside_down = image.view().flip(0)?.to_tensor()?;
    /// inbounds_runtime::copy(&upside_down, image.view_mut()?)?;
    /// # Ok::<(), inbounds_runtime::Error>(())
    /// ```
    ///
    /// # Safety
    /// Until the result is dropped and the work that was queued on it is done, which the drop does not wait for:
    /// 1. The elements lie in one live allocation, which is writable if [`view_mut`](RawTensor::view_mut) is used.
    /// 2. Every other access to them, by the GPU or the host, is ordered with this device's work: by a shared
    ///    stream, or by a sync.
    /// 3. No call reaches an element through two views of which one writes, whatever tensors they come from.
    pub unsafe fn borrow_raw<T: Element, const N: usize>(
        &self,
        address: u64,
        shape: [usize; N],
        strides: [isize; N],
    ) -> Result<RawTensor<T, N>> {
        // SAFETY: the caller's promise.
        let borrowed = unsafe { Storage::borrow(self, address, shape, strides, size_of::<T>()) };
        let (Storage(buffer), layout) =
            borrowed.map_err(|error| error.within(format_args!("borrow_raw of {}", T::NAME)))?;
        Ok(RawTensor { device: self.clone(), buffer, layout, element: PhantomData })
    }
}

impl<T: Element, const N: usize> RawTensor<T, N> {
    /// The whole array, to read.
    pub fn view(&self) -> TensorView<'_, T, N> {
        TensorView::new(&self.device, &self.buffer, self.layout)
            .expect("the buffer was sized for it")
    }

    /// The whole array, to write. It is an error if its strides may overlap.
    pub fn view_mut(&mut self) -> Result<TensorViewMut<'_, T, N>> {
        TensorViewMut::new(&self.device, &mut self.buffer, self.layout)
    }
}

impl<'a, T: Element, const N: usize> From<&'a RawTensor<T, N>> for TensorView<'a, T, N> {
    fn from(tensor: &'a RawTensor<T, N>) -> Self {
        tensor.view()
    }
}

impl<T: Element, const N: usize> fmt::Debug for RawTensor<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "RawTensor({} {:?} on {})",
            T::NAME,
            self.layout.shape(),
            self.device.info().choice
        )
    }
}

impl<T: Element, const N: usize> TensorView<'_, T, N> {
    /// The GPU address of the element at index 0, for another library to read. `None` in the simulator,
    /// and arbitrary for an empty view.
    ///
    /// [`layout`](Self::layout) has the strides. The other library's work must be in the device's
    /// [`raw_stream`](Device::raw_stream), or else follow a sync and be done before the tensor is dropped.
    pub fn raw_address(&self) -> Option<u64> {
        match self.buffer().allocation() {
            Allocation::Cuda(start) => {
                Some(start + (self.layout().offset() * size_of::<T>()) as u64)
            }
            Allocation::Simulated(_) => None,
        }
    }
}

impl<T: Element, const N: usize> TensorViewMut<'_, T, N> {
    /// As [`TensorView::raw_address`], to read and write.
    pub fn raw_address(&mut self) -> Option<u64> {
        self.view().raw_address()
    }
}
