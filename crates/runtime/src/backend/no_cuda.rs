//! Stands in for the CUDA backend in a build without it.

use super::{Backend, RawStream};
use crate::{DeviceInfo, Error, ErrorKind, Result};
use std::sync::Arc;

fn absent() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "this build has no GPU support: build with `--features cuda`, or in a checkout use \
         `cargo xtask run` on a machine with an NVIDIA driver",
    )
}

pub(crate) fn count() -> Result<usize> {
    Err(absent())
}

pub(crate) fn open(
    _ordinal: usize,
    _stream: Option<RawStream>,
) -> Result<(Arc<dyn Backend>, DeviceInfo)> {
    Err(absent())
}
