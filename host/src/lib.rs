//! GPU computing in safe Rust: tensors with checked layouts, typed launches, and fast operations.
//!
//! ```
//! use inbounds::ndarray::array;
//! use inbounds::ops::{Activation, Matmul};
//!
//! let device = inbounds::Device::open_default()?;
//! let a = device.upload(&array![[1.0f32, 2.0], [3.0, 4.0]])?;
//! let w = device.upload(&array![[1.0, -1.0], [0.0, -1.0]])?;
//! let bias = device.upload(&array![0.5, 4.0])?;
//!
//! let product = Matmul::new(&a, &w).bias(&bias).activation(Activation::Relu).run()?;
//! assert_eq!(product.download()?, array![[1.5, 1.0], [3.5, 0.0]]);
//! # Ok::<(), inbounds::Error>(())
//! ```
//!
//! With the feature `cuda` a [`Device`] can be an NVIDIA GPU. Without it everything runs on the
//! simulator, and needs only stable Rust. To write a kernel, see [`Device::launch`] and [`kernel`](mod@kernel).
//!
//! All but [`ops`] comes from the crate `inbounds-runtime`, which is enough for kernels of your own.

pub mod kernel;
pub mod ops;

pub use inbounds_runtime::{
    Argument, Arguments, Blocks, Bytes, Cause, Complex, Device, DeviceChoice, DeviceInfo, Error,
    ErrorKind, Event, Fault, Graph, Kernel, Layout, Pinned, Rates, RawTensor, Region, Result, Site,
    Tensor, TensorView, TensorViewMut, Tiled, bf16, f16, index, ndarray,
};
#[doc(inline)]
pub use kernel::Element;

/// For this workspace's own tests, benchmark and command line. Not a stable interface.
#[doc(hidden)]
pub mod __internal {
    pub use crate::ops::lu::broadcast::solve_broadcast;
    pub use crate::ops::lu::sizes as check_lu_shape;
    pub use crate::ops::matmul::plan::{Operand, Plan, Problem, TileInfo};
    pub use crate::ops::matmul::shapes::{Bias as MatmulBias, check_shapes as check_matmul_shapes};
    pub use crate::ops::matmul::{run_with_plan, tile_shapes};
    pub use inbounds_runtime::__internal::{older_simulator, simulator_of};
}

mod sealed {
    pub trait Sealed {}
}
