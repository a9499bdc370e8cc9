//! Untyped device memory.

use crate::Result;
use crate::backend::{Allocation, Backend, Rows};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A backend, and a count of the memory that buffers hold on it.
pub(crate) struct Heap {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) bytes: AtomicUsize,
}

/// Device memory. It keeps its backend alive, and if it is ours it is freed after all work that was queued on it.
pub(crate) struct Buffer {
    heap: Arc<Heap>,
    allocation: Allocation,
    bytes: usize,
    is_owned: bool,
}

impl Buffer {
    pub(crate) fn new(heap: &Arc<Heap>, bytes: usize, element: usize) -> Result<Self> {
        let allocation = heap.backend.allocate(bytes, element)?;
        heap.bytes.fetch_add(bytes, Relaxed);
        Ok(Self { heap: Arc::clone(heap), allocation, bytes, is_owned: true })
    }

    /// # Safety
    /// `start` must be a multiple of 256 on the heap's GPU. Each byte that a view of the buffer reaches must
    /// stay allocated while work on it is queued.
    pub(crate) unsafe fn foreign(heap: &Arc<Heap>, start: u64, bytes: usize) -> Self {
        Self { heap: Arc::clone(heap), allocation: Allocation::Cuda(start), bytes, is_owned: false }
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
        if !self.is_owned {
            return;
        }
        self.heap.bytes.fetch_sub(self.bytes, Relaxed);
        // SAFETY: every use borrows the buffer while it is queued, so none can follow.
        unsafe { self.heap.backend.free(&self.allocation) }
    }
}
