//! The tutorial's GEMM, and the same kernel on raw pointers.
#![allow(unreachable_pub, reason = "the tutorial's items are `pub`")]

pub mod raw;
#[path = "../../../examples/custom-kernel/src/kernels/gemm.rs"]
pub mod safe;
