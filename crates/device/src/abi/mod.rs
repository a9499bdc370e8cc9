//! What passes between the host, `#[kernel]` and a running kernel. Not a stable interface.
//!
//! A kernel's arguments travel as one array of 64-bit words. The host appends to [`Words`] and the
//! kernel takes from a [`Frame`], in the order of the signature.

mod derive;
mod divisor;
mod fault;
mod frame;
mod hopper;
#[cfg(not(target_arch = "nvptx64"))]
mod kernel;
mod parameter;
mod print;
mod raw;
#[cfg(not(target_arch = "nvptx64"))]
mod report;
mod schedule;
#[cfg(not(target_arch = "nvptx64"))]
mod simulation;
mod spec;
mod tiling;
pub mod unchecked;

pub use derive::{Field, Plain, Pod, Zeroable, check_element, field_bytes, unit_of};
pub use fault::{FAULT_SINK, FaultCode, FaultRecord, LOG_BYTES, Label, MESSAGE_BYTES};
pub use frame::{FixedShared, Frame, Param, Whole, require_element};
pub(crate) use hopper::WgmmaOperands;
pub use hopper::{LOAD_ROWS, MAP_WORDS, MAX_BULK_EXTENT, STORE_ROWS};
#[cfg(not(target_arch = "nvptx64"))]
pub use inbounds_sim::Arm;
#[cfg(not(target_arch = "nvptx64"))]
pub use kernel::{Code, Compiled, Describe, Descriptor};
pub use parameter::{Depths, Holds, Parameter, Part, Sharing, Takes};
pub use print::*;
pub use raw::{RawView, Scalar, Words, shared_footprint};
#[cfg(not(target_arch = "nvptx64"))]
pub use report::Fault;
pub use schedule::Schedule;
#[cfg(not(target_arch = "nvptx64"))]
pub use simulation::Simulation;
pub use spec::Spec;
pub use tiling::encode_tiling;

/// The one parameter of every PTX entry.
#[repr(C)]
pub struct Arguments<const WORDS: usize>(pub [u64; WORDS]);

/// Puts a kernel's launch bounds and signature into its PTX.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn mark_entry<
    const THREADS: usize,
    const BLOCKS: usize,
    const SHARED: usize,
    const SIGNATURE: u64,
>() {
    crate::arch::mark_entry::<THREADS, BLOCKS, SHARED, SIGNATURE>();
}

/// The first thing that a kernel marked `dependent_launch` does.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn wait_for_previous() {
    crate::arch::wait_for_previous();
}
