//! Named axes, strided layouts and tilings, shared by host and device code.
//!
//! Nothing here touches memory or needs `std`, an allocator or CUDA.
//!
//! ```
//! use inbounds_index::{Bytes, Layout};
//!
//! let image = Layout::pitched::<f32>([4, 5], Bytes(512))?;
//! let corner = image.slice(0, 2..4)?.flip(1)?;
//! assert_eq!(corner.offset_of([0, 0]), Some(2 * 128 + 4));
//! assert_eq!(corner.offset_of([2, 0]), None);
//! assert!(Layout::pitched::<f32>([4, 5], Bytes(510)).is_err());
//! # Ok::<(), inbounds_index::LayoutError>(())
//! ```
//!
//! The feature `ndarray` adds conversions to and from `ndarray` views.
#![no_std]
#![forbid(unsafe_code)]

mod axis;
mod error;
mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;
mod overlap;
mod tile_shape;
mod tiling;
mod transform;

pub use axis::{Axes, Axis, Col, Row};
pub use error::{Dims, LayoutError};
pub use layout::{Bytes, Layout};
pub use tile_shape::{AnyTile, Tile1, Tile2, Tile3, Tile4, Tile5, Tile6, TileShape};
pub use tiling::{Tiling, WHOLE};

mod sealed {
    pub trait Axes {}
    /// Generic, or another crate could implement `TileShape` for its own axes.
    pub trait TileShape<A> {}
}
