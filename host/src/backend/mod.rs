//! What a device must do, and the two that do it.

#[cfg(feature = "cuda")]
pub(crate) mod cuda;
#[cfg(not(feature = "cuda"))]
#[path = "no_cuda.rs"]
pub(crate) mod cuda;
pub(crate) mod host_memory;
mod rows;
pub(crate) mod sim;

pub(crate) use rows::{PIECE_BYTES, Rows, Scratch};

use crate::Result;
use inbounds_device::abi::{Code, MAP_WORDS};
use inbounds_sim::{Memory, TensorMap};
use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Device memory, aligned to 256 bytes.
pub(crate) enum Allocation {
    Simulated(Arc<Memory>),
    /// A device address.
    Cuda(u64),
}

/// A `CUstream` that outlives the backend that has it.
#[derive(Clone, Copy)]
pub(crate) struct RawStream(*mut c_void);

// SAFETY: the driver lets any thread use the handle.
unsafe impl Send for RawStream {}
// SAFETY: as above.
unsafe impl Sync for RawStream {}

impl RawStream {
    /// # Safety
    /// `stream` must be one queue in its GPU's primary context, for as long as a backend has it.
    pub(crate) unsafe fn new(stream: *mut c_void) -> Self {
        Self(stream)
    }

    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }
}

/// A launch whose arguments have been checked.
pub(crate) struct Launch<'a> {
    pub(crate) code: &'static Code,
    /// From 1 to `i32::MAX`.
    pub(crate) blocks: u32,
    pub(crate) shared_bytes: usize,
    pub(crate) words: &'a [u64],
    /// The simulated memories that `words` refers to.
    pub(crate) memories: Vec<Arc<Memory>>,
}

/// A device with one queue. Work, transfers and frees take effect in the order of the calls.
///
/// In each `unsafe` method an allocation must be a live one of this backend, with at least the
/// bytes that the call names.
pub(crate) trait Backend: Send + Sync {
    /// Memory for elements of `element` bytes, with arbitrary contents.
    fn allocate(&self, bytes: usize, element: usize) -> Result<Allocation>;

    /// Frees the memory once the work queued so far is done. It must not be used again.
    unsafe fn free(&self, allocation: &Allocation);

    unsafe fn clear(&self, allocation: &Allocation, bytes: usize) -> Result<()>;

    /// Writes each of `pieces`, once `fill` has had its number and put its bytes in the slice.
    ///
    /// A piece has at most [`PIECE_BYTES`], and the slice is aligned for any element.
    unsafe fn upload(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()>;

    /// The reverse of [`upload`](Self::upload).
    unsafe fn download(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()>;

    /// What a kernel for Hopper takes to reach `map`'s elements by bulk copies.
    fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]>;

    /// `launch.words` must be what the kernel's parameters decode, for views that fit their
    /// allocations, with nothing else reaching what the kernel may write.
    unsafe fn launch(&self, launch: Launch<'_>) -> Result<()>;

    /// A GPU's queue.
    fn stream(&self) -> Option<RawStream> {
        None
    }

    /// Whether a GPU has allocated memory at `address`.
    fn holds(&self, _address: u64) -> bool {
        false
    }

    /// Waits for all work, and returns the first fault since the last sync.
    fn sync(&self) -> Result<()>;

    /// The device's time for what `work` queues.
    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration>;
}

/// Locks `mutex`. No panic leaves the state behind this crate's locks half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
