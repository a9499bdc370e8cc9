//! Kernels as a user would write them, right and wrong.

pub mod faulty;
pub mod fragments;
pub mod maths;
pub mod pipelined;
pub mod working;
