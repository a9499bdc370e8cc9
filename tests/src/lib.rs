//! The kernels that the integration tests launch.
#![no_std]
#![forbid(unsafe_code)]

pub mod kernels;
