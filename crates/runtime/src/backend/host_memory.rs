//! How much of the host's memory is free.
//!
//! An allocation can succeed and still get the process killed when it is filled, so large ones ask first.

use sysinfo::System;

/// Asking takes a fraction of a millisecond, which is not worth it for less than this.
const ASKED_FROM_BYTES: usize = 16 << 20;

/// The bytes that are free, swap and any container's limit counted, if they are fewer than `needed`.
pub fn free_host_memory_below(needed: usize) -> Option<usize> {
    if needed < ASKED_FROM_BYTES {
        return None;
    }
    let mut system = System::new().ok()?;
    system.refresh_memory();
    if system.total_memory() == 0 {
        return None;
    }
    // A container's file cache counts as used, though it would give way.
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let free = system.available_memory().min(in_container.unwrap_or(u64::MAX)) + system.free_swap();
    usize::try_from(free).ok().filter(|&free| free < needed)
}
