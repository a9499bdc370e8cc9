//! Events. Those of `cust` can be recorded only in a stream that it has made.

use super::check;
use crate::Result;
use cust::sys::{self, CUevent_flags};

/// A point in a stream. Its context must be current in each call, and must outlive it.
pub(super) struct Event(sys::CUevent);

// SAFETY: the driver lets any thread use the handle.
unsafe impl Send for Event {}

impl Event {
    pub(super) fn new(is_timed: bool) -> Result<Self> {
        let flags = match is_timed {
            true => CUevent_flags::CU_EVENT_DEFAULT,
            false => CUevent_flags::CU_EVENT_DISABLE_TIMING,
        };
        let mut event = std::ptr::null_mut();
        // SAFETY: writes one handle.
        check("make an event", unsafe { sys::cuEventCreate(&mut event, flags as u32) })?;
        Ok(Self(event))
    }

    /// # Safety
    /// `stream` must be live.
    pub(super) unsafe fn record(&self, stream: sys::CUstream) -> Result<()> {
        // SAFETY: the caller's promise.
        check("mark its work", unsafe { sys::cuEventRecord(self.0, stream) })
    }

    /// Waits for the work before the last [`record`](Self::record), if there was one.
    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        check("finish its work", unsafe { sys::cuEventSynchronize(self.0) })
    }

    pub(super) fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the driver writes one number.
        check("time its work", unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, start.0, self.0)
        })?;
        Ok(milliseconds)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours alone.
        unsafe { sys::cuEventDestroy_v2(self.0) };
    }
}
