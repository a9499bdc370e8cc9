//! An NVIDIA GPU as a device.

mod architecture;
mod driver;
mod gpu;
mod queue;

use super::{Backend, RawStream};
use crate::{DeviceChoice, DeviceInfo, Error, ErrorKind, Result};
use architecture::{HOPPER, choose_architecture};
use std::sync::Arc;

pub(crate) fn count() -> Result<usize> {
    driver::count()
}

/// Opens a GPU, with `stream` or else a new one as its first queue.
pub(crate) fn open(
    ordinal: usize,
    stream: Option<RawStream>,
) -> Result<(Arc<dyn Backend>, DeviceInfo)> {
    let count = count()?;
    if ordinal >= count {
        let message = format!("there is no cuda:{ordinal}: the driver has {count}, counted from 0");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    let (context, gpu) = driver::Context::open(ordinal as u32)?;
    let forced = std::env::var("INBOUNDS_ARCH").ok().filter(|name| !name.is_empty());
    let (architecture, shared_limit) = choose_architecture(gpu.capability, forced.as_deref())?;
    let info = DeviceInfo {
        choice: DeviceChoice::Cuda(ordinal),
        name: gpu.name,
        capability: Some(gpu.capability),
        architecture: Some(architecture),
        hopper: architecture == HOPPER,
        driver: Some(driver::release()?),
        memory_bytes: Some(gpu.memory_bytes),
        multiprocessors: gpu.multiprocessors,
        shared_bytes: gpu.shared_bytes.min(shared_limit),
        rates: gpu.rates,
    };
    let gpu = Arc::new(gpu::Gpu::new(context, architecture, &info)?);
    Ok((queue::Queue::open(gpu, stream)?, info))
}
