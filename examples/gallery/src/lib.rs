//! Nine well-known kernels in safe Rust, on the runtime alone. Each file in `kernels/` has a kernel and the function that
//! launches it.
#![forbid(unsafe_code)]

pub mod kernels;

pub use kernels::attention::attention;
pub use kernels::hash_table::Table;
pub use kernels::layer_norm::layer_norm;
pub use kernels::n_body::{Acceleration, Body, accelerations};
pub use kernels::scan::scan;
pub use kernels::sort::sort;
pub use kernels::sparse::Sparse;
pub use kernels::stencil::diffusion;
pub use kernels::sum::sum;
