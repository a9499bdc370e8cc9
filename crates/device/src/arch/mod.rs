//! The machine under a kernel. Both back ends offer the same functions.

#[cfg(target_arch = "nvptx64")]
mod ptx;
#[cfg(not(target_arch = "nvptx64"))]
mod sim;

#[cfg(target_arch = "nvptx64")]
pub(crate) use ptx::*;
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use sim::*;

/// Where an address points.
#[derive(Clone, Copy)]
pub(crate) enum Space {
    /// Global memory that nothing writes during the launch.
    Constant,
    Global,
    Shared,
}
