//! What a kernel can do: all of the crate `inbounds-device`.
//!
//! A kernel's file starts with `use inbounds::kernel::prelude::*;`. It is compiled for the GPU too, where
//! the rest of `inbounds` does not exist. [`Device::launch`](crate::Device::launch) has an example.

#[doc(inline)]
pub use inbounds_device::__ElementInInbounds as Element;
#[doc(inline)]
pub use inbounds_device::__kernel_in_inbounds as kernel;
#[doc(inline)]
pub use inbounds_device::*;

/// The names that most kernels need.
pub mod prelude {
    #[doc(no_inline)]
    pub use super::{Element, kernel};
    #[doc(no_inline)]
    pub use inbounds_device::prelude::*;
}
