//! Untyped device memory.

use super::Queue;
use crate::Result;
use crate::backend::{Allocation, Direction, Rows, Step};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Device memory that one queue uses. It keeps that alive, and if it is ours it is freed after all work that was
/// queued on it.
pub(crate) struct Buffer(Arc<Block>);

/// Keeps a [`Buffer`]'s memory alive and in its queue, for a graph.
#[derive(Clone)]
pub(crate) struct Hold(Arc<Block>);

struct Block {
    queue: Arc<Queue>,
    allocation: Allocation,
    bytes: usize,
    is_owned: bool,
    /// Whether its `Buffer` is dropped.
    is_dropped: AtomicBool,
}

impl Buffer {
    fn of(queue: &Arc<Queue>, allocation: Allocation, bytes: usize, is_owned: bool) -> Self {
        let queue = Arc::clone(queue);
        Self(Arc::new(Block { queue, allocation, bytes, is_owned, is_dropped: false.into() }))
    }

    pub(crate) fn new(queue: &Arc<Queue>, bytes: usize, element: usize) -> Result<Self> {
        let allocation = queue.backend.allocate(bytes, element)?;
        queue.bytes.fetch_add(bytes, Relaxed);
        Ok(Self::of(queue, allocation, bytes, true))
    }

    /// A buffer of no bytes, which costs no allocation.
    pub(super) fn empty(queue: &Arc<Queue>) -> Self {
        Self::of(queue, queue.backend.nothing(), 0, false)
    }

    /// # Safety
    /// `start` must be a multiple of 256 on the queue's GPU. Each byte that a view of the buffer reaches must
    /// stay allocated until the buffer is dropped and the work queued on it is done.
    pub(crate) unsafe fn foreign(queue: &Arc<Queue>, start: u64, bytes: usize) -> Self {
        Self::of(queue, Allocation::Cuda(start), bytes, false)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.bytes
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.0.allocation
    }

    pub(crate) fn hold(&self) -> Hold {
        Hold(Arc::clone(&self.0))
    }

    /// Hands the memory to `queue`, which waits for the work queued on it so far. Returns false, and does nothing, if
    /// a graph holds it.
    ///
    /// # Safety
    /// `queue` must be of the same device.
    pub(crate) unsafe fn move_to(&mut self, queue: &Arc<Queue>) -> Result<bool> {
        let Some(block) = Arc::get_mut(&mut self.0) else { return Ok(false) };
        queue.backend.wait_for(&*block.queue.backend.mark(false)?)?;
        block.queue.bytes.fetch_sub(block.bytes, Relaxed);
        queue.bytes.fetch_add(block.bytes, Relaxed);
        block.queue = Arc::clone(queue);
        Ok(true)
    }

    pub(crate) fn clear(&mut self) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the allocation is this queue's, live, and of this size.
        unsafe {
            self.0
                .queue
                .submit(Step::Clear(self.allocation().clone(), self.bytes()), &[self.hold()])
        }
    }

    /// As [`Backend::upload`](crate::backend::Backend::upload). The caller must hold a mutable view of the pieces.
    pub(crate) fn upload(
        &self,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        assert!(pieces.iter().all(|rows| rows.end() <= self.bytes()));
        // SAFETY: the allocation is this queue's, live, and large enough.
        unsafe { self.0.queue.backend.upload(self.allocation(), pieces, fill) }
    }

    /// As [`Backend::download`](crate::backend::Backend::download).
    pub(crate) fn download(
        &self,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        assert!(pieces.iter().all(|rows| rows.end() <= self.bytes()));
        // SAFETY: the allocation is this queue's, live, and large enough.
        unsafe { self.0.queue.backend.download(self.allocation(), pieces, drain) }
    }

    /// Queues a copy between `rows` and `host`. For an upload the caller must hold a mutable view of the rows.
    ///
    /// # Safety
    /// `host` must have the bytes of `rows`, and nothing else may use them until the copy is done.
    pub(crate) unsafe fn transfer(
        &self,
        direction: Direction,
        rows: Rows,
        host: NonNull<u8>,
    ) -> Result<()> {
        assert!(rows.end() <= self.bytes());
        // SAFETY: the caller's promise, and the allocation is this queue's, live, and large enough.
        unsafe { self.0.queue.backend.transfer(direction, self.allocation(), rows, host) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.is_dropped.store(true, Relaxed);
    }
}

impl Hold {
    /// What tells one buffer from another.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether the memory is another library's, which may have freed it by now.
    pub(crate) fn has_expired(&self) -> bool {
        !self.0.is_owned && self.0.bytes > 0 && self.0.is_dropped.load(Relaxed)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.is_owned {
            return;
        }
        self.queue.bytes.fetch_sub(self.bytes, Relaxed);
        // SAFETY: every use has the buffer or a hold on it while it is queued, so none can follow.
        unsafe { self.queue.backend.free(&self.allocation) }
    }
}
