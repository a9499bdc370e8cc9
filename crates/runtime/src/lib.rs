//! What it takes to run your own kernels: devices and their queues, tensors, typed launches, graphs, and [`copy`].
//!
//! ```
//! use inbounds_runtime::kernel::prelude::*;
//! use inbounds_runtime::{Device, ndarray::array};
//!
//! #[kernel(threads = 256)]
//! fn square(x: TileMut<f32, Row>) {
//!     x.cells().for_each(|cell| cell.set(cell.get() * cell.get()));
//! }
//!
//! let device = Device::checking_simulator();
//! let mut x = device.upload(&array![1.0, 2.0, 3.0])?;
//! device.launch(square, (x.view_mut(),))?;
//! assert_eq!(x.download()?, array![1.0, 4.0, 9.0]);
//! # Ok::<(), inbounds_runtime::Error>(())
//! ```
//!
//! The crate `inbounds` has all of this under the same names, and adds the operations. With the feature `cuda` a
//! [`Device`] can be an NVIDIA GPU. Without it everything runs on the simulator, and needs only stable Rust.

mod backend;
mod copy;
mod device;
mod error;
mod graph;
pub mod kernel;
mod launch;
mod tensor;

pub use copy::copy;
pub use device::{Device, DeviceChoice, DeviceInfo, Event, Rates, Region};
pub use error::{Error, ErrorKind, Result};
pub use graph::Graph;
#[doc(inline)]
pub use inbounds_device::abi::Fault;
pub use inbounds_device::{bf16, f16};
pub use inbounds_index::{self as index, Bytes, Layout};
pub use inbounds_sim::{Cause, Site};
#[doc(inline)]
pub use kernel::Element;
pub use launch::{Argument, Arguments, Blocks, Kernel, Tiled};
pub use ndarray;
pub use num_complex::Complex;
pub use tensor::{Pinned, RawTensor, Tensor, TensorView, TensorViewMut};

/// For this workspace's own tests, file readers and Python package. Not a stable interface.
#[doc(hidden)]
pub mod __internal {
    pub use crate::backend::host_memory::free_host_memory_below;
    pub use crate::device::{older_simulator, simulator_of};
    pub use crate::launch::untyped::{Given, Simulate, launch_untyped};
    pub use crate::tensor::storage::Storage;
}
