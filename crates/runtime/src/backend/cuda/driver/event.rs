//! Events. Those of `cust` can be recorded only in a stream that it has made.

use super::{Context, check};
use crate::Result;
use crate::backend::Mark;
use cust::sys::{self, CUevent_flags, CUresult};
use std::sync::Arc;
use std::time::Duration;

/// A point in a stream. Until one records it, it counts as done.
pub(crate) struct Event {
    pub(super) handle: sys::CUevent,
    context: Arc<Context>,
}

// SAFETY: the driver lets any thread use the handle.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    pub(crate) fn new(context: &Arc<Context>, is_timed: bool) -> Result<Self> {
        let flags = match is_timed {
            true => CUevent_flags::CU_EVENT_DEFAULT,
            false => CUevent_flags::CU_EVENT_DISABLE_TIMING,
        };
        let (_entered, mut handle) = (context.enter()?, std::ptr::null_mut());
        // SAFETY: writes one handle.
        check("make an event", unsafe { sys::cuEventCreate(&mut handle, flags as u32) })?;
        Ok(Self { handle, context: Arc::clone(context) })
    }
}

impl Mark for Event {
    fn wait(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the event is live.
        check("finish its work", unsafe { sys::cuEventSynchronize(self.handle) })
    }

    fn is_done(&self) -> Result<bool> {
        let _entered = self.context.enter()?;
        // SAFETY: the event is live.
        match unsafe { sys::cuEventQuery(self.handle) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            result => check("finish its work", result).map(|()| true),
        }
    }

    fn since(&self, start: &dyn Mark) -> Result<Duration> {
        let (_entered, mut milliseconds) = (self.context.enter()?, 0.0);
        // SAFETY: both events are live, and the driver writes one number.
        check("time its work", unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, start.of_kind::<Self>().handle, self.handle)
        })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: the event is ours alone, and the driver keeps it until it is done.
        unsafe { sys::cuEventDestroy_v2(self.handle) };
    }
}
