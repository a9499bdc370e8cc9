//! The machine under a kernel. Both back ends offer the same functions.

#[cfg(target_arch = "nvptx64")]
mod ptx;
#[cfg(not(target_arch = "nvptx64"))]
mod sim;

#[cfg(target_arch = "nvptx64")]
pub(crate) use ptx::*;
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use sim::*;

use bytemuck::Pod;

/// Where an address points.
#[derive(Clone, Copy)]
pub(crate) enum Space {
    /// Global memory that nothing writes during the launch.
    Constant,
    Global,
    Shared,
}

/// What an atomic does.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Load,
    Store,
    Swap,
    CompareExchange,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The lane of its group that a shuffle reads. Where there is none, it reads its own.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Lane(usize),
    Xor(usize),
    Below(usize),
    Above(usize),
}

/// [`load_at`] for the caller's line.
///
/// # Safety
/// As for that.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn load<V: Pod>(space: Space, address: u64) -> V {
    // SAFETY: the caller's promise.
    unsafe { load_at(space, address, Caller::here()) }
}

/// [`store_at`] for the caller's line.
///
/// # Safety
/// As for that.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn store<V: Pod>(space: Space, address: u64, value: V) {
    // SAFETY: the caller's promise.
    unsafe { store_at(space, address, value, Caller::here()) }
}

/// # Safety
/// As for [`load_at`].
#[inline(always)]
pub(crate) unsafe fn load_shared<V: Pod>(address: u32, at: Caller) -> V {
    // SAFETY: the caller's promise.
    unsafe { load_at(Space::Shared, address.into(), at) }
}

/// # Safety
/// As for [`store_at`].
#[inline(always)]
pub(crate) unsafe fn store_shared<V: Pod>(address: u32, value: V, at: Caller) {
    // SAFETY: the caller's promise.
    unsafe { store_at(Space::Shared, address.into(), value, at) }
}
