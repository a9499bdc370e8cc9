//! Barriers, shuffles and votes. `N` is the size of an aligned group of lanes.
//!
//! These are LLVM intrinsics because LLVM knows not to copy those into the arms of a branch, as it
//! may an `asm!`. The block barrier is `barrier.sync`, not `bar.sync`: the latter promises that a
//! warp arrives together, which safe code could break.

use crate::arch::{Caller, Source, thread_index};

unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    safe fn barrier(id: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn warp_barrier(lanes: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_from(lanes: u32, value: u32, from: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_xor(lanes: u32, value: u32, bits: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    safe fn shuffle_up(lanes: u32, value: u32, distance: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(lanes: u32, value: u32, distance: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    safe fn lanes_with(lanes: u32, value: u32) -> u32;
    #[cfg(sm_80)]
    #[link_name = "llvm.nvvm.redux.sync.umax"]
    safe fn largest(value: u32, lanes: u32) -> u32;
}

// The only ABI in which a `bool` is LLVM's `i1`.
unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote_ballot(lanes: u32, vote: bool) -> u32;
}

/// The mask of this thread's group.
#[inline(always)]
fn lanes<const N: usize>() -> u32 {
    u32::MAX >> (32 - N) << (thread_index() % 32 / N * N)
}

#[inline(always)]
pub(crate) fn sync_block() {
    barrier(0);
}

#[inline(always)]
pub(crate) fn sync_lanes<const N: usize>(_: Caller) {
    warp_barrier(lanes::<N>());
}

/// The number in `source` is below `N`.
#[inline(always)]
pub(crate) fn shuffle<const N: usize>(value: u32, source: Source, _: Caller) -> u32 {
    let (lanes, group) = (lanes::<N>(), (32 - N as u32) << 8);
    match source {
        Source::Lane(lane) => shuffle_from(lanes, value, lane as u32, group | 31),
        Source::Xor(bits) => shuffle_xor(lanes, value, bits as u32, group | 31),
        Source::Below(distance) => shuffle_up(lanes, value, distance as u32, group),
        Source::Above(distance) => shuffle_down(lanes, value, distance as u32, group | 31),
    }
}

/// A bit for each of the warp's lanes that is in the group and has voted true.
#[inline(always)]
pub(crate) fn ballot<const N: usize>(vote: bool, _: Caller) -> u32 {
    vote_ballot(lanes::<N>(), vote) & lanes::<N>()
}

/// The same for those that have this `value`.
#[inline(always)]
pub(crate) fn match_any<const N: usize>(value: u32, _: Caller) -> u32 {
    lanes_with(lanes::<N>(), value) & lanes::<N>()
}

#[cfg(sm_80)]
#[inline(always)]
pub(crate) fn warp_max(value: u32) -> u32 {
    largest(value, u32::MAX)
}
