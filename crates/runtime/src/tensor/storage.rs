//! Device memory with no type and no borrow checker, for a front end that checks at run time.

use crate::device::Buffer;
use crate::{Device, Element, Error, ErrorKind, Layout, Result, TensorView, TensorViewMut};

/// The operations judge alignment by offsets from a buffer's start, which is a multiple of this.
const BUFFER_ALIGNMENT: u64 = 256;

/// Memory that any number of arrays can lie in.
pub struct Storage(pub(crate) Buffer);

impl Storage {
    /// Room for `len` elements of `element` bytes, a power of two. Its contents are arbitrary.
    pub fn new(device: &Device, len: usize, element: usize) -> Result<Self> {
        let bytes = len.checked_mul(element).filter(|&bytes| bytes <= isize::MAX as usize);
        let bytes = bytes.ok_or_else(|| {
            let message = format!("{len} elements of {element} bytes are more than any memory has");
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        Buffer::new(device.queue(), bytes, element).map(Self)
    }

    /// Queues the zeroing of all of it.
    pub fn clear(&mut self) -> Result<()> {
        self.0.clear()
    }

    /// Another library's array of elements of `element` bytes, and where they lie in the result.
    ///
    /// # Safety
    /// As for [`Device::borrow_raw`]. The result must be reached through that layout and its transforms alone.
    pub unsafe fn borrow<const N: usize>(
        device: &Device,
        address: u64,
        shape: [usize; N],
        strides: [isize; N],
        element: usize,
    ) -> Result<(Self, Layout<N>)> {
        let refuse = |kind, problem: &str| {
            Error::new(
                kind,
                format!("{shape:?} with strides {strides:?} at {address:#x} {problem}"),
            )
        };
        let (size, alignment) = (element as u64, 1 << element.trailing_zeros());
        if !address.is_multiple_of(alignment) {
            return Err(refuse(
                ErrorKind::Alignment,
                &format!("must start on a multiple of {alignment} bytes"),
            ));
        }
        let backwards = shape.iter().zip(strides).map(|(&extent, stride)| {
            (extent.saturating_sub(1) as u64).saturating_mul(stride.min(0).unsigned_abs() as u64)
        });
        let lowest =
            address.checked_sub(backwards.fold(0, u64::saturating_add).saturating_mul(size));
        let outside = || refuse(ErrorKind::Layout, "reaches outside the range of addresses");
        let lowest = lowest.ok_or_else(outside)?;
        let mut starts =
            (0..BUFFER_ALIGNMENT).filter_map(|elements| lowest.checked_sub(elements * size));
        let start =
            starts.find(|start| start.is_multiple_of(BUFFER_ALIGNMENT)).ok_or_else(outside)?;
        let layout = Layout::strided(shape, strides, ((address - start) / size) as usize)?;
        let bytes = layout.required_len().checked_mul(element).ok_or_else(outside)?;
        let end = start.checked_add(bytes as u64).ok_or_else(outside)?;

        let is_held =
            layout.is_empty() || [lowest, end - 1].iter().all(|&at| device.backend().holds(at));
        if device.raw_stream().is_none() || !is_held {
            return Err(refuse(
                ErrorKind::WrongDevice,
                &format!("is not in the memory of {}", device.info()),
            ));
        }
        // SAFETY: the caller's promise, for the elements of `layout`.
        let buffer = unsafe { Buffer::foreign(device.queue(), start, bytes) };
        Ok((Self(buffer), layout))
    }

    /// Elements to read in the queue of `device`.
    ///
    /// # Safety
    /// The memory must be that device's. If it is of another queue, the work of the two must be kept in order until
    /// it is dropped. No call may reach an element through two views of which one writes.
    pub unsafe fn view<'a, T: Element, const N: usize>(
        &'a self,
        device: &'a Device,
        layout: Layout<N>,
    ) -> Result<TensorView<'a, T, N>> {
        TensorView::new(device, &self.0, layout)
    }

    /// Elements to write, which must not overlap one another.
    ///
    /// # Safety
    /// As for [`view`](Self::view), and the memory must be writable.
    pub unsafe fn view_mut<'a, T: Element, const N: usize>(
        &'a self,
        device: &'a Device,
        layout: Layout<N>,
    ) -> Result<TensorViewMut<'a, T, N>> {
        TensorViewMut::of_shared(device, &self.0, layout)
    }
}
