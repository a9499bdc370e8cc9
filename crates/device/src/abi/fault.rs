//! How a kernel on the GPU reports a fault.

use core::ffi::CStr;

/// A global in each module that can fault: the address of the device's [`FaultRecord`], then the
/// non-zero number by which the host knows the kernel.
pub const FAULT_SINK: &CStr = c"INBOUNDS_FAULT_SINK";

/// The kind of a fault.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FaultCode {
    OutOfBounds = 1,
    Misaligned = 2,
    Panic = 3,
}

/// The first fault on a device. It is free while `kernel` is zero.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct FaultRecord {
    pub kernel: u64,
    pub index: usize,
    /// The extent, or what the index must be a multiple of.
    pub limit: usize,
    /// The device address of the file's name.
    pub file: u64,
    pub file_len: usize,
    pub line: u32,
    /// A [`FaultCode`].
    pub code: u32,
    pub block: u32,
    pub thread: u32,
}

#[cfg(not(target_arch = "nvptx64"))]
mod cause {
    use super::{FaultCode, FaultRecord};
    use inbounds_sim::Cause;

    impl FaultCode {
        pub(crate) fn cause(self, index: usize, limit: usize) -> Cause {
            match self {
                Self::OutOfBounds => Cause::OutOfBounds { index, extent: limit },
                Self::Misaligned => Cause::Misaligned { index, multiple: limit },
                Self::Panic => Cause::Panic { message: None },
            }
        }
    }

    impl FaultRecord {
        /// What the record says went wrong.
        pub fn cause(&self) -> Cause {
            let checks = [FaultCode::OutOfBounds, FaultCode::Misaligned];
            let code = checks.into_iter().find(|&code| code as u32 == self.code);
            code.unwrap_or(FaultCode::Panic).cause(self.index, self.limit)
        }
    }
}
