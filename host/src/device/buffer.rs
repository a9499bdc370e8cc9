//! Untyped device memory with one owner.

use crate::Result;
use crate::backend::{Allocation, Backend, Rows};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A backend, and a count of the memory that buffers hold on it.
pub(crate) struct Heap {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) bytes: AtomicUsize,
}

/// Device memory. It keeps its backend alive, and is freed after all work that was queued on it.
pub(crate) struct Buffer {
    heap: Arc<Heap>,
    allocation: Allocation,
    bytes: usize,
}

impl Buffer {
    pub(crate) fn new(heap: &Arc<Heap>, bytes: usize, element: usize) -> Result<Self> {
        let allocation = heap.backend.allocate(bytes, element)?;
        heap.bytes.fetch_add(bytes, Relaxed);
        Ok(Self { heap: Arc::clone(heap), allocation, bytes })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.allocation
    }

    pub(crate) fn clear(&mut self) -> Result<()> {
        // SAFETY: the allocation is this backend's, live, and of this size.
        unsafe { self.heap.backend.clear(&self.allocation, self.bytes) }
    }

    /// As [`Backend::upload`]. The caller must hold a mutable view of the pieces.
    pub(crate) fn upload(
        &self,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        assert!(pieces.iter().all(|rows| rows.end() <= self.bytes));
        // SAFETY: the allocation is this backend's, live, and large enough.
        unsafe { self.heap.backend.upload(&self.allocation, pieces, fill) }
    }

    /// As [`Backend::download`].
    pub(crate) fn download(
        &self,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        assert!(pieces.iter().all(|rows| rows.end() <= self.bytes));
        // SAFETY: the allocation is this backend's, live, and large enough.
        unsafe { self.heap.backend.download(&self.allocation, pieces, drain) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.heap.bytes.fetch_sub(self.bytes, Relaxed);
        // SAFETY: every use borrows the buffer while it is queued, so none can follow.
        unsafe { self.heap.backend.free(&self.allocation) }
    }
}
