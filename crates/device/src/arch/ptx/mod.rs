//! The GPU back end. All of the project's inline PTX is in this folder.

pub(crate) mod approx;
mod atomic;
mod collective;
mod copy;
mod fault;
mod hopper;
mod math;
mod memory;
mod mma;

pub(crate) use {
    atomic::*, collective::*, copy::*, fault::*, hopper::*, math::*, memory::*, mma::*,
};

use core::arch::{asm, nvptx};
use core::hint::assert_unchecked;

#[inline(always)]
pub(crate) fn thread_index() -> usize {
    // SAFETY: reads a special register.
    unsafe { nvptx::_thread_idx_x() as u32 as usize }
}

#[inline(always)]
pub(crate) fn block_index() -> usize {
    // SAFETY: reads a special register.
    unsafe { nvptx::_block_idx_x() as u32 as usize }
}

#[inline(always)]
pub(crate) fn block_count() -> usize {
    // SAFETY: reads a special register.
    unsafe { nvptx::_grid_dim_x() as u32 as usize }
}

#[inline(always)]
pub(crate) fn block_size() -> usize {
    // SAFETY: reads a special register.
    unsafe { nvptx::_block_dim_x() as u32 as usize }
}

/// Lets the compiler drop the checks that the block's size settles.
///
/// # Safety
/// The block must have exactly `threads` threads, in one dimension.
#[inline(always)]
pub(crate) unsafe fn assume_block_size(threads: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        assert_unchecked(block_size() == threads);
        assert_unchecked(thread_index() < threads);
    }
}

/// Leaves a comment in the entry, from which `inbounds-ptx-build` takes its launch bounds, the host
/// its signature and `cargo xtask ptx` its shared memory.
#[inline(always)]
pub(crate) fn mark_entry<
    const THREADS: usize,
    const BLOCKS: usize,
    const SHARED: usize,
    const SIGNATURE: u64,
>() {
    // SAFETY: a comment.
    unsafe {
        asm!(
            "// inbounds threads={} blocks={} shared={} signature={};",
            const THREADS,
            const BLOCKS,
            const SHARED,
            const SIGNATURE,
            options(nomem, nostack),
        );
    }
}

/// Waits for the kernel before this one. The host lets a kernel that has this instruction start early.
#[inline(always)]
pub(crate) fn wait_for_previous() {
    // SAFETY: only waits, for work that does not wait for this.
    unsafe { asm!("// on sm_90: griddepcontrol.wait;", options(nostack)) }
}

/// Where `mul_add`, `sqrt` and the roundings to an integer are.
pub(crate) use core::{f32::math as F32Math, f64::math as F64Math};
