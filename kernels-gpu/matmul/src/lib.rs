//! `activation(alpha A W + beta C + bias)`, with one mainloop for each kind of hardware.
//!
//! | kernel | runs on |
//! |---|---|
//! | [`gemm`](gemm()) | plain multiply-adds |
//! | [`mma_gemm`](mma_gemm()) | the warp-level tensor cores |
//! | [`tensor_gemm`] | Hopper's `wgmma`, fed by TMA |
//! | [`small_gemm`](small::small_gemm) | plain multiply-adds, with many matrices in a block |
#![no_std]
#![deny(unsafe_code)]

mod epilogue;
mod gemm;
pub mod instances;
mod method;
mod mma_gemm;
mod number;
mod options;
pub mod repack;
pub mod small;
mod smooth;
pub mod softmax;
pub mod sum_splits;
mod sums;
mod tensor;

pub use epilogue::Pointwise;
pub use gemm::gemm;
pub use method::Multiplies;
pub use mma_gemm::{mma_gemm, shared_len};
pub use number::{Number, Sum};
pub use options::Options;
pub use repack::repack;
pub use smooth::Smooth;
pub use tensor::tensor_gemm;

inbounds_device::index::axes! {
    /// The rows of A and of the result.
    pub M,
    /// The inner axis.
    pub K,
    /// The columns of W and of the result.
    pub N,
    /// The matrices of the result, as [`Options`] orders them.
    pub Stack,
    /// The matrices of A: for each of its parts, one for every product or one for all.
    pub AStack,
    /// The same for W.
    pub WStack,
    /// The parts that the inner axis is split into.
    pub Split,
    /// The matrices that add up to an operand.
    pub Part,
}
