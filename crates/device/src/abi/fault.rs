//! How a kernel reports a fault.

use super::spec::hash_bytes;
use crate::index::Axes;
use core::ffi::CStr;

/// A global in each module that can fault or print: the address of the device's [`FaultRecord`], then the
/// non-zero number by which the host knows the kernel.
pub const FAULT_SINK: &CStr = c"INBOUNDS_FAULT_SINK";

/// The room after the record: for the first panic's message, and then for what kernels print.
pub const MESSAGE_BYTES: usize = 4 << 10;
pub const LOG_BYTES: usize = 1 << 20;

/// The kind of a fault.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FaultCode {
    OutOfBounds = 1,
    Misaligned = 2,
    Panic = 3,
}

/// The parameter and the axis that a check is about. It is a constant wherever the compiler can follow a view.
///
/// The lowest byte is left for a [`FaultCode`]. The next counts parameters from 1, and the rest is a hash of the axis.
#[derive(Clone, Copy)]
pub struct Label(pub(crate) u32);

const fn axis_tag(name: &str) -> u32 {
    (hash_bytes(1, name.as_bytes()) as u32 % 0xffff + 1) << 16
}

impl Label {
    pub(crate) const NONE: Self = Self(0);

    #[inline(always)]
    pub(super) fn parameter(number: u8) -> Self {
        Self(u32::from(number.wrapping_add(1)) << 8)
    }

    /// With axis number `axis` of `A`.
    #[inline(always)]
    pub(crate) fn along<A: Axes>(self, axis: usize) -> Self {
        let tags = const {
            let (mut tags, mut axis) = ([0; 8], 0);
            while axis < A::RANK {
                tags[axis] = axis_tag(A::NAMES[axis]);
                axis += 1;
            }
            tags
        };
        Self(self.0 | tags[axis % 8])
    }
}

/// The first fault on a device. It is free while `kernel` is zero.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct FaultRecord {
    pub kernel: u64,
    /// The bytes that kernels have asked of the log, which may be more than it has.
    pub printed: usize,
    /// For a panic, the bytes of its message.
    pub index: usize,
    /// The extent, or what the index must be a multiple of.
    pub limit: usize,
    /// The device address of the file's name.
    pub file: u64,
    pub file_len: usize,
    pub line: u32,
    /// A [`FaultCode`] and a [`Label`].
    pub code: u32,
    pub block: u32,
    pub thread: u32,
}

impl FaultRecord {
    /// From the record's start.
    pub const MESSAGE_AT: usize = size_of::<Self>();
    pub const LOG_AT: usize = Self::MESSAGE_AT + MESSAGE_BYTES;
}

#[cfg(not(target_arch = "nvptx64"))]
mod host {
    use super::{FaultCode, FaultRecord, Label, axis_tag};
    use crate::abi::{Holds, Parameter};
    use inbounds_sim::Cause;
    use std::string::String;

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
        /// What the record says went wrong. `message` reads a panic's, of so many bytes.
        pub fn cause(&self, message: impl FnOnce(usize) -> Option<String>) -> Cause {
            let checks = [FaultCode::OutOfBounds, FaultCode::Misaligned];
            match checks.into_iter().find(|&code| code as u32 == self.code & 0xff) {
                Some(code) => code.cause(self.index, self.limit),
                None => Cause::Panic { message: message(self.index) },
            }
        }
    }

    impl Label {
        /// The names of the parameter and the axis in the label that `code` holds.
        pub fn names(code: u32, parameters: &[Parameter]) -> [Option<&'static str>; 2] {
            let number = (code as usize >> 8 & 0xff).wrapping_sub(1);
            let mut axes = parameters.iter().flat_map(|parameter| match parameter.holds {
                Holds::View { axes, .. } => axes,
                _ => &[],
            });
            let axis = axes.find(|name| axis_tag(name) == code & !0xffff);
            [parameters.get(number).map(|parameter| parameter.name), axis.copied()]
        }
    }
}
