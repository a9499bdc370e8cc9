//! Signal processing.
#![no_std]
#![forbid(unsafe_code)]

pub mod beamform;
pub mod fft;
pub mod instances;
pub mod peaks;
pub mod radar;
