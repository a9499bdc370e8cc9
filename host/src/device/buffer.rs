//! Untyped device memory with one owner.

use crate::Result;
use crate::backend::{Allocation, Backend};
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

    pub(crate) fn upload(&mut self, data: &[u8]) -> Result<()> {
        assert!(data.len() <= self.bytes);
        // SAFETY: the allocation is this backend's, live, and large enough.
        unsafe { self.heap.backend.upload(&self.allocation, data) }
    }

    pub(crate) fn download(&self, out: &mut [u8]) -> Result<()> {
        assert!(out.len() <= self.bytes);
        // SAFETY: the allocation is this backend's, live, and large enough.
        unsafe { self.heap.backend.download(&self.allocation, out) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.heap.bytes.fetch_sub(self.bytes, Relaxed);
        // SAFETY: every use borrows the buffer while it is queued, so none can follow.
        unsafe { self.heap.backend.free(&self.allocation) }
    }
}
