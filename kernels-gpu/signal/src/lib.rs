//! Signal processing.
#![no_std]
#![forbid(unsafe_code)]

pub mod beamform;
pub mod instances;
