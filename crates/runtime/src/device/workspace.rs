//! Scratch memory that a device keeps from one operation to the next.

use super::{Buffer, Device};
use crate::backend::lock;
use crate::{Element, Error, ErrorKind, Layout, Result, TensorViewMut, graph};

/// Each region starts on a multiple of this, as an allocation does.
const ALIGNMENT: usize = 256;
/// The simulator tracks the workspace in elements of this size, the smallest that the operations keep there.
const ELEMENT: usize = 2;

/// Part of the workspace, from [`Device::with_workspace`]. Its contents are arbitrary.
#[derive(Debug)]
pub struct Region<'a>(TensorViewMut<'a, u8, 1>);

impl<'a> Region<'a> {
    /// The region as a row-major array, which starts on a multiple of 256 bytes. It is an error if that needs more
    /// bytes than the region has.
    ///
    /// Structs whose size is no power of two start on a multiple of that size instead, and can need room for one more.
    pub fn shaped<T: Element, const N: usize>(
        self,
        shape: [usize; N],
    ) -> Result<TensorViewMut<'a, T, N>> {
        let (layout, [bytes]) = (Layout::row_major(shape)?, self.0.shape());
        let start = self.0.layout().offset();
        let offset = start.div_ceil(size_of::<T>());
        if layout.len() > ((start + bytes) / size_of::<T>()).saturating_sub(offset) {
            let message = format!(
                "{} {shape:?} does not fit a region of {bytes} bytes: ask for more",
                T::NAME
            );
            return Err(Error::new(ErrorKind::Layout, message));
        }
        self.0.untyped().recast(Layout::strided(shape, layout.strides(), offset)?)
    }
}

impl Device {
    /// Frees the scratch memory that operations have left on the device, once queued work is done with it.
    ///
    /// It is as large as the largest need so far, and the next operation that needs some allocates anew.
    pub fn release_workspace(&self) {
        drop(lock(&self.0.workspace).take());
    }

    /// Lends `work` a region of scratch memory for each of `bytes`. The device keeps it for the next caller, so an
    /// operation of several launches allocates nothing from its second run on.
    ///
    /// ```
    /// use inbounds_runtime::{Device, copy, ndarray::array};
    ///
    /// let device = Device::open_default()?;
    /// let mut x = device.upload(&array![[1, 2], [3, 4]])?;
    /// device.with_workspace([4 * size_of::<i32>()], |[region]| {
    ///     let mut turned = region.shaped([2, 2])?;
    ///     copy(x.view().transposed(), turned.view_mut())?;
    ///     copy(turned.view(), &mut x)
    /// })?;
    /// assert_eq!(x.download()?, array![[1, 3], [2, 4]]);
    /// # Ok::<(), inbounds_runtime::Error>(())
    /// ```
    pub fn with_workspace<R, const N: usize>(
        &self,
        bytes: [usize; N],
        work: impl FnOnce([Region<'_>; N]) -> Result<R>,
    ) -> Result<R> {
        let bytes = bytes.map(|bytes| bytes.min(isize::MAX as usize / 2 / N));
        let total = bytes.iter().map(|bytes| bytes.next_multiple_of(ALIGNMENT)).sum();
        let lend = |buffer: &mut Buffer| {
            let mut rest = Some(TensorViewMut::new(self, buffer, Layout::row_major([total])?)?);
            work(bytes.map(|bytes| {
                let parts = rest
                    .take()
                    .and_then(|rest| rest.split_at(0, bytes.next_multiple_of(ALIGNMENT)).ok());
                let (region, after) = parts.expect("the total has room for each");
                rest = Some(after);
                Region(region.slice(0, ..bytes).expect("it was rounded up"))
            }))
        };
        if total == 0 {
            return lend(&mut Buffer::empty(self.queue()));
        }
        // Taken out, not locked: while the simulator runs, a caller in a thread pool may start
        // another task that wants it. Whoever finds none allocates another.
        let kept = self.swap_workspace(None)?.filter(|kept| kept.bytes() >= total);
        let allocate = || {
            Buffer::new(self.queue(), total, ELEMENT).map_err(|error| error.within("its workspace"))
        };
        let mut buffer = kept.map_or_else(allocate, Ok)?;
        let outcome = lend(&mut buffer);
        self.swap_workspace(Some(buffer)).and(outcome)
    }

    /// Exchanges the workspace that is kept for the work being queued. A graph must not share the queue's, and
    /// another library's keeps none: there the allocation and the free become nodes.
    fn swap_workspace(&self, workspace: Option<Buffer>) -> Result<Option<Buffer>> {
        if graph::is_recording() {
            graph::swap_workspace(self.queue(), workspace)
        } else if self.backend().is_captured() {
            Ok(None)
        } else {
            Ok(std::mem::replace(&mut lock(&self.0.workspace), workspace))
        }
    }
}
