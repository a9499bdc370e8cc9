//! The CUDA driver behind `Result`s. This is the only module that names `cust`.
//!
//! It goes to `cust::sys` where `cust` has no call: pool allocation, pitched transfers, the compiler's
//! log and shared memory past 48 KiB.

mod event;
mod function;
mod tensor_map;
mod transfer;

pub(super) use function::Function;

use crate::backend::RawStream;
use crate::{Error, ErrorKind, Result};
use cust::context::{Context, CurrentContext};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUdevice_attribute as Attribute, CUresult};
use event::Event;
use std::ffi::CStr;
use std::fmt::Debug;
use std::ptr::null;
use std::sync::Mutex;
use std::time::Duration;

/// The oldest driver that loads our PTX, as `cuDriverGetVersion` counts: CUDA 12.0.
const OLDEST_DRIVER: i32 = 12_000;

fn failure(action: &str, cause: impl Debug) -> Error {
    Error::new(ErrorKind::Driver, format!("the CUDA driver could not {action}: {cause:?}"))
}

fn check(action: &str, result: CUresult) -> Result<()> {
    let code = result as u32;
    if code == 0 {
        return Ok(());
    }
    let mut name = null();
    // SAFETY: the driver stores a pointer to a static C string, or leaves it null.
    let name = unsafe {
        sys::cuGetErrorName(result, &mut name);
        if name.is_null() { c"error" } else { CStr::from_ptr(name) }
    };
    Err(failure(action, format_args!("{} ({code})", name.to_string_lossy())))
}

/// What is wrong with a driver of this `version`, if it cannot load our PTX.
fn too_old(version: i32) -> Option<String> {
    let (major, minor) = (version / 1000, version % 1000 / 10);
    let advice = "and inbounds needs 12.0: update it to release 525 or later";
    (version < OLDEST_DRIVER).then(|| format!("the driver supports CUDA {major}.{minor}, {advice}"))
}

/// Starts the driver and counts its GPUs.
pub(super) fn count() -> Result<usize> {
    let unavailable = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Unavailable, format!("no usable NVIDIA GPU: {cause}"))
    };
    // SAFETY: takes no pointer.
    check("start", unsafe { sys::cuInit(0) }).map_err(|error| unavailable(&error))?;
    let mut version = 0;
    // SAFETY: writes one integer.
    check("give its version", unsafe { sys::cuDriverGetVersion(&mut version) })?;
    if let Some(cause) = too_old(version) {
        return Err(unavailable(&cause));
    }
    let count = cust::device::Device::num_devices().map_err(|e| failure("count its GPUs", e))?;
    Ok(count as usize)
}

pub(super) struct Properties {
    pub(super) name: String,
    /// 90 for sm_90.
    pub(super) capability: u32,
    pub(super) multiprocessors: usize,
    pub(super) shared_bytes: usize,
    pub(super) memory_bytes: usize,
}

/// One stream in a GPU's primary context.
pub(super) struct Queue {
    // Both are dropped before the context.
    slots: Mutex<Option<[transfer::Slot; 2]>>,
    _own_stream: Option<Stream>,
    context: Context,
    stream: RawStream,
    ordinal: u32,
    has_pools: bool,
}

