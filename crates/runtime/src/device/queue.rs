//! A backend with what is common to both kinds: the count of its memory, and the rules of recording.

use super::Hold;
use crate::backend::{Backend, Step};
use crate::{Error, ErrorKind, Result, graph};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

pub(crate) struct Queue {
    pub(crate) backend: Arc<dyn Backend>,
    /// What its buffers hold.
    pub(super) bytes: AtomicUsize,
}

impl Queue {
    pub(super) fn new(backend: Arc<dyn Backend>) -> Arc<Self> {
        Arc::new(Self { backend, bytes: 0.into() })
    }

    /// Queues `step`, or adds it to the graph that this thread is recording.
    ///
    /// # Safety
    /// As for [`Backend::submit`], and while recording `holds` must have all the memory that the step names.
    pub(crate) unsafe fn submit(&self, step: Step<'_>, holds: &[Hold]) -> Result<()> {
        if graph::is_recording() {
            return graph::record_step(self, step, holds);
        }
        // SAFETY: the caller's promise. A buffer is freed in its queue, and so after the step.
        unsafe { self.backend.submit(&step) }
    }

    /// Refuses `action`, which a graph cannot hold, while one is being made.
    pub(crate) fn check_running(&self, action: &str) -> Result<()> {
        let state = if graph::is_recording() {
            "this thread is in `Device::record`"
        } else if self.backend.is_captured() {
            "the stream is being captured"
        } else {
            return Ok(());
        };
        let message =
            format!("{action} cannot be recorded in a graph, and {state}: do it before or after");
        Err(Error::new(ErrorKind::Recording, message))
    }
}
