//! Host memory that a GPU's copy engine can reach.

use super::{Context, check};
use crate::backend::HostMemory;
use crate::backend::host_memory::free_host_memory_below;
use crate::{Error, ErrorKind, Result};
use cust::sys;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

/// Zeroed, and aligned for any element. Its owner must not drop it while a copy uses it.
pub(crate) struct PinnedMemory {
    start: NonNull<u8>,
    len: usize,
    context: Arc<Context>,
}

// SAFETY: it owns its memory, and gives out only a pointer.
unsafe impl Send for PinnedMemory {}
// SAFETY: as above.
unsafe impl Sync for PinnedMemory {}

impl PinnedMemory {
    pub(crate) fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let refusal = || {
            let message = format!("out of host memory: {len} bytes cannot be pinned");
            Error::new(ErrorKind::OutOfMemory, message)
        };
        if free_host_memory_below(len).is_some() {
            return Err(refusal());
        }
        let (_entered, mut start) = (context.enter()?, null_mut());
        // SAFETY: writes one pointer.
        match unsafe { sys::cuMemHostAlloc(&mut start, len.max(1), sys::CU_MEMHOSTALLOC_PORTABLE) }
        {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => return Err(refusal()),
            result => check("pin host memory", result)?,
        }
        let start = NonNull::new(start.cast::<u8>()).ok_or_else(refusal)?;
        // SAFETY: just allocated with this size.
        unsafe { start.write_bytes(0, len) };
        Ok(Self { start, len, context: Arc::clone(context) })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }
}

impl HostMemory for PinnedMemory {
    fn start(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: the memory is ours alone, and no copy uses it.
        unsafe { sys::cuMemFreeHost(self.start.as_ptr().cast()) };
    }
}
