//! The way in and out for streams that another CUDA library holds or wants.

use super::Device;
use crate::backend::{RawStream, cuda};
use crate::{Error, ErrorKind, Result};
use std::ffi::c_void;

/// # Safety
/// As for [`RawStream::new`], but that `stream` may be the per-thread one, which is refused.
unsafe fn one_queue(stream: *mut c_void) -> Result<RawStream> {
    const PER_THREAD: usize = 2;
    if stream.addr() == PER_THREAD {
        let message =
            "the per-thread default stream is another one in each thread: create a stream";
        return Err(Error::new(ErrorKind::Value, message));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { RawStream::new(stream) })
}

impl Device {
    /// Opens GPU number `ordinal` with another library's `CUstream` or `cudaStream_t` as its queue, so that the
    /// work of both stays in order with no sync.
    ///
    /// Null is the legacy default stream. The per-thread default stream is refused, as it is not one queue.
    ///
    /// The other library may capture the stream into a graph. Launches and operations are then recorded in that, a
    /// kernel's first included, and their workspace is the graph's own. A transfer, a sync or an event is an error
    /// that leaves the capture valid.
    ///
    /// # Safety
    /// For as long as a clone of the device lives, or anything made from it:
    /// 1. The stream exists in that GPU's primary context, as those of `cust`, `cudarc` and PyTorch do, and
    ///    the context is not reset.
    /// 2. Any thread may queue work in it.
    /// 3. A capture neither starts nor ends during a call on any of those. A tensor that is made in a capture is
    ///    dropped in it, and the device itself is not.
    /// 4. A captured graph runs only while the device, and the other tensors and [`Graph`](crate::Graph)s that it
    ///    names, live and stay in this queue. It runs in this stream, or in order with it.
    pub unsafe fn from_raw_stream(ordinal: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self::first(cuda::open(ordinal, Some(unsafe { one_queue(stream) }?))?, None))
    }

    /// Like [`new_queue`](Self::new_queue), with another library's stream on this GPU as the queue.
    ///
    /// # Safety
    /// As for [`from_raw_stream`](Self::from_raw_stream).
    pub unsafe fn queue_in_raw_stream(&self, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        self.sibling(Some(unsafe { one_queue(stream) }?))
    }

    /// This device's queue as a `CUstream`, in the GPU's primary context. `None` for the simulator.
    ///
    /// A stream that the device has made lives until it and all of its tensors are dropped.
    pub fn raw_stream(&self) -> Option<*mut c_void> {
        self.backend().stream().map(RawStream::get)
    }
}
