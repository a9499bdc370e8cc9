//! Everything in this folder is compiled twice: for the GPU, and for the simulator.

pub mod elementwise;
pub mod gemm;
pub mod histogram;
pub mod reduction;
pub mod stencil;
