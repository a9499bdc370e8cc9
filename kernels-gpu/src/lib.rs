//! The kernels behind the operations of `inbounds`.
//!
//! Each family is a crate in a folder here, so that it builds alone, and lists its tuned instances in its module
//! `instances`. Call them through `inbounds::ops`. Their signatures follow the tuning and are not kept stable.
#![no_std]

pub use inbounds_kernels_copy as copy;
pub use inbounds_kernels_linalg as linalg;
pub use inbounds_kernels_matmul as matmul;
pub use inbounds_kernels_signal as signal;
pub use inbounds_kernels_train as train;
