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
//! | [`AtomicView`] | a whole array that all blocks use [atomically](atomic) | `tensor.view_mut()` |
//! | [`ScatterView`] | a whole array that all blocks read and write | `tensor.view_mut()` |
//! | an `Option` of those five | the view or tile, if there is one | `Some(..)` or `None` |
//! | [`Grid`] | its place in a launch that needs no tile | `Blocks` |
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
    feature(
        abi_unadjusted,
        const_eval_select,
        core_intrinsics,
        asm_experimental_arch,
        core_float_math,
        link_llvm_intrinsics,
        stdarch_nvptx
    ),
    allow(internal_features)
)]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("inbounds needs a 64-bit target: host and device share `usize` values");

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

#[doc(hidden)]
pub mod abi;
mod arch;
pub mod atomic;
pub mod block;
mod by_value;
mod check;
mod complex;
mod element;
pub mod fast;
mod float;
mod global;
mod grid;
pub mod hint;
pub mod hopper;
mod instances;
pub mod loops;
mod maths;
pub mod mma;
pub mod pipeline;
mod real;
mod scan;
mod shared;
mod shared_slice;
pub mod thread;
mod unroll;
mod value;
pub mod warp;

pub use atomic::AtomicElement;
pub use by_value::ByValue;
pub use complex::ComplexMath;
pub use element::Element;
pub use float::Float;
pub use global::cells::Cell;
pub use global::kinds::{
    Access, Aligned, Alignment, Atomic, Changeable, ReadOnly, ReadWrite, Readable, Scattered,
    Strided, Writable,
};
pub use global::tile::{TileBase, TileMut, TileView};
pub use global::view::{AtomicView, ScatterView, View, ViewBase, ViewMut};
pub use grid::Grid;
pub use half::{bf16, f16};
pub use inbounds_index as index;
pub use inbounds_macros::{Element, kernel};
#[doc(hidden)]
pub use inbounds_macros::{
    ElementInInbounds as __ElementInInbounds, ElementInRuntime as __ElementInRuntime,
    apply_table as __apply_table, define_tables as __define_tables,
    kernel_in_inbounds as __kernel_in_inbounds, kernel_in_runtime as __kernel_in_runtime,
};
#[cfg(target_arch = "nvptx64")]
pub use inbounds_macros::{eprint, eprintln, print, println};
pub use num_complex::Complex;
pub use real::Real;
pub use scan::Scan;
pub use shared::{Padded, Shared, SharedArray, SharedData};
pub use shared_slice::SharedSlice;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(no_inline)]
pub use std::{eprint, eprintln, print, println};
#[doc(hidden)]
pub use unroll::unroll as __unroll;
pub use value::Value;

/// The names that most kernels need.
pub mod prelude {
    pub use crate::atomic::{AcqRel, Acquire, Relaxed, Release};
    pub use crate::index::{Col, Row, Tile1, Tile2, Tile3, WHOLE, axes};
    pub use crate::{
        Aligned, Alignment, AtomicView, ByValue, Complex, ComplexMath, Element, Float, Grid,
        Padded, Real, ScatterView, Shared, SharedSlice, Strided, TileMut, TileView, View, ViewMut,
        bf16, block, eprint, eprintln, f16, fast, hint, kernel, pipeline, print, println, thread,
        unroll, warp,
    };
}

/// On the GPU this crate stands in for `inbounds` and `inbounds_runtime`, so that their `kernel` means what it does on the host.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub mod kernel {
    pub use crate::*;
}

mod sealed {
    pub trait Sealed {}

    /// A type of this crate's choosing. `Sealed` is not enough for a trait that a derived element could implement.
    pub trait Builtin {}
}
