//! A stream, ours or another library's.

use super::{Context, Event, check, failure, transfer};
use crate::Result;
use crate::backend::RawStream;
use cust::stream::StreamFlags;
use cust::sys;
use std::sync::{Arc, Mutex};

pub(crate) struct Stream {
    pub(super) slots: Mutex<Option<[transfer::Slot; 2]>>,
    own: Option<cust::stream::Stream>,
    raw: RawStream,
    pub(super) context: Arc<Context>,
}

impl Stream {
    /// `given`, or else a new one.
    pub(crate) fn new(context: &Arc<Context>, given: Option<RawStream>) -> Result<Self> {
        let _entered = context.enter()?;
        let (raw, own) = match given {
            Some(raw) => (raw, None),
            None => {
                let own = cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None)
                    .map_err(|_| failure("make a stream"))?;
                // SAFETY: it is in the primary context, and `self` keeps it.
                (unsafe { RawStream::new(own.as_inner().cast()) }, Some(own))
            }
        };
        Ok(Self { slots: Mutex::new(None), own, raw, context: Arc::clone(context) })
    }

    pub(crate) fn raw(&self) -> RawStream {
        self.raw
    }

    pub(super) fn handle(&self) -> sys::CUstream {
        self.raw.get().cast()
    }

    pub(crate) fn sync(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the stream lives as long as `self`.
        check("finish its work", unsafe { sys::cuStreamSynchronize(self.handle()) })
    }

    /// Whether its work is going into a graph, and not running.
    pub(crate) fn is_captured(&self) -> bool {
        let Ok(_entered) = self.context.enter() else { return false };
        let none = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut status = none;
        // SAFETY: the stream is live, and the driver writes one of the three states that the enum has.
        unsafe { sys::cuStreamIsCapturing(self.handle(), &mut status) };
        status != none
    }

    /// Moves `event` to the point after the work queued so far.
    pub(crate) fn record(&self, event: &Event) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: both are live.
        check("mark its work", unsafe { sys::cuEventRecord(event.handle, self.handle()) })
    }

    /// Keeps later work behind `event`.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: both are live, and the driver lets the event be destroyed once this returns.
        check("order two queues", unsafe { sys::cuStreamWaitEvent(self.handle(), event.handle, 0) })
    }

    /// # Safety
    /// `bytes` from `address` must be live device memory.
    pub(crate) unsafe fn clear(&self, address: u64, bytes: usize) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the caller's promise.
        check("clear memory", unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.handle()) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        self.own = None;
    }
}
