//! Device memory, allocated and freed in a stream's order.

use super::{Context, Stream, check};
use crate::{Error, ErrorKind, Result};
use cust::sys::{self, CUresult};
use std::ptr::null_mut;
use std::sync::Arc;

/// A pool that keeps freed memory for the next allocation. The driver's default one gives it back to the system at
/// each sync, and other libraries share that pool's settings.
pub(crate) struct Pool {
    /// `None` on a GPU without pools.
    handle: Option<sys::CUmemoryPool>,
    context: Arc<Context>,
}

// SAFETY: the driver lets any thread use the handle.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        let mut pool = Self { handle: None, context: Arc::clone(context) };
        if !context.has_pools {
            return Ok(pool);
        }
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: context.ordinal as i32,
            },
            win32SecurityAttributes: null_mut(),
            reserved: [0; 64],
        };
        let (_entered, mut handle, mut kept_bytes) = (context.enter()?, null_mut(), u64::MAX);
        // SAFETY: reads the properties, and writes one handle.
        check("make a memory pool", unsafe { sys::cuMemPoolCreate(&mut handle, &properties) })?;
        pool.handle = Some(handle);
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the pool is live, and this attribute is a `u64`.
        check("keep its pool's memory", unsafe {
            sys::cuMemPoolSetAttribute(handle, threshold, (&raw mut kept_bytes).cast())
        })?;
        Ok(pool)
    }

    /// At least one byte, aligned to 256, for the work that `stream` gets from now on.
    pub(crate) fn allocate(&self, stream: &Stream, bytes: usize) -> Result<u64> {
        let (_entered, mut address) = (self.context.enter()?, 0);
        // SAFETY: each writes one address.
        let result = unsafe {
            match self.handle {
                Some(pool) => {
                    sys::cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream.handle())
                }
                None => sys::cuMemAlloc_v2(&mut address, bytes),
            }
        };
        if let Err(error) = check("allocate memory", result) {
            let (mut free, mut total) = (0, 0);
            // SAFETY: writes two integers.
            unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) };
            if result != CUresult::CUDA_ERROR_OUT_OF_MEMORY && (total == 0 || bytes <= total) {
                return Err(error);
            }
            let message =
                format!("out of GPU memory: {bytes} bytes are needed and {free} are free");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(address)
    }

    /// Frees memory after the work that `stream` has so far.
    ///
    /// # Safety
    /// `address` must come from `allocate`, and all work that uses it must come before that point.
    pub(crate) unsafe fn free(&self, stream: &Stream, address: u64) -> Result<()> {
        let _entered = self.context.enter()?;
        if self.handle.is_none() {
            stream.sync()?;
        }
        // SAFETY: the caller's promise. Earlier work is finished, or ahead of this in the stream.
        check("free memory", unsafe {
            match self.handle {
                Some(_) => sys::cuMemFreeAsync(address, stream.handle()),
                None => sys::cuMemFree_v2(address),
            }
        })
    }

    /// Gives the system all that is not in use.
    pub(crate) fn trim(&self) -> Result<()> {
        let (Some(pool), _entered) = (self.handle, self.context.enter()?) else { return Ok(()) };
        // SAFETY: the pool is live.
        check("release memory", unsafe { sys::cuMemPoolTrimTo(pool, 0) })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let (Some(pool), _entered) = (self.handle, self.context.enter()) {
            // SAFETY: the pool is ours alone, and the driver keeps it until its last allocation is freed.
            unsafe { sys::cuMemPoolDestroy(pool) };
        }
    }
}
