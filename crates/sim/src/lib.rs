//! A GPU simulator: one coroutine for each thread, warps of 32, blocks across cores.
//!
//! It knows addresses, not views. Each access is checked against its allocation independently of
//! `inbounds-device`, so the simulator also tests that crate's `unsafe` code. With checking on it
//! reports races, reads of unwritten memory, and barriers that not all threads reach. It always reports
//! deadlocks and waits that cannot end.
//!
//! Programs reach it through `inbounds::Device`. Its own interface serves the other inbounds crates
//! and is not kept stable, except for the types that `inbounds` re-exports.

#![allow(clippy::result_large_err, reason = "an error ends the launch")]

mod atomic;
mod block;
#[doc(hidden)]
pub mod cluster;
mod fault;
mod hopper;
mod lanes;
mod launch;
mod memory;
#[doc(hidden)]
pub mod mma;
mod order;
mod path;
mod race;
mod resident;
mod scheduler;
#[doc(hidden)]
pub mod thread;
mod watch;

pub use fault::{Cause, Site};
#[doc(hidden)]
pub use {
    atomic::Atomic,
    fault::{Fault, Subject},
    hopper::{Format, Product, TensorMap},
    lanes::Collective,
    launch::{Global, Launch},
    memory::{Address, Memory},
    path::Arm,
};

/// The number of threads in a warp.
const WARP: usize = 32;
