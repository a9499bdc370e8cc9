//! Pinned host memory, and the transfers that use it while the host goes on.

use super::transfer::{check_shapes, dimension};
use super::{Tensor, bytes_of};
use crate::backend::{Direction, HostMemory, Mark, Rows};
use crate::{Device, Element, Result, TensorView, TensorViewMut, copy};
use ndarray::{ArrayViewMut, Dim, Dimension};
use std::fmt;
use std::marker::PhantomData;

/// A row-major array in pinned host memory, from [`Device::pinned`], for transfers that do not wait.
///
/// ```
/// use inbounds_runtime::{Device, ndarray::array};
///
/// let device = Device::open_default()?;
/// let (mut host, mut x) = (device.pinned([3])?, device.unwritten([3])?);
/// host.wait()?.assign(&array![1, 2, 3]);
/// x.view_mut().upload_async(&mut host)?;
/// x.view().flip(0)?.download_async(&mut host)?;
/// assert_eq!(host.wait()?, array![3, 2, 1]);
/// # Ok::<(), inbounds_runtime::Error>(())
/// ```
///
/// The only way to its elements is [`wait`](Self::wait), and a transfer cannot start while they are borrowed. So the
/// host never meets a running transfer. It may be leaked during one, and its drop waits for it.
///
/// Pinning is slow and takes memory from the system, so keep a few and use them in turn.
#[doc(alias("cudaMallocHost", "page-locked"))]
pub struct Pinned<T, const N: usize> {
    /// `None` only as it is dropped.
    memory: Option<Box<dyn HostMemory>>,
    shape: [usize; N],
    /// The end of the last transfer, which is behind all earlier ones, and its queue.
    last: Option<(Box<dyn Mark>, Device)>,
    /// The queue of the last download, unless it has been waited for.
    downloaded_from: Option<Device>,
    element: PhantomData<T>,
}

impl Device {
    /// An array of zeros in pinned host memory. Any queue can use it.
    pub fn pinned<T: Element, const N: usize>(&self, shape: [usize; N]) -> Result<Pinned<T, N>> {
        let memory = Some(self.backend().pin(bytes_of::<T, N>(shape)?)?);
        Ok(Pinned { memory, shape, last: None, downloaded_from: None, element: PhantomData })
    }
}

impl<T: Element, const N: usize> Pinned<T, N> {
    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> Result<bool> {
        self.last.as_ref().map_or(Ok(true), |(mark, _)| mark.is_done())
    }

    /// Waits for its transfers, and not for later work, and lends the elements.
    ///
    /// After a download it returns a kernel's fault, as [`Device::sync`] does.
    pub fn wait(&mut self) -> Result<ArrayViewMut<'_, T, Dim<[usize; N]>>>
    where
        Dim<[usize; N]>: Dimension,
    {
        self.finish()?;
        self.downloaded_from.take().map_or(Ok(()), |device| device.backend().take_fault())?;
        let (start, len) = (self.memory().start().cast(), self.shape.iter().product());
        // SAFETY: the memory is aligned, initialised and of this size, and any bits are a `T`. No transfer is
        // running, and none can start while `self` is borrowed.
        let elements =
            unsafe { std::ptr::NonNull::<[T]>::slice_from_raw_parts(start, len).as_mut() };
        Ok(ArrayViewMut::from_shape(dimension(self.shape), elements)
            .expect("one element for each index"))
    }

    fn memory(&self) -> &dyn HostMemory {
        self.memory.as_deref().expect("it is not being dropped")
    }

    /// Queues a copy between these elements and `rows`, which are those of `view`.
    fn start(
        &mut self,
        direction: Direction,
        view: TensorView<'_, T, N>,
        rows: Rows,
    ) -> Result<()> {
        let (device, backend) = (view.device(), view.device().backend());
        match &self.last {
            Some((_, earlier)) if earlier == device => {}
            Some((mark, earlier)) if earlier.is_sibling(device) => backend.wait_for(&**mark)?,
            _ => self.finish()?,
        }
        if direction == Direction::Download {
            backend.look_for_fault()?;
            self.downloaded_from = Some(device.clone());
        }
        // SAFETY: the shapes are equal, and the copy follows every earlier one. The memory is neither lent nor freed
        // before the mark, or else the wait just below.
        unsafe { view.buffer().transfer(direction, rows, self.memory().start()) }?;
        let mark = backend.mark(false).inspect_err(|_| _ = backend.finish())?;
        self.last = Some((mark, device.clone()));
        Ok(())
    }
}

impl<T, const N: usize> Pinned<T, N> {
    fn finish(&mut self) -> Result<()> {
        self.last.as_ref().map_or(Ok(()), |(mark, _)| mark.wait())?;
        self.last = None;
        Ok(())
    }
}

impl<T, const N: usize> Drop for Pinned<T, N> {
    fn drop(&mut self) {
        if self.finish().is_err() {
            // A transfer could still be using it.
            std::mem::forget(self.memory.take());
        }
    }
}

impl<T: Element, const N: usize> TensorViewMut<'_, T, N> {
    /// Queues an upload of `host`, which has the same shape, and does not wait for it.
    ///
    /// A view that is not contiguous rows at one pitch passes through a tensor of its size.
    pub fn upload_async(&mut self, host: &mut Pinned<T, N>) -> Result<()> {
        check_shapes("upload", self.shape(), host.shape)?;
        self.device().queue().check_running("an upload")?;
        if self.layout().is_empty() {
            return Ok(());
        }
        if let Some(rows) = Rows::of::<T, N>(self.layout()) {
            return host.start(Direction::Upload, self.view(), rows);
        }
        let mut staged: Tensor<T, N> = self.device().unwritten(self.shape())?;
        staged.view_mut().upload_async(host)?;
        copy(&staged, self.view_mut())
    }
}

impl<T: Element, const N: usize> TensorView<'_, T, N> {
    /// Queues a download into `host`, which has the same shape, and does not wait for it.
    ///
    /// A view that is not contiguous rows at one pitch passes through a tensor of its size.
    pub fn download_async(self, host: &mut Pinned<T, N>) -> Result<()> {
        check_shapes("download", self.shape(), host.shape)?;
        self.device().queue().check_running("a download")?;
        if self.layout().is_empty() {
            return Ok(());
        }
        match Rows::of::<T, N>(self.layout()) {
            Some(rows) => host.start(Direction::Download, self, rows),
            None => self.to_tensor()?.view().download_async(host),
        }
    }
}

impl<T: Element, const N: usize> fmt::Debug for Pinned<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned({} {:?})", T::NAME, self.shape)
    }
}
