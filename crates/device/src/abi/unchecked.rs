//! Accesses with no check, with which the benchmark measures what the checks cost.

use crate::Shared;
use crate::arch::{self, Space};
use bytemuck::Pod;

/// Where `array` starts in shared memory.
#[inline(always)]
pub fn shared_pointer<X>(array: Shared<X>) -> *mut f32 {
    core::ptr::without_provenance_mut(array.address() as usize)
}

/// # Safety
/// `from` must be aligned global memory that nothing writes during the launch.
#[inline(always)]
pub unsafe fn load_global(from: *const f32) -> f32 {
    // SAFETY: the caller's promise.
    unsafe { arch::load(Space::Constant, from.addr() as u64) }
}

/// # Safety
/// `to` must be aligned global memory that this block may write.
#[inline(always)]
pub unsafe fn store_global(to: *mut f32, value: f32) {
    // SAFETY: the caller's promise.
    unsafe { arch::store(Space::Global, to.addr() as u64, value) }
}

/// # Safety
/// `from` must be shared memory that is aligned to the size of `V`, which is 4, 8 or 16 bytes.
#[inline(always)]
pub unsafe fn load_shared<V: Pod>(from: *const f32) -> V {
    // SAFETY: the caller's promise.
    unsafe { arch::load(Space::Shared, from.addr() as u64) }
}

/// # Safety
/// `to` must be aligned shared memory.
#[inline(always)]
pub unsafe fn store_shared(to: *mut f32, value: f32) {
    // SAFETY: the caller's promise.
    unsafe { arch::store(Space::Shared, to.addr() as u64, value) }
}
