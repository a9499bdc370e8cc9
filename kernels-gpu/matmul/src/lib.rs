//! `activation(A W + bias)`.
#![no_std]
#![deny(unsafe_code)]

mod epilogue;
mod gemm;
pub mod instances;
pub mod repack;
mod smooth;
pub mod softmax;
mod sum_splits;
mod sums;
mod tensor;

pub use epilogue::Pointwise;
pub use gemm::gemm;
pub use repack::repack;
pub use smooth::Smooth;
pub use sum_splits::sum_splits;
pub use tensor::tensor_gemm;

inbounds_device::index::axes! {
    /// The rows of A and of the result.
    pub M,
    /// The inner axis.
    pub K,
    /// The columns of W and of the result.
    pub N,
    /// The parts that the inner axis is split into.
    pub Split,
    /// The matrices that add up to an operand.
    pub Part,
}
