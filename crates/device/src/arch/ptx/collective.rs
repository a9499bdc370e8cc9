//! Barriers and shuffles.
//!
//! These are LLVM intrinsics because LLVM knows not to copy those into the arms of a branch, as it
//! may an `asm!`. The block barrier is `barrier.sync`, not `bar.sync`: the latter promises that a
//! warp arrives together, which safe code could break.

const ALL_LANES: u32 = u32::MAX;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    safe fn barrier(id: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn warp_barrier(lanes: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_from(lanes: u32, value: u32, from: u32, last_lane: u32) -> u32;
    #[cfg(sm_80)]
    #[link_name = "llvm.nvvm.redux.sync.umax"]
    safe fn largest(value: u32, lanes: u32) -> u32;
}

#[inline(always)]
pub(crate) fn sync_block() {
    barrier(0);
}

#[inline(always)]
pub(crate) fn sync_warp() {
    warp_barrier(ALL_LANES);
}

#[inline(always)]
pub(crate) fn shuffle(value: u32, from: usize) -> u32 {
    shuffle_from(ALL_LANES, value, from as u32, 31)
}

#[cfg(sm_80)]
#[inline(always)]
pub(crate) fn warp_max(value: u32) -> u32 {
    largest(value, ALL_LANES)
}
