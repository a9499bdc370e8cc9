//! Kernels as a user would write them, right and wrong.

pub mod atomics;
pub mod collectives;
pub mod faulty;
pub mod fragments;
pub mod late_faults;
pub mod maths;
pub mod messages;
pub mod pipelined;
pub mod structs;
pub mod working;
