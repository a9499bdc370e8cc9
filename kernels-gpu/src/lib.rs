//! The kernels behind the operations of `inbounds`.
//!
//! Call them through `inbounds::ops`. Their signatures follow the tuning and are not kept stable.
#![no_std]
#![deny(unsafe_code)]

pub mod beamform;
pub mod copy;
mod loops;
pub mod lu;
pub mod matmul;
pub mod scale;
pub mod softmax;
