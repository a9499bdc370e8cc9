//! What the threads of a block do together.

use crate::arch;

/// This block's index in the launch, which is the number of its tile.
#[inline(always)]
#[track_caller]
pub fn index() -> usize {
    arch::block_index()
}

/// The number of threads in a block: the kernel's `threads`.
#[inline(always)]
#[track_caller]
pub fn size() -> usize {
    arch::block_size()
}

/// Waits for every thread of the block, and makes their writes so far visible to all of it.
///
/// Every thread must reach the same call. If not, the GPU may hang or give wrong numbers, and the
/// checking simulator names both threads.
#[inline(always)]
#[track_caller]
pub fn sync() {
    arch::sync_block();
}
