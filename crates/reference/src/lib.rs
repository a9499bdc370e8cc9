//! Plain `f64` versions of the operations, for tests and `--check`. They share no code with the kernels.
//!
//! Each gives the exact result as nearly as `f64` can, and for each element the furthest that a
//! correct computation in a given precision can be from it, in any order of summation.
//!
//! It serves the other inbounds crates, and is not kept stable.

pub mod beamform;
mod expected;
pub mod fft;
pub mod lu;
mod matmul;
mod product;
pub mod radar;
mod scale;
pub mod scene;
pub mod train;

pub use expected::{Comparison, Expected, Mismatch, Precision};
pub use matmul::{Activation, Arithmetic, matmul};
pub use product::{Bias, ExpectedBatch, Product};
pub use scale::scale;
