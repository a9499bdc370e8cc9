//! What a queue must do, and the two kinds that do it.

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
use inbounds_device::abi::{Code, MAP_WORDS, Simulation};
use inbounds_sim::{Memory, TensorMap};
use std::any::Any;
use std::borrow::Cow;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Device memory, aligned to 256 bytes.
#[derive(Clone)]
pub(crate) enum Allocation {
    Simulated(Arc<Memory>),
    /// A device address.
    Cuda(u64),
}

/// A `CUstream` that outlives the backend that has it.
#[derive(Clone, Copy, PartialEq)]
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
#[derive(Clone)]
pub(crate) struct Launch<'a> {
    pub(crate) code: &'static Code,
    /// From 1 to `i32::MAX`.
    pub(crate) blocks: u32,
    /// Whether they must all start together.
    #[cfg_attr(
        not(feature = "cuda"),
        allow(dead_code, reason = "the simulator starts them as they are needed")
    )]
    pub(crate) is_cooperative: bool,
    pub(crate) shared_bytes: usize,
    pub(crate) words: Cow<'a, [u64]>,
    /// The simulated memories that `words` refers to.
    pub(crate) memories: Vec<Arc<Memory>>,
}

impl Launch<'_> {
    pub(crate) fn simulation(&self) -> Simulation<'_> {
        let Self { code, blocks, shared_bytes, ref words, ref memories, .. } = *self;
        Simulation { code, blocks: blocks as usize, shared_bytes, words, memories }
    }
}

/// Work that can be queued, or recorded.
#[derive(Clone)]
pub(crate) enum Step<'a> {
    Launch(Launch<'a>),
    /// Zeroes an allocation of this many bytes, at least one.
    Clear(Allocation, usize),
}

impl Step<'_> {
    pub(crate) fn into_owned(self) -> Step<'static> {
        match self {
            Self::Launch(launch) => {
                Step::Launch(Launch { words: launch.words.into_owned().into(), ..launch })
            }
            Self::Clear(allocation, bytes) => Step::Clear(allocation, bytes),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Upload,
    Download,
}

/// A point in a queue.
pub(crate) trait Mark: Any + Send + Sync {
    /// Waits for the work before it.
    fn wait(&self) -> Result<()>;

    fn is_done(&self) -> Result<bool>;

    /// The time since `start`, or zero if that is later. Both are timed, done, and of one device.
    fn since(&self, start: &dyn Mark) -> Result<Duration>;
}

impl dyn Mark {
    /// The mark as its backend's own type.
    fn of_kind<M: Mark>(&self) -> &M {
        (self as &dyn Any).downcast_ref().expect("a mark is used only with its own device")
    }
}

/// Zeroed host memory, aligned for any element, that transfers can use while the host goes on.
pub(crate) trait HostMemory: Send + Sync {
    /// It stays valid for reads and writes until `self` is dropped.
    fn start(&self) -> NonNull<u8>;
}

/// Steps that one call queues.
pub(crate) trait Replay: Send + Sync {
    /// # Safety
    /// What [`Backend::submit`] asks must still hold for each step.
    unsafe fn queue(&mut self) -> Result<()>;
}

/// One queue of a device. Work, transfers and frees take effect in the order of the calls.
///
/// In each `unsafe` method an allocation must be a live one that this queue alone uses, with at least the
/// bytes that the call names.
pub(crate) trait Backend: Send + Sync {
    /// Another queue of the same device, in `stream` or else a new one.
    fn sibling(&self, stream: Option<RawStream>) -> Result<Arc<dyn Backend>>;

    /// Memory for elements of `element` bytes, with arbitrary contents.
    fn allocate(&self, bytes: usize, element: usize) -> Result<Allocation>;

    /// An allocation of no bytes, which is never freed.
    fn nothing(&self) -> Allocation;

    /// Frees the memory once the work queued so far is done. It must not be used again.
    unsafe fn free(&self, allocation: &Allocation);

    /// Gives the system the memory that finished frees have left with the device.
    fn trim(&self) -> Result<()> {
        Ok(())
    }

    fn pin(&self, bytes: usize) -> Result<Box<dyn HostMemory>>;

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

    /// Queues a copy between `rows` and as many bytes at `host`, which nothing else may use until it is done.
    unsafe fn transfer(
        &self,
        direction: Direction,
        allocation: &Allocation,
        rows: Rows,
        host: NonNull<u8>,
    ) -> Result<()>;

    /// What a kernel for Hopper takes to reach `map`'s elements by bulk copies.
    fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]>;

    /// A launch's `words` must be what the kernel's parameters decode, for views that fit their
    /// allocations, and of which none reaches what another may write.
    unsafe fn submit(&self, step: &Step<'_>) -> Result<()>;

    /// How many blocks of `code`, with these bytes of shared memory, run at once. It is at least one.
    fn resident_blocks(&self, code: &'static Code, shared_bytes: usize) -> Result<usize>;

    /// A faster way to queue `steps` than one by one, if there is one. It must not outlive this queue.
    fn compile(&self, _steps: &[Step<'_>]) -> Result<Option<Box<dyn Replay>>> {
        Ok(None)
    }

    /// A GPU's queue.
    fn stream(&self) -> Option<RawStream> {
        None
    }

    /// Whether another library is capturing the stream's work into a graph.
    fn is_captured(&self) -> bool {
        false
    }

    /// Whether `address` is in a GPU's own memory.
    fn holds(&self, _address: u64) -> bool {
        false
    }

    /// The point after the work queued so far.
    fn mark(&self, is_timed: bool) -> Result<Box<dyn Mark>>;

    /// Keeps later work behind `mark`, which is of the same device.
    fn wait_for(&self, mark: &dyn Mark) -> Result<()>;

    /// Waits for all work.
    fn finish(&self) -> Result<()>;

    /// Queues a look for a fault or printed text in the work so far.
    fn look_for_fault(&self) -> Result<()>;

    /// Prints what kernels have printed and returns the device's first fault, once, if a finished look has seen either.
    fn take_fault(&self) -> Result<()>;
}

/// Locks `mutex`. No panic leaves the state behind this crate's locks half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
