//! The kernels that the integration tests launch.
#![no_std]
#![deny(unsafe_code)]

pub mod kernels;
