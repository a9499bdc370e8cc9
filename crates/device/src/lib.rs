//! What a kernel can do. The same source runs on the GPU and in the simulator.
//!
//! A crate that depends on `inbounds` or `inbounds-runtime` has all of this in that one's module `kernel`.
//!
//! ```
//! use inbounds_device::prelude::*;
//!
//! #[kernel(threads = 256)]
//! pub fn axpy(a: f32, x: View<f32, (Row, Col)>, y: TileMut<f32, (Row, Col)>) {
//!     for cell in y.cells() {
//!         cell.set(a * x.get(cell.index()) + cell.get());
//!     }
//! }
//! ```
//!
//! | parameter | what the kernel gets | what the host passes |
//! |---|---|---|
//! | an [`Element`], `usize` or `bool` | the value | the value |
//! | [`ByValue`] | a struct or array of plain data | `ByValue(value)` |
//! | [`View`] | a whole array to read | `tensor.view()` |
//! | [`TileView`] | this block's tile of an array, to read | `tensor.view()` |
//! | [`TileMut`] | this block's tile of an array, to read and write | `tensor.view_mut()` |
//! | an `Option` of those three | the view or tile, if there is one | `Some(..)` or `None` |
//! | [`AtomicView`] | a whole array that all blocks add to or store to | `tensor.view_mut()` |
//! | [`Shared`] | a shared array of fixed size | nothing |
//! | [`SharedSlice`] | a shared array sized by the launch | its length |
//! | the types of [`hopper`] | operands and shared memory for the tensor cores | see there |
//!
//! [`mma`] has the warp-level tensor cores, which need no parameter of their own.
//!
//! Every access is checked. A failed check or a panic stops the thread, and the host gets an error
//! with the file and line. Memory is read and written by value, so a race can give a wrong number
//! but never a wrong address.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, core_float_math, link_llvm_intrinsics, stdarch_nvptx),
    allow(internal_features)
)]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("inbounds needs a 64-bit target: host and device share `usize` values");

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

#[doc(hidden)]
pub mod abi;
mod arch;
pub mod block;
mod by_value;
mod check;
mod complex;
mod element;
pub mod fast;
mod float;
mod global;
pub mod hint;
pub mod hopper;
mod instances;
pub mod loops;
mod maths;
pub mod mma;
pub mod pipeline;
mod real;
mod shared;
mod shared_slice;
pub mod thread;
mod unroll;
pub mod warp;

pub use by_value::ByValue;
pub use complex::ComplexMath;
pub use element::{AtomicElement, Element};
pub use float::Float;
pub use global::kinds::{
    Access, Aligned, Alignment, Atomic, ReadOnly, ReadWrite, Readable, Strided,
};
pub use global::tile::{Cell, TileBase, TileMut, TileView};
pub use global::view::{AtomicView, View, ViewBase, ViewMut};
pub use half::{bf16, f16};
pub use inbounds_index as index;
pub use inbounds_macros::kernel;
#[doc(hidden)]
pub use inbounds_macros::{
    apply_table as __apply_table, define_tables as __define_tables,
    kernel_in_inbounds as __kernel_in_inbounds, kernel_in_runtime as __kernel_in_runtime,
};
pub use num_complex::Complex;
pub use real::Real;
pub use shared::{Padded, Shared, SharedArray, SharedData};
pub use shared_slice::SharedSlice;
#[doc(hidden)]
pub use unroll::unroll as __unroll;

/// The names that most kernels need.
pub mod prelude {
    pub use crate::index::{Col, Row, Tile1, Tile2, Tile3, WHOLE, axes};
    pub use crate::{
        Aligned, Alignment, AtomicView, ByValue, Complex, Element, Float, Padded, Real, Shared,
        SharedSlice, Strided, TileMut, TileView, View, ViewMut, bf16, block, f16, hint, kernel,
        pipeline, thread, unroll, warp,
    };
    pub use crate::{ComplexMath, fast};
}

/// On the GPU this crate stands in for `inbounds` and `inbounds_runtime`, so that their `kernel` means what it does on the host.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub mod kernel {
    pub use crate::*;
}

mod sealed {
    pub trait Sealed {}
}
