//! The running thread.

use crate::arch;

/// This thread's index in its block, below [`block::size`](crate::block::size).
///
/// Blocks have one dimension, so the index is unique in the block.
#[doc(alias = "threadIdx")]
#[inline(always)]
#[track_caller]
pub fn index() -> usize {
    arch::thread_index()
}
