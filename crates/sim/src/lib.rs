//! A GPU simulator: one coroutine for each thread, warps of 32, blocks across cores.
//!
//! It knows addresses, not views. Each access is checked against its allocation independently of
//! `inbounds-device`, so the simulator also tests that crate's `unsafe` code. With checking on it
//! reports races, reads of unwritten memory, barriers that not all threads reach and deadlocks.
//!
//! Programs reach it through `inbounds::Device`. Its own interface serves the other inbounds crates
//! and is not kept stable, except for the types that `inbounds` re-exports.

mod block;
#[doc(hidden)]
pub mod cluster;
mod fault;
mod hopper;
mod launch;
mod memory;
#[doc(hidden)]
pub mod mma;
mod race;
mod scheduler;
#[doc(hidden)]
pub mod thread;

pub use fault::{Cause, Site};
#[doc(hidden)]
pub use {
    fault::Fault,
    hopper::{Format, Product, TensorMap},
    launch::Launch,
    memory::{Address, Memory},
};

/// The number of threads in a warp.
const WARP: usize = 32;
