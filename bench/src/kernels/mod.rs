//! The tutorial's GEMM, the same kernel on raw pointers, and a stencil.
#![allow(unreachable_pub, reason = "the tutorial's items are `pub`")]

pub mod raw;
#[path = "../../../examples/custom-kernel/src/kernels/gemm.rs"]
pub mod safe;
pub mod stencil;
