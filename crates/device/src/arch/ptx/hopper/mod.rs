//! Hopper's instructions: clusters of two, memory barriers, bulk copies (TMA) and `wgmma`.
//!
//! Addresses are in shared memory. A `barrier` must be one that [`mbarrier_init`] has set up.

mod barrier;
mod bulk;
mod product;

pub(crate) use {barrier::*, bulk::*, product::*};
