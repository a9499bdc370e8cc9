//! Copies from global to shared memory: `cp.async` from sm_80 on, a load and a store before.

use crate::{Alignment, Element};

/// The GPU has no use for the line that started a copy.
#[derive(Clone, Copy)]
pub(crate) struct Caller;

impl Caller {
    #[inline(always)]
    pub(crate) fn here() -> Self {
        Self
    }
}

/// Starts to fill one element, or 16 bytes if `L` is aligned, with `count` elements and then zeros.
///
/// # Safety
/// Those bytes at `to` must be shared memory, and `count` elements at `from` global memory that
/// nothing writes. Both addresses must be aligned to the size of the copy.
#[inline(always)]
pub(crate) unsafe fn start_copy<T: Element, L: Alignment>(to: u32, from: u64, count: u32, _: Caller) {
    #[cfg(target_feature = "sm_80")]
    // SAFETY: the caller's promise. The instruction reads no more than its last operand allows.
    unsafe {
        use core::arch::asm;
        if L::ALIGNED {
            asm!(
                "cp.async.cg.shared.global [{}], [{}], 16, {};",
                in(reg32) to, in(reg64) from, in(reg32) count * size_of::<T>() as u32,
                options(nostack),
            );
        } else {
            asm!(
                "{{ .reg .pred skip; setp.eq.u32 skip, {count}, 0;",
                "cp.async.ca.shared.global [{to}], [{from}], {size}, skip; }}",
                to = in(reg32) to, from = in(reg64) from, count = in(reg32) count,
                size = const size_of::<T>(),
                options(nostack),
            );
        }
    }
    #[cfg(not(target_feature = "sm_80"))]
    // SAFETY: the caller's promise. Only the first `count` elements are read.
    unsafe {
        use super::{load, store};
        use crate::arch::Space::{Constant, Shared};
        let (to, size) = (u64::from(to), size_of::<T>() as u64);
        let width = if L::ALIGNED { 16 / size } else { 1 };
        if L::ALIGNED && u64::from(count) == width {
            return store(Shared, to, load::<[u32; 4]>(Constant, from));
        }
        for i in 0..width {
            let value = if i < count.into() { load(Constant, from + i * size) } else { T::zeroed() };
            store(Shared, to + i * size, value);
        }
    }
}

#[inline(always)]
pub(crate) fn commit_copies() {
    #[cfg(target_feature = "sm_80")]
    // SAFETY: touches no memory.
    unsafe {
        core::arch::asm!("cp.async.commit_group;", options(nostack));
    }
}

#[inline(always)]
pub(crate) fn wait_copies<const PENDING: usize>() {
    #[cfg(target_feature = "sm_80")]
    // SAFETY: only waits, for copies that always finish.
    unsafe {
        core::arch::asm!("cp.async.wait_group {};", const PENDING, options(nostack));
    }
}
