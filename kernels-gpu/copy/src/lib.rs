//! Copies, transposes and permutes between any two layouts.
//!
//! The kernels move bits. For the general ones the host chooses the tile, and how the threads share it.
//!
//! | kernel | for |
//! |---|---|
//! | [`copy_flat`] | one contiguous, aligned range |
//! | [`copy_direct`] | layouts with the same fastest axis, or with nothing to gain from shared memory |
//! | [`copy_rows`] | long contiguous rows of 1-byte and 2-byte elements that are not aligned to 4 bytes |
//! | [`copy_staged`] | transposes: layouts whose fastest axes differ, long or short |
//! | [`transpose_ragged`] | the same along two long axes, for 4-byte elements and a small or unaligned destination |
//! | [`transpose_narrow`] | the same for 1-byte and 2-byte elements |
//! | [`transpose_quads`] | the same for a small, aligned array of 4-byte elements |
//! | [`transpose_small`] | a contiguous batch of small matrices |
//! | [`split_planes`] | contiguous pixels of 1-byte and 2-byte elements, into a few planes |
#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod dense;
pub mod direct;
pub mod flat;
pub mod instances;
pub mod narrow;
#[cfg(not(target_arch = "nvptx64"))]
pub mod plan;
pub mod quads;
pub mod ragged;
pub mod rows;
#[cfg(feature = "scale")]
pub mod scale;
pub mod staged;
pub mod walk;

pub use dense::{split_planes, transpose_small};
pub use direct::copy_direct;
pub use flat::copy_flat;
pub use narrow::transpose_narrow;
pub use quads::transpose_quads;
pub use ragged::transpose_ragged;
pub use rows::copy_rows;
pub use staged::copy_staged;

use inbounds_device::prelude::*;

/// The rank of every view. The host adds axes of extent 1.
pub const RANK: usize = 6;

axes! {
    /// The axis along which tiles change most slowly.
    pub D0,
    /// The second axis.
    pub D1,
    /// The third axis.
    pub D2,
    /// The fourth axis.
    pub D3,
    /// The fifth axis.
    pub D4,
    /// The axis along which neighbouring blocks get neighbouring tiles.
    pub D5,
}

/// The axes of a view.
pub type Dims = (D0, D1, D2, D3, D4, D5);

/// Sixteen bytes. No kernel computes with one.
pub type Wide = Complex<f64>;
