//! A GPU's primary context, which a thread enters for each call and then leaves as it found it.

use super::{check, failure};
use crate::{Rates, Result};
use cust::sys::{self, CUdevice_attribute as Attribute, CUpointer_attribute, CUstreamCaptureMode};
use std::ptr::null_mut;

pub(crate) struct Properties {
    pub(crate) name: String,
    /// 90 for sm_90.
    pub(crate) capability: u32,
    pub(crate) multiprocessors: usize,
    pub(crate) shared_bytes: usize,
    pub(crate) memory_bytes: usize,
    pub(crate) rates: Rates,
}

pub(crate) struct Context {
    primary: cust::context::Context,
    pub(super) ordinal: u32,
    pub(super) has_pools: bool,
}

/// Puts the thread's own context and capture mode back when it is dropped.
#[must_use]
pub(super) struct Entered {
    /// `None` if the context was current already.
    previous: Option<sys::CUcontext>,
    mode: CUstreamCaptureMode,
}

impl Entered {
    /// Notes the thread's state, if it is about to enter `context`.
    ///
    /// While any thread captures a graph, the driver refuses calls such as loading a module unless the calling
    /// thread's mode is relaxed. None of ours belongs in a captured graph.
    fn before(context: Option<sys::CUcontext>) -> Result<Self> {
        let (mut current, mut mode) =
            (null_mut(), CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        // SAFETY: writes one handle.
        check("find its context", unsafe { sys::cuCtxGetCurrent(&mut current) })?;
        // SAFETY: reads one mode, and writes one of the three that the enum has.
        check("set its capture mode", unsafe {
            sys::cuThreadExchangeStreamCaptureMode(&mut mode)
        })?;
        Ok(Self { previous: (context != Some(current)).then_some(current), mode })
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: both are what this thread had.
        unsafe {
            sys::cuThreadExchangeStreamCaptureMode(&mut self.mode);
            if let Some(previous) = self.previous {
                sys::cuCtxSetCurrent(previous);
            }
        }
    }
}

impl Context {
    pub(crate) fn open(ordinal: u32) -> Result<(Self, Properties)> {
        let opening = |_| failure(&format!("open cuda:{ordinal}"));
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
        let transfers = 2000 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
        let rates = Rates {
            clock_hertz: 1000 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?,
            memory_bytes_per_second: transfers / 8
                * attribute(Attribute::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?,
            f32_per_f64: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
            )?,
        };
        let properties = Properties {
            rates,
            name: device.name().map_err(opening)?,
            capability: (10 * major + minor) as u32,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )?,
            memory_bytes: device.total_memory().map_err(opening)?,
        };
        let has_pools = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
        // `cust` makes the new context current.
        let _entered = Entered::before(None)?;
        let primary = cust::context::Context::new(device).map_err(opening)?;
        Ok((Self { primary, ordinal, has_pools }, properties))
    }

    pub(super) fn handle(&self) -> sys::CUcontext {
        self.primary.as_raw()
    }

    /// Makes the context this thread's own, which every call needs, for as long as the result lives.
    pub(super) fn enter(&self) -> Result<Entered> {
        let entered = Entered::before(Some(self.handle()))?;
        if entered.previous.is_some() {
            cust::context::CurrentContext::set_current(&self.primary)
                .map_err(|_| failure("enter its context"))?;
        }
        Ok(entered)
    }

    /// Whether `address` lies in this GPU's own memory. Pinned host memory has an ordinal too.
    pub(crate) fn holds(&self, address: u64) -> bool {
        let Ok(_entered) = self.enter() else { return false };
        let mut which = [
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        ];
        let mut values = [0u32; 2];
        let mut places = values.each_mut().map(|value| std::ptr::from_mut(value).cast());
        // SAFETY: writes an integer to each place, and does not touch the memory at `address`.
        let result = unsafe {
            sys::cuPointerGetAttributes(2, which.as_mut_ptr(), places.as_mut_ptr(), address)
        };
        result == sys::CUresult::CUDA_SUCCESS
            && values == [sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32, self.ordinal]
    }
}
