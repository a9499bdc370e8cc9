//! What the threads of a block do together.

use crate::{Scan, Shared, Value, arch, thread, warp};

/// This block's index in the launch, which is the number of any tile that it has.
#[doc(alias = "blockIdx")]
#[inline(always)]
#[track_caller]
pub fn index() -> usize {
    arch::block_index()
}

/// The number of blocks in the launch.
#[doc(alias = "gridDim")]
#[inline(always)]
#[track_caller]
pub fn count() -> usize {
    arch::block_count()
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

/// Combines the `value` of every thread, in a fixed order, and gives each the result. It takes a [`warp::reduce`] and two
/// barriers.
///
/// Every thread must reach the same call, as for [`sync`]. `of_warps` needs a place for each warp, or
/// the call faults. The next call can use it again.
#[doc(alias = "BlockReduce")]
#[inline(always)]
#[track_caller]
pub fn reduce<T: Value, const WARPS: usize>(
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

/// Combines the `value` of the threads up to each one. It takes a [`warp::scan`] and two barriers.
///
/// `combine` must be associative, and its first argument comes from the earlier threads. The rest is as for [`reduce`].
#[doc(alias = "BlockScan")]
#[inline(always)]
#[track_caller]
pub fn scan<T: Value, const WARPS: usize>(
    value: T,
    combine: impl Fn(T, T) -> T,
    of_warps: Shared<[T; WARPS]>,
) -> Scan<T> {
    let in_warp = warp::scan(value, &combine);
    sync();
    if warp::lane() == warp::SIZE - 1 {
        of_warps.at(warp::index()).set(in_warp.inclusive);
    }
    sync();
    let mut total = of_warps.at(0).get();
    let mut earlier = total;
    for warp in 1..size() / warp::SIZE {
        earlier = if warp == warp::index() { total } else { earlier };
        total = combine(total, of_warps.at(warp).get());
    }
    if warp::index() == 0 {
        return Scan { total, ..in_warp };
    }
    let exclusive = in_warp.exclusive.map_or(earlier, |before| combine(earlier, before));
    Scan { exclusive: Some(exclusive), inclusive: combine(earlier, in_warp.inclusive), total }
}

/// Gives every thread what `make` returns in the first, which alone calls it. It takes two barriers.
///
/// Every thread must reach the same call, as for [`sync`]. The next call can use `place` again.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: Value>(make: impl FnOnce() -> T, place: Shared<T>) -> T {
    sync();
    if thread::index() == 0 {
        place.set(make());
    }
    sync();
    place.get()
}
