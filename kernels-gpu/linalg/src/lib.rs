//! Batched LU factorisation with partial pivoting (`getrf`), and the solves, inverses and determinants from it.
//!
//! | kernel | a matrix goes to | its rows lie in |
//! |---|---|---|
//! | [`tiny`] | a thread | registers |
//! | [`small`] | part of a warp, or a whole one | registers |
//! | [`blocked`] | a block | shared or global memory, with a panel in registers |
//! | [`panel`] | the whole GPU, with a team of blocks for each panel | shared memory, a panel at a time |
//!
//! All but the first pivot implicitly: a row stays in its thread during elimination, and a *tag* tracks the position that
//! LAPACK's swaps would have given it. A matrix is passed with its fastest axis last, and `by_columns` says if that has
//! transposed it.
#![no_std]
#![forbid(unsafe_code)]

pub mod blocked;
pub mod column;
pub mod condition;
pub mod determinant;
pub mod instances;
pub mod mail;
pub mod panel;
pub mod small;
pub mod solve;
pub mod swap;
pub mod tiny;
pub mod triangles;

mod cells;
mod matrix;
mod peel;
mod pivot;
mod scalar;
mod substitute;

pub use scalar::Scalar;

use inbounds_device::prelude::*;

axes! {
    /// One matrix of the batch.
    pub Batch,
    /// A row or a column.
    pub N,
    /// A right-hand side.
    pub Rhs,
    /// A step of the factorisation, or its column.
    pub Step,
}
