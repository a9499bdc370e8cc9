//! Opening a device, and waiting for it.

mod buffer;
mod choice;
mod event;
mod queue;
mod raw;
mod workspace;

pub(crate) use buffer::{Buffer, Hold};
pub use choice::{DeviceChoice, DeviceInfo, Rates};
pub use event::Event;
pub(crate) use queue::Queue;
pub use workspace::Region;

use crate::backend::{Backend, RawStream, cuda, sim};
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A GPU or the simulator, with one queue of work.
///
/// Work runs in the order in which it was queued, and on a GPU after the call has returned. A fault
/// in a kernel comes back from the next [`sync`](Self::sync) or download, whichever thread makes it.
///
/// A clone is the same device and queue, and [`new_queue`](Self::new_queue) gives another queue. Opening a GPU again
/// gives another device, with its own kernels, faults and tensors. No call changes the thread's current CUDA context.
#[derive(Clone)]
#[doc(alias("cudaStream_t", "stream"))]
pub struct Device(Arc<Inner>);

struct Inner {
    workspace: Mutex<Option<Buffer>>,
    queue: Arc<Queue>,
    opening: Arc<Opening>,
}

/// What the queues of a device have in common.
struct Opening {
    info: DeviceInfo,
    fallback_reason: Option<Error>,
}

impl Device {
    /// Opens the device that `INBOUNDS_DEVICE` names, or else [`DeviceChoice::Auto`].
    pub fn open_default() -> Result<Self> {
        Self::open(DeviceChoice::from_env()?)
    }

    /// Opens a device.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        let simulator = |reason| Ok(Self::first(sim::open(false, true), reason));
        match choice {
            DeviceChoice::Auto => match Self::gpu_count() {
                Ok(0) => simulator(Some(Error::new(
                    ErrorKind::Unavailable,
                    "the NVIDIA driver has no GPU",
                ))),
                Ok(_) => Self::open(DeviceChoice::Cuda(0)),
                Err(reason) => simulator(Some(reason)),
            },
            DeviceChoice::Sim => simulator(None),
            DeviceChoice::Cuda(ordinal) => Ok(Self::first(cuda::open(ordinal, None)?, None)),
        }
    }

    /// Why [`DeviceChoice::Auto`] has given the simulator, if it has.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.0.opening.fallback_reason.as_ref()
    }

    /// Opens a simulator that also reports races, reads of unwritten memory and divergent barriers.
    pub fn checking_simulator() -> Self {
        Self::first(sim::open(true, true), None)
    }

    /// Another queue of this device, whose work can overlap this one's.
    ///
    /// Each queue has its own tensors, which [`Tensor::move_to`](crate::Tensor::move_to) hands over. All share the
    /// loaded kernels, the freed memory and the faults: a fault comes back once, from the first sync or download on
    /// any of them that finds it.
    pub fn new_queue(&self) -> Result<Self> {
        self.sibling(None)
    }

    fn first(
        (backend, info): (Arc<dyn Backend>, DeviceInfo),
        fallback_reason: Option<Error>,
    ) -> Self {
        Self::new(backend, Arc::new(Opening { info, fallback_reason }))
    }

    fn sibling(&self, stream: Option<RawStream>) -> Result<Self> {
        Ok(Self::new(self.backend().sibling(stream)?, Arc::clone(&self.0.opening)))
    }

    fn new(backend: Arc<dyn Backend>, opening: Arc<Opening>) -> Self {
        Self(Arc::new(Inner { workspace: Mutex::new(None), queue: Queue::new(backend), opening }))
    }

    /// The number of GPUs, or an error that says why none can be used.
    pub fn gpu_count() -> Result<usize> {
        cuda::count()
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.opening.info
    }

    /// The memory that this queue's tensors, graphs and workspace hold.
    pub fn allocated_bytes(&self) -> usize {
        self.queue().bytes.load(Relaxed)
    }

    /// Frees the workspace, waits for the queue, and gives the system all the memory that the device is not using.
    ///
    /// A GPU otherwise keeps what is freed, so that the next allocation is fast, until the device is dropped.
    pub fn release_unused_memory(&self) -> Result<()> {
        self.queue().check_running("releasing memory")?;
        self.release_workspace();
        self.backend().finish()?;
        self.backend().trim()
    }

    /// Waits for all the work in this queue.
    ///
    /// If a kernel has faulted since the last sync or download, the first fault is returned, once.
    /// Whatever was written since that kernel began is unspecified, and the device stays usable.
    pub fn sync(&self) -> Result<()> {
        self.queue().check_running("a sync")?;
        self.backend().look_for_fault()?;
        self.backend().finish()?;
        self.backend().take_fault()
    }

    /// Refuses a tensor, called `name`, that is on `owner` and so not in this queue.
    ///
    /// A launch checks this itself. An operation can do so first, to speak in its caller's names.
    pub fn check_holds(&self, name: impl fmt::Display, owner: &Self) -> Result<()> {
        if owner == self {
            return Ok(());
        }
        let (here, there) = (self.info(), owner.describe_beside(self));
        let advice =
            if owner.is_sibling(self) { "hand it over with `move_to`" } else { "upload it there" };
        let message = format!("{name} is on {there}, but the work is on {here}: {advice}");
        Err(Error::new(ErrorKind::WrongDevice, message))
    }

    /// Whether the two are queues of one device.
    pub(crate) fn is_sibling(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.opening, &other.0.opening)
    }

    /// This device, in words that tell it from `other`.
    pub(crate) fn describe_beside(&self, other: &Self) -> String {
        let another = match self.info() == other.info() {
            true if self.is_sibling(other) => "another queue of ",
            true => "another opening of ",
            false => "",
        };
        format!("{another}{}", self.info())
    }

    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.0.queue
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.queue.backend
    }
}

/// A checking simulator that takes the kernels of the oldest GPU, an sm_75 with slow `f64`.
pub fn older_simulator() -> Device {
    simulator_of(75, 64 << 10)
}

/// A checking simulator that takes the kernels of a GeForce of this `architecture` and shared memory.
pub fn simulator_of(architecture: u32, shared_bytes: usize) -> Device {
    let (backend, mut info) = sim::open(true, false);
    (info.architecture, info.shared_bytes, info.rates.f32_per_f64) =
        (Some(architecture), shared_bytes, 32);
    Device::first((backend, info), None)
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
