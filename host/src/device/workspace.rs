//! Scratch memory that a device keeps from one operation to the next.

use super::Device;
use crate::backend::lock;
use crate::{Element, Layout, Result, TensorViewMut};

/// Each region starts on a multiple of this, as an allocation does.
const ALIGNMENT: usize = 256;
/// The simulator tracks the workspace in elements of this size, the smallest that it holds.
const ELEMENT: usize = 2;

/// Part of the workspace. It holds nothing if no bytes were asked for.
pub(crate) struct Region<'a>(Option<TensorViewMut<'a, u8, 1>>);

impl<'a> Region<'a> {
    /// The region as a row-major array, which must fit the bytes that were asked for.
    pub(crate) fn shaped<T: Element, const N: usize>(
        self,
        shape: [usize; N],
    ) -> Result<TensorViewMut<'a, T, N>> {
        let (bytes, layout) =
            (self.0.expect("an empty region is not used"), Layout::row_major(shape)?);
        assert!(layout.len() * size_of::<T>() <= bytes.shape()[0], "a region is too small");
        let offset = bytes.layout().offset() / size_of::<T>();
        bytes.recast(Layout::strided(shape, layout.strides(), offset)?)
    }
}

impl Device {
    /// Frees the scratch memory that operations have left on the device, once queued work is done with it.
    ///
    /// It is as large as the largest need so far, and the next operation that needs some allocates anew.
    pub fn release_workspace(&self) {
        drop(lock(&self.0.workspace).take());
    }

    /// Lends `work` a region of scratch memory for each of `bytes`. The device keeps it for the next caller.
    pub(crate) fn with_workspace<const N: usize>(
        &self,
        bytes: [usize; N],
        work: impl FnOnce([Region<'_>; N]) -> Result<()>,
    ) -> Result<()> {
        let bytes =
            bytes.map(|bytes| bytes.min(isize::MAX as usize / 2 / N).next_multiple_of(ALIGNMENT));
        let total = bytes.iter().sum();
        if total == 0 {
            return work(bytes.map(|_| Region(None)));
        }
        // Taken out, not locked: while the simulator runs, a caller in a thread pool may start
        // another task that wants it. Whoever finds none allocates another.
        let kept = lock(&self.0.workspace).take().filter(|kept| kept.bytes() >= total);
        let allocate =
            || self.allocate(total, ELEMENT).map_err(|error| error.within("its workspace"));
        let mut buffer = kept.map_or_else(allocate, Ok)?;
        let mut rest = Some(TensorViewMut::new(self, &mut buffer, Layout::row_major([total])?)?);
        let outcome = work(bytes.map(|bytes| {
            let (region, after) = rest.take().and_then(|rest| rest.split_at(0, bytes).ok()).unzip();
            rest = after;
            Region(region)
        }));
        *lock(&self.0.workspace) = Some(buffer);
        outcome
    }
}