impl Queue {
    pub(super) fn open(ordinal: u32, given: Option<RawStream>) -> Result<(Self, Properties)> {
        let opening = |error| failure(&format!("open cuda:{ordinal}"), error);
        let device = cust::device::Device::get_device(ordinal).map_err(opening)?;
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: writes one integer.
            let result =
                unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device.as_raw()) };
            check("describe the GPU", result).map(|()| value as usize)
        };
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let properties = Properties {
            name: device.name().map_err(opening)?,
            capability: (10 * major + minor) as u32,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )?,
            memory_bytes: device.total_memory().map_err(opening)?,
        };
        let has_pools = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
        let context = Context::new(device).map_err(opening)?;
        let (stream, _own_stream) = match given {
            Some(stream) => (stream, None),
            None => {
                let own = Stream::new(StreamFlags::NON_BLOCKING, None).map_err(opening)?;
                // SAFETY: it is in the primary context, and the queue keeps it.
                (unsafe { RawStream::new(own.as_inner().cast()) }, Some(own))
            }
        };
        let slots = Mutex::new(None);
        Ok((Self { slots, _own_stream, context, stream, ordinal, has_pools }, properties))
    }

    pub(super) fn stream(&self) -> RawStream {
        self.stream
    }

    /// Whether `address` lies in an allocation of this GPU.
    pub(super) fn holds(&self, address: u64) -> bool {
        let (mut ordinal, which) =
            (-1i32, sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
        // SAFETY: writes one integer, and does not touch the memory at `address`.
        let find =
            |_| unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), which, address) };
        self.enter().map(find).is_ok_and(|result| result as u32 == 0)
            && ordinal == self.ordinal as i32
    }

    /// Makes the context this thread's own, which every call needs, and returns the stream.
    fn enter(&self) -> Result<sys::CUstream> {
        CurrentContext::set_current(&self.context).map_err(|e| failure("enter its context", e))?;
        Ok(self.stream.get().cast())
    }

    pub(super) fn sync(&self) -> Result<()> {
        // SAFETY: the stream lives as long as `self`.
        check("finish its work", unsafe { sys::cuStreamSynchronize(self.enter()?) })
    }

    /// At least one byte, aligned to 256.
    pub(super) fn allocate(&self, bytes: usize) -> Result<u64> {
        let (stream, mut address) = (self.enter()?, 0);
        // SAFETY: each writes one address.
        let result = unsafe {
            match self.has_pools {
                true => sys::cuMemAllocAsync(&mut address, bytes, stream),
                false => sys::cuMemAlloc_v2(&mut address, bytes),
            }
        };
        if let Err(error) = check("allocate memory", result) {
            let (mut free, mut total) = (0, 0);
            // SAFETY: writes two integers.
            unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) };
            if result != CUresult::CUDA_ERROR_OUT_OF_MEMORY && (total == 0 || bytes <= total) {
                return Err(error);
            }
            let message =
                format!("out of GPU memory: {bytes} bytes are needed and {free} are free");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(address)
    }

    /// Frees memory after the work queued so far.
    ///
    /// # Safety
    /// `address` must come from `allocate`, and nothing queued later may use it.
    pub(super) unsafe fn free(&self, address: u64) -> Result<()> {
        if !self.has_pools {
            self.sync()?;
        }
        // SAFETY: the caller's promise. Earlier work is finished, or ahead of this in the stream.
        check("free memory", unsafe {
            match self.has_pools {
                true => sys::cuMemFreeAsync(address, self.enter()?),
                false => sys::cuMemFree_v2(address),
            }
        })
    }

    /// # Safety
    /// `bytes` from `address` must be live device memory.
    pub(super) unsafe fn clear(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        check("clear memory", unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.enter()?) })
    }

    /// Copies `data` to the device after the work queued so far, and waits for that.
    ///
    /// # Safety
    /// `data.len()` bytes from `address` must be live device memory.
    pub(super) unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise, and the sync ends the copy while `data` is still borrowed.
        check("upload", unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, data.as_ptr().cast(), data.len(), self.enter()?)
        })?;
        self.sync()
    }

    /// The reverse of [`write`](Self::write).
    ///
    /// # Safety
    /// `out.len()` bytes from `address` must be live device memory.
    pub(super) unsafe fn read(&self, address: u64, out: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise, and the sync ends the copy while `out` is still borrowed.
        check("download", unsafe {
            sys::cuMemcpyDtoHAsync_v2(out.as_mut_ptr().cast(), address, out.len(), self.enter()?)
        })?;
        self.sync()
    }

    /// The time between two events around what `work` queues.
    pub(super) fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let stream = self.enter()?;
        let (start, end) = (Event::new(true)?, Event::new(true)?);
        // SAFETY: the stream lives as long as `self`.
        unsafe { start.record(stream) }?;
        work()?;
        // SAFETY: as above.
        unsafe { end.record(self.enter()?) }?;
        end.wait()?;
        let milliseconds = end.milliseconds_since(&start)?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

#[cfg(test)]
mod tests {
    use super::too_old;

    #[test]
    fn an_old_driver_is_told_what_to_become() {
        assert_eq!(too_old(12_000), None);
        let advice = "the driver supports CUDA 11.4, and inbounds needs 12.0: update it to release 525 or later";
        assert_eq!(too_old(11_040).unwrap(), advice);
    }
}
