//! What the threads of a block do together.

use crate::{Element, Shared, arch, thread, warp};

/// This block's index in the launch, which is the number of its tile.
#[doc(alias = "blockIdx")]
#[inline(always)]
#[track_caller]
pub fn index() -> usize {
    arch::block_index()
}

/// The number of threads in a block: the kernel's `threads`.
#[doc(alias = "blockDim")]
#[inline(always)]
#[track_caller]
pub fn size() -> usize {
    arch::block_size()
}

/// Waits for every thread of the block, and makes their writes so far visible to all of it.
///
/// Every thread must reach the same call. If not, the GPU may hang or give wrong numbers, and the
/// checking simulator names both threads.
#[doc(alias("__syncthreads", "barrier"))]
#[inline(always)]
#[track_caller]
pub fn sync() {
    arch::sync_block();
}

/// This thread's share of `0..len`. Each number goes to one thread, and neighbours to neighbouring threads.
#[inline(always)]
#[track_caller]
pub fn share(len: usize) -> impl Iterator<Item = usize> {
    (thread::index()..len).step_by(size())
}

/// Combines the `value` of every thread, in a fixed order, and gives each the result.
///
/// Every thread must reach the same call, as for [`sync`]. `of_warps` needs an element for each warp, or
/// the call faults. The next call can use it again.
#[doc(alias = "BlockReduce")]
#[inline(always)]
#[track_caller]
pub fn reduce<T: Element, const WARPS: usize>(
    value: T,
    combine: impl Fn(T, T) -> T,
    of_warps: Shared<[T; WARPS]>,
) -> T {
    let value = warp::reduce(value, &combine);
    // Other warps may still be reading the last call's values.
    sync();
    if warp::lane() == 0 {
        of_warps.at(warp::index()).set(value);
    }
    sync();
    let mut all = of_warps.at(0).get();
    for warp in 1..size() / warp::SIZE {
        all = combine(all, of_warps.at(warp).get());
    }
    all
}
