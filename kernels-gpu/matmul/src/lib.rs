//! `activation(alpha A W + beta C + bias)`, with one mainloop for each kind of hardware.
//!
//! | kernel | runs on |
//! |---|---|
//! | [`gemm`](gemm()) | CUDA cores (FMA) |
//! | [`mma_gemm`](mma_gemm()) | the warp-level tensor cores (`mma.sync`) |
//! | [`tensor_gemm`] | Hopper's `wgmma`, fed by TMA |
//! | [`small_gemm`](small::small_gemm) | CUDA cores, with many matrices in a block |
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
    /// The inner axis, which the product sums over.
    pub K,
    /// The columns of W and of the result.
    pub N,
    /// The matrices of the result, as [`Options`] orders them.
    pub Stack,
    /// The matrices of A. For each [`Part`] there is one matrix per product of the batch, or one that all share.
    pub AStack,
    /// The same for W.
    pub WStack,
    /// The ranges of K in a split-K product.
    pub Split,
    /// The high, middle and low `bf16` matrices that add up to an `f32` operand, at precision `split`.
    pub Part,
}
