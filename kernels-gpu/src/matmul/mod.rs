//! `activation(A W + bias)`.

mod epilogue;
mod gemm;
mod smooth;
mod sum_splits;

pub use epilogue::Pointwise;
pub use gemm::gemm;
pub use smooth::Smooth;
pub use sum_splits::sum_splits;

inbounds_device::index::axes! {
    /// The rows of A and of the result.
    pub M,
    /// The inner axis.
    pub K,
    /// The columns of W and of the result.
    pub N,
    /// The parts that the inner axis is split into.
    pub Split,
}
