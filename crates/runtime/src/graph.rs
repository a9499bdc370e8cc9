//! Work that is recorded once and then queued by one call.

use crate::backend::{Replay, Step};
use crate::device::{Buffer, Hold, Queue};
use crate::{Device, Error, ErrorKind, Result};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

/// Launches and operations that [`Device::record`] has recorded, on the memory that they were given then.
///
/// It keeps that memory alive, and in its queue, so any of the tensors may be dropped. Each run reads and writes
/// them as they are at its turn in the queue. It may be dropped or leaked while a run is queued.
#[doc(alias("cudaGraph_t", "cudaGraphExec_t"))]
pub struct Graph {
    // Dropped before the memory that it names.
    compiled: Option<Box<dyn Replay>>,
    steps: Vec<Step<'static>>,
    holds: Vec<Hold>,
    device: Device,
}

struct Recording {
    device: Device,
    steps: Vec<Step<'static>>,
    holds: HashMap<usize, Hold>,
    /// The graph's own, since a run can fall between two launches of another thread's operation.
    workspace: Option<Buffer>,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Ends this thread's recording, also in a panic.
struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        drop(RECORDING.take());
    }
}

pub(crate) fn is_recording() -> bool {
    // The variable may be gone already, in the destructor of another.
    RECORDING.try_with(|recording| recording.borrow().is_some()).unwrap_or(false)
}

/// Calls `change` on this thread's recording, which must exist, if that is of `queue`.
fn with_recording<R>(queue: &Queue, change: impl FnOnce(&mut Recording) -> R) -> Result<R> {
    let is_own = |recording: &&mut Recording| std::ptr::eq(&**recording.device.queue(), queue);
    RECORDING.with_borrow_mut(|recording| recording.as_mut().filter(is_own).map(change)).ok_or_else(
        || {
            let message =
                "this thread is recording a graph for another queue, and a graph has only one";
            Error::new(ErrorKind::Recording, message)
        },
    )
}

pub(crate) fn record_step(queue: &Queue, step: Step<'_>, holds: &[Hold]) -> Result<()> {
    with_recording(queue, |recording| {
        recording.steps.push(step.into_owned());
        recording.holds.extend(holds.iter().map(|hold| (hold.identity(), hold.clone())));
    })
}

/// Exchanges the workspace of this thread's recording.
pub(crate) fn swap_workspace(queue: &Queue, workspace: Option<Buffer>) -> Result<Option<Buffer>> {
    with_recording(queue, |recording| std::mem::replace(&mut recording.workspace, workspace))
}

impl Device {
    /// Records the launches, operations and graphs that `work` queues here, and runs none of them.
    ///
    /// ```
    /// use inbounds_runtime::{Device, copy, ndarray::array};
    ///
    /// let device = Device::open_default()?;
    /// let mut x = device.upload(&array![1, 2, 3])?;
    /// let mut rotate = device.record(|| {
    ///     let old = x.view().to_tensor()?;
    ///     copy(old.view().slice(0, 1..)?, x.view_mut().slice(0, ..2)?)?;
    ///     copy(old.view().slice(0, ..1)?, x.view_mut().slice(0, 2..)?)
    /// })?;
    ///
    /// rotate.run()?;
    /// rotate.run()?;
    /// assert_eq!(x.download()?, array![3, 1, 2]);
    /// # Ok::<(), inbounds_runtime::Error>(())
    /// ```
    ///
    /// Arguments are checked now, and scalars keep the values that they have now. A tensor that `work` makes is
    /// allocated once, and one from [`zeros`](Self::zeros) is cleared in each run.
    ///
    /// Only the calling thread is recorded, and other threads' work runs as usual. A transfer, a wait, an event or
    /// work for another queue is an error of kind [`ErrorKind::Recording`].
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        self.queue().check_running("`record`")?;
        let (device, steps, holds) = (self.clone(), Vec::new(), HashMap::new());
        RECORDING.set(Some(Recording { device, steps, holds, workspace: None }));
        let _ending = Ending;
        work()?;
        let Recording { device, steps, holds, .. } =
            RECORDING.take().expect("only this call ends it");
        let compiled = if steps.is_empty() { None } else { self.backend().compile(&steps)? };
        Ok(Graph { compiled, steps, holds: holds.into_values().collect(), device })
    }
}

impl Graph {
    /// Queues the recorded work. A fault in it comes back from the next [`sync`](Device::sync) or download.
    ///
    /// It is an error if a [`RawTensor`](crate::RawTensor) that it names has been dropped.
    pub fn run(&mut self) -> Result<()> {
        if self.holds.iter().any(Hold::has_expired) {
            let message =
                "the graph names a `RawTensor` that has been dropped: keep that, or record again";
            return Err(Error::new(ErrorKind::Recording, message));
        }
        let queue = self.device.queue();
        let is_inside_another = is_recording() || queue.backend.is_captured();
        if let Some(compiled) = self.compiled.as_mut().filter(|_| !is_inside_another) {
            // SAFETY: each step was fit to submit to this queue, and `holds` has kept its memory there.
            return unsafe { compiled.queue() };
        }
        // An outer recording needs the holds only once.
        let mut holds = self.holds.as_slice();
        // SAFETY: as above.
        self.steps
            .iter()
            .try_for_each(|step| unsafe { queue.submit(step.clone(), std::mem::take(&mut holds)) })
    }

    /// The device, and so the queue, that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} steps on {})", self.steps.len(), self.device.info().choice)
    }
}
