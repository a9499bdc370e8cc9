//! The CUDA driver behind `Result`s. This is the only module that names `cust`.
//!
//! It goes to `cust::sys` where `cust` has no call, or one that takes only its own streams.

mod context;
mod dependent;
mod event;
mod forward;
mod function;
mod graph;
mod library;
mod pinned;
mod pool;
mod stream;
mod tensor_map;
mod transfer;

pub(super) use context::Context;
pub(super) use event::Event;
pub(super) use function::{Call, Function};
pub(super) use graph::Chain;
pub(super) use pinned::PinnedMemory;
pub(super) use pool::Pool;
pub(super) use stream::Stream;

use crate::{Error, ErrorKind, Result};
use cust::{CudaApiVersion, CudaFlags};
use library::{check, failure};

/// The oldest CUDA release whose driver loads our PTX.
const OLDEST_DRIVER: (u32, u32) = (12, 0);

/// What is wrong with a driver for this CUDA release, if it cannot load our PTX.
fn too_old(release @ (major, minor): (u32, u32)) -> Option<String> {
    let advice = "and inbounds needs 12.0: update it to release 525 or later";
    (release < OLDEST_DRIVER).then(|| format!("the driver supports CUDA {major}.{minor}, {advice}"))
}

/// The newest CUDA release that the driver supports.
pub(super) fn release() -> Result<(u32, u32)> {
    let version = CudaApiVersion::get().map_err(|_| failure("give its version"))?;
    Ok((version.major() as u32, version.minor() as u32))
}

/// Starts the driver and counts its GPUs.
pub(super) fn count() -> Result<usize> {
    let start = || {
        library::load()?;
        cust::init(CudaFlags::empty()).map_err(|_| failure("start").to_string())?;
        too_old(release().map_err(|error| error.to_string())?).map_or(Ok(()), Err)
    };
    start().map_err(|cause: String| {
        Error::new(ErrorKind::Unavailable, format!("there is no usable NVIDIA GPU: {cause}"))
    })?;
    let count = cust::device::Device::num_devices().map_err(|_| failure("count its GPUs"))?;
    Ok(count as usize)
}

#[cfg(test)]
mod tests {
    use super::too_old;

    #[test]
    fn an_old_driver_is_told_what_to_become() {
        assert_eq!(too_old((12, 0)), None);
        let advice = "the driver supports CUDA 11.4, and inbounds needs 12.0: update it to release 525 or later";
        assert_eq!(too_old((11, 4)).unwrap(), advice);
    }
}
