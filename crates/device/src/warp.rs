//! What the 32 threads of a warp do together. Every lane must reach the same call.

use crate::{Element, arch, hint, thread};

/// The number of threads in a warp.
#[doc(alias = "warpSize")]
pub const SIZE: usize = 32;

/// This warp's index in its block.
#[inline(always)]
#[track_caller]
pub fn index() -> usize {
    thread::index() / SIZE
}

/// This thread's index in its warp.
#[doc(alias = "laneid")]
#[inline(always)]
#[track_caller]
pub fn lane() -> usize {
    thread::index() % SIZE
}

/// Waits for every lane, and makes their writes so far visible to the warp.
#[doc(alias = "__syncwarp")]
#[inline(always)]
#[track_caller]
pub fn sync() {
    arch::sync_warp();
}

/// Returns the `value` that lane `from % 32` passed. It orders no memory.
#[doc(alias("__shfl_sync", "__shfl_xor_sync", "__shfl_down_sync"))]
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Element>(mut value: T, from: usize) -> T {
    let bytes = bytemuck::bytes_of_mut(&mut value);
    let len = size_of::<T>().min(4);
    for start in (0..size_of::<T>()).step_by(4) {
        let mut word = [0; 4];
        word[..len].copy_from_slice(&bytes[start..start + len]);
        word = arch::shuffle(u32::from_ne_bytes(word), from % SIZE).to_ne_bytes();
        bytes[start..start + len].copy_from_slice(&word[..len]);
    }
    value
}

/// Combines the `value` of every lane, in a fixed order.
///
/// With a commutative `combine`, every lane gets the same result.
#[doc(alias = "WarpReduce")]
#[inline(always)]
#[track_caller]
pub fn reduce<T: Element>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    // Or else each partner would hold a register throughout the caller's loop.
    let lane = hint::anchor(lane() as u32) as usize;
    for level in 0..SIZE.ilog2() {
        value = combine(value, shuffle(value, lane ^ (1 << level)));
    }
    value
}

/// The largest `value` of any lane. From sm_80 on it is one instruction, and [`reduce`] is ten.
#[doc(alias = "__reduce_max_sync")]
#[inline(always)]
#[track_caller]
pub fn max(value: u32) -> u32 {
    #[cfg(sm_80)]
    return arch::warp_max(value);
    #[cfg(not(sm_80))]
    reduce(value, u32::max)
}

/// The smallest `value` of any lane, at the cost of [`max`].
#[doc(alias = "__reduce_min_sync")]
#[inline(always)]
#[track_caller]
pub fn min(value: u32) -> u32 {
    !max(!value)
}
