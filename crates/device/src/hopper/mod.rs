//! Hopper's tensor cores, fed by bulk copies (TMA), for a kernel marked `hopper`.
//!
//! Unlike the rest of the crate, this module may change in a later release, as more element types come.
//!
//! Such a kernel runs on GPUs of compute capability 9.0 and in the simulator. Its blocks come in pairs,
//! about one block for each multiprocessor, and each works through a [`TileQueue`]. In a [`Pipeline`], one
//! thread loads slices of A and W into a ring of stages, while warpgroups of 128 threads multiply them.
//!
//! A *slice* is 128 bytes of the inner axis, and a *stage* holds one of A and one of W. The product of two
//! slices takes four *steps*. Each call that starts steps makes a *group*, which [`Consumer::finish`] counts.
//!
//! ```
//! use inbounds_device::hopper::{BulkView, Factor, Pipeline, Sums, TileQueue};
//! use inbounds_device::prelude::*;
//!
//! axes!(pub Batch, pub M, pub N, pub K);
//!
//! /// `out[b] = a[b] w[b]^T`. The host launches it with `(a.view(), w.view(), out.view_mut())`.
//! #[kernel(hopper, threads = 128 + 2 * 128)]
//! pub fn product(
//!     a: BulkView<bf16, (Batch, M, K)>,
//!     w: BulkView<bf16, (Batch, N, K)>,
//!     out: TileQueue<f32, (Batch, M, N), 128, 128>,
//!     pipeline: Pipeline<bf16, 128, 128, 4>,
//! ) {
//!     let slices = || (0..a.shape().2.0).step_by(bf16::DEPTH).map(K);
//!     // SAFETY: all threads come here, both producers load every slice of equally many tiles, and
//!     // each warpgroup takes and releases them in turn.
//!     unsafe { pipeline.start() }.run(
//!         |ring| {
//!             for (batch, m, n) in out.tiles().map(|tile| tile.origin()) {
//!                 slices().for_each(|k| ring.load(a, (batch, m, k), w, (batch, n, k)));
//!             }
//!         },
//!         |ring| {
//!             for tile in out.tiles() {
//!                 let mut sums = Sums::zero();
//!                 for _ in slices() {
//!                     let stage = ring.take(a, w);
//!                     ring.add_product(&mut sums, stage.a, stage.w, 0..4);
//!                     ring.finish::<0>();
//!                     ring.release();
//!                 }
//!                 ring.store(tile.fill(sums.values()));
//!             }
//!         },
//!     );
//! }
//! ```
//!
//! Shapes, addresses and layouts are checked or fixed by types, as everywhere. What the types cannot see is
//! whether threads keep in step, so [`Pipeline::start`] is `unsafe`. The checking simulator reports a stage
//! that is read before its barrier or refilled while in use, sums that are read too early, and a deadlock.

mod bulk;
mod consumer;
mod pipeline;
mod producer;
mod queue;
mod store;
mod sums;

pub use bulk::BulkView;
pub use consumer::{Consumer, Slice, Stage};
pub use pipeline::{Pipeline, Started};
pub use producer::Producer;
pub use queue::{QueuedTile, TileQueue};
pub use store::Outgoing;
pub use sums::Sums;

use crate::{Float, bf16, f16};

/// The width of a row in shared memory. The 128-byte swizzle permutes its 16-byte pieces.
const ROW_BYTES: usize = 128;
/// One box of a load: 64 rows of A or columns of W, one slice deep.
const PANEL_BYTES: usize = crate::abi::LOAD_ROWS * ROW_BYTES;
/// The threads that share one product.
const WARPGROUP: usize = 128;

/// What the tensor cores multiply: `bf16`, `f16`, or `f32`, which a load rounds to tf32's 11 digits.
pub trait Factor: Float<Wide = f32> {
    /// The elements along the inner axis in one slice, which has four steps.
    const DEPTH: usize = ROW_BYTES / size_of::<Self>();

    #[doc(hidden)]
    const FORMAT: Format;
}

#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Format {
    Bf16,
    F16,
    Tf32,
}

impl Factor for bf16 {
    const FORMAT: Format = Format::Bf16;
}

impl Factor for f16 {
    const FORMAT: Format = Format::F16;
}

impl Factor for f32 {
    const FORMAT: Format = Format::Tf32;
}
