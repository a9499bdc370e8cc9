//! Warp-level tensor cores (`mma.sync`), in safe code.
//!
//! A warp loads a [`FragmentA`] and a [`FragmentB`] from a [`SharedMatrix`], and adds their product to an
//! [`Accumulator`]. Each is spread over the warp's registers, so all 32 lanes make each call together, as for a
//! shuffle. The checking simulator reports a lane that does not.
//!
//! ```
//! use inbounds_device::mma::{Accumulator, FragmentA, FragmentB, SharedMatrix};
//! use inbounds_device::prelude::*;
//!
//! axes!(pub M, pub N, pub K);
//!
//! /// `out = a w`, with one warp for each 16 x 16 of it.
//! #[kernel(threads = 32)]
//! pub fn product(
//!     a: View<f16, (M, K)>,
//!     w: View<f16, (K, N)>,
//!     out: TileMut<f32, (M, N), Tile2<16, 16>>,
//!     a_tile: Shared<[Padded<[f16; 16]>; 16]>,
//!     w_tile: Shared<[Padded<[f16; 16]>; 16]>,
//! ) {
//!     let (m, n) = out.origin();
//!     let mut sums = Accumulator::<f32, 1, 2>::zero();
//!     for k in (0..a.shape().1.0).step_by(16).map(K) {
//!         for (i, j) in block::share(256).map(|place| (place / 16, place % 16)) {
//!             a_tile.at(i).at(j).set(a.try_get((m + i, k + j)).unwrap_or(f16::ZERO));
//!             w_tile.at(i).at(j).set(w.try_get((k + i, n + j)).unwrap_or(f16::ZERO));
//!         }
//!         block::sync();
//!         let a = FragmentA::load(SharedMatrix::<_, 16, 16>::new(a_tile), 0, 0);
//!         let w = FragmentB::load(SharedMatrix::<_, 16, 16>::new(w_tile), 0, 0);
//!         sums.add_product(&a, &w);
//!         block::sync();
//!     }
//!     sums.for_each(|sum, [i, j]| {
//!         if out.contains((M(i), N(j))) {
//!             out.set((M(i), N(j)), sum);
//!         }
//!     });
//! }
//! ```
//!
//! | factor | sums | one instruction | from |
//! |---|---|---|---|
//! | `f16` | `f32` | 16 x 8, 16 deep | sm_75 |
//! | `bf16` | `f32` | 16 x 8, 16 deep | sm_80 |
//! | `f32`, rounded to tf32's 11 digits | `f32` | 16 x 8, 8 deep | sm_80 |
//! | `f64` | `f64` | 16 x 8, 8 deep | sm_80 |
//!
//! On an older GPU the launch of a kernel that multiplies is an error. A [`SliceStream`] feeds shared memory at
//! full speed from a matrix in any layout.

mod accumulator;
mod fragment;
mod matrix;
mod rows;
mod stream;

pub use accumulator::Accumulator;
pub use fragment::{FragmentA, FragmentB};
pub use matrix::SharedMatrix;
pub use rows::PerRow;
pub use stream::{SliceCopy, SliceInFlight, SliceStream};

use crate::sealed::Builtin;
use crate::{Complex, Element, Real, bf16, f16};
use bytemuck::Pod;

/// What a fragment can hold: a [`Factor`], or a [`Complex`] whose parts [`FragmentA::map`] takes out.
pub trait Operand: Element + Builtin {
    /// A fragment's extent along the inner axis.
    const DEPTH: usize = 8 * size_of::<Self::Register>() / size_of::<Self>();

    /// A lane's neighbours along the inner axis: two of 16 bits, or else one element.
    #[doc(hidden)]
    type Register: Pod;
}

/// What the tensor cores multiply.
pub trait Factor: Operand {
    /// The type of the sums.
    type Sum: Real;

    #[doc(hidden)]
    const FORMAT: Format;
}

#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Format {
    Bf16,
    F16,
    Tf32,
    F64,
}

macro_rules! operands {
    ($($type:ty: $register:ty $(, $format:ident, $sum:ty)?;)+) => {$(
        impl Operand for $type {
            type Register = $register;
        }

        $(impl Factor for $type {
            type Sum = $sum;
            const FORMAT: Format = Format::$format;
        })?
    )+};
}

operands! {
    bf16: u32, Bf16, f32;
    f16: u32, F16, f32;
    f32: f32, Tf32, f32;
    f64: f64, F64, f64;
    Complex<f32>: Self;
    Complex<f64>: Self;
}

/// Leaves the calling kernel out of the build for any GPU that cannot multiply `T`.
///
/// A product does that anyway. In `if const { !is_built::<T>() } { omit() }` at its top, the compiler skips the rest.
#[inline(always)]
pub fn omit() -> ! {
    crate::arch::omit_kernel()
}

/// Whether the GPU that this code is compiled for multiplies `T`. The simulator does.
pub const fn is_built<T: Factor>() -> bool {
    cfg!(any(sm_80, not(target_arch = "nvptx64"))) || matches!(T::FORMAT, Format::F16)
}
