//! Opening a device, and waiting for it.

mod buffer;
mod choice;
mod workspace;

pub(crate) use buffer::Buffer;
pub use choice::{DeviceChoice, DeviceInfo};
pub(crate) use workspace::Region;

use crate::backend::{Backend, RawStream, cuda, sim};
use crate::{Element, Error, ErrorKind, Result, TensorView};
use buffer::Heap;
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A GPU or the simulator, with one queue of work.
///
/// Work runs in the order in which it was queued, and on a GPU after the call has returned. A fault
/// in a kernel comes back from the next [`sync`](Self::sync) or download, whichever thread makes it.
///
/// A clone is the same device. Opening a GPU again gives another, with its own queue, faults and
/// tensors. Any call or drop may leave the GPU's primary context as the thread's current CUDA context.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    heap: Arc<Heap>,
    info: DeviceInfo,
    workspace: Mutex<Option<Buffer>>,
}

impl Device {
    /// Opens the device that `INBOUNDS_DEVICE` names, or else [`DeviceChoice::Auto`].
    pub fn open_default() -> Result<Self> {
        Self::open(DeviceChoice::from_env()?)
    }

    /// Opens a device.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        Ok(Self::new(match choice {
            DeviceChoice::Auto if Self::gpu_count().is_ok_and(|count| count > 0) => {
                cuda::open(0, None)?
            }
            DeviceChoice::Auto | DeviceChoice::Sim => sim::open(false, true),
            DeviceChoice::Cuda(ordinal) => cuda::open(ordinal, None)?,
        }))
    }

    /// Opens GPU number `ordinal` with another library's `CUstream` or `cudaStream_t` as its queue, so that the
    /// work of both stays in order with no sync.
    ///
    /// Null is the legacy default stream. The per-thread default stream is refused, as it is not one queue.
    ///
    /// # Safety
    /// For as long as a clone of the device lives, or anything made from it:
    /// 1. The stream exists in that GPU's primary context, as those of `cust`, `cudarc` and PyTorch do, and
    ///    the context is not reset.
    /// 2. Any thread may queue work in it.
    /// 3. It is not capturing a graph while any of those is used or dropped.
    pub unsafe fn from_raw_stream(ordinal: usize, stream: *mut c_void) -> Result<Self> {
        const PER_THREAD: usize = 2;
        if stream.addr() == PER_THREAD {
            let message =
                "the per-thread default stream is another one in each thread: create a stream";
            return Err(Error::new(ErrorKind::Value, message));
        }
        // SAFETY: the caller's promise.
        Ok(Self::new(cuda::open(ordinal, Some(unsafe { RawStream::new(stream) }))?))
    }

    /// This device's queue as a `CUstream`, in the GPU's primary context. `None` for the simulator.
    ///
    /// A stream that the device has made lives until it and all of its tensors are dropped.
    pub fn raw_stream(&self) -> Option<*mut c_void> {
        self.backend().stream().map(RawStream::get)
    }

    /// Opens a simulator that also reports races, reads of unwritten memory and divergent barriers.
    pub fn checking_simulator() -> Self {
        Self::new(sim::open(true, true))
    }

    fn new((backend, info): (Arc<dyn Backend>, DeviceInfo)) -> Self {
        let heap = Arc::new(Heap { backend, bytes: 0.into() });
        Self(Arc::new(Inner { heap, info, workspace: Mutex::new(None) }))
    }

    /// The number of GPUs, or an error that says why none can be used.
    pub fn gpu_count() -> Result<usize> {
        cuda::count()
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The memory that this device's tensors and workspace hold.
    pub fn allocated_bytes(&self) -> usize {
        self.0.heap.bytes.load(Relaxed)
    }

    /// Waits for all queued work.
    ///
    /// If a kernel has faulted since the last sync or download, the first fault is returned, once.
    /// Whatever was written since that kernel began is unspecified, and the device stays usable.
    pub fn sync(&self) -> Result<()> {
        self.backend().sync()
    }

    /// Runs `work`, syncs, and returns how long the device took over what `work` queued.
    ///
    /// On a GPU this is the time between two events. It includes any wait for the host, and a
    /// kernel's first launch compiles it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let mut work = Some(work);
        let time = self.backend().time(&mut || work.take().map_or(Ok(()), |work| work()))?;
        self.sync().map(|()| time)
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.heap.backend
    }

    /// Refuses a tensor, called `name`, that `owner` holds and this device does not.
    pub(crate) fn check_holds(&self, name: impl fmt::Display, owner: &Self) -> Result<()> {
        if owner == self {
            return Ok(());
        }
        let (here, there) = (self.info(), owner.info());
        let again = if here == there { "another opening of " } else { "" };
        let message =
            format!("{name} is on {again}{there}, but the work is on {here}: upload it there");
        Err(Error::new(ErrorKind::WrongDevice, message))
    }

    /// Requires `view`, called `name`, to be on this device and of the shape `needed`, whose axes `axes`
    /// lists.
    pub(crate) fn check_fits<T: Element, const N: usize>(
        &self,
        name: &str,
        view: TensorView<'_, T, N>,
        axes: &str,
        needed: [usize; N],
    ) -> Result<()> {
        self.check_holds(name, view.device())?;
        if view.shape() == needed {
            return Ok(());
        }
        let message =
            format!("{name} is {:?}, and must be [{axes}], which is {needed:?}", view.shape());
        Err(Error::new(ErrorKind::Shape, message))
    }

    pub(crate) fn allocate(&self, bytes: usize, element: usize) -> Result<Buffer> {
        Buffer::new(&self.0.heap, bytes, element)
    }

    /// # Safety
    /// As for [`Buffer::foreign`].
    pub(crate) unsafe fn foreign_buffer(&self, start: u64, bytes: usize) -> Buffer {
        // SAFETY: the caller's promise.
        unsafe { Buffer::foreign(&self.0.heap, start, bytes) }
    }
}

/// A checking simulator that takes the kernels of a GPU older than Hopper.
pub fn older_simulator() -> Device {
    Device::new(sim::open(true, false))
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}
