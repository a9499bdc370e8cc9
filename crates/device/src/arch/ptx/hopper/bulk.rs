//! Tensor maps, and the bulk copies that use them.

use crate::arch::Caller;
use core::arch::asm;

/// The generic address of a tensor map among the kernel's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Map(u64);

/// The map that starts at word `start`. `inbounds-ptx-build` puts in the name of the entry's parameter,
/// and aligns it to 64 bytes, which rustc cannot.
#[inline(always)]
pub(crate) fn map_at(_: &[u64], start: usize) -> Map {
    let arguments: u64;
    // SAFETY: takes the address of a symbol.
    unsafe {
        asm!(
            "mov.b64 {0}, INBOUNDS_ARGUMENTS; cvta.param.u64 {0}, {0};",
            out(reg64) arguments,
            options(pure, nomem, nostack),
        );
    }
    Map(arguments + 8 * start as u64)
}

/// # Safety
/// The host must have encoded `map`.
#[inline(always)]
pub(crate) unsafe fn prefetch_map(map: Map) {
    // SAFETY: the caller's promise.
    unsafe { asm!("prefetch.tensormap [{}];", in(reg64) map.0, options(nostack)) }
}

macro_rules! tma_load {
    ($suffix:literal, $mask:literal, $map:ident, $corner:ident, $to:ident, $barrier:ident) => {
        asm!(
            concat!(
                "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes", $suffix,
                " [{}], [{}, {{{}, {}, {}}}], [{}]", $mask, ";",
            ),
            in(reg32) $to, in(reg64) $map.0,
            in(reg32) $corner[0], in(reg32) $corner[1], in(reg32) $corner[2],
            in(reg32) $barrier,
            options(nostack),
        )
    };
}

/// Starts to copy the box at `corner` to `to`, with zeros for what lies outside the map.
///
/// # Safety
/// The host must have encoded `map`, and the box must start on a multiple of 16 bytes in its row. `to`
/// must be a multiple of 1024, with room for the box. The block must outlive the copy.
#[inline(always)]
pub(crate) unsafe fn tma_load(map: Map, corner: [u32; 3], to: u32, barrier: u32, _: Caller) {
    // SAFETY: the caller's promise.
    unsafe { tma_load!("", "", map, corner, to, barrier) }
}

/// Like [`tma_load`], into both blocks of the pair.
///
/// # Safety
/// As for [`tma_load`], in each block.
#[inline(always)]
pub(crate) unsafe fn tma_load_multicast(
    map: Map,
    corner: [u32; 3],
    to: u32,
    barrier: u32,
    _: Caller,
) {
    // SAFETY: the caller's promise.
    unsafe { tma_load!(".multicast::cluster", ", 3", map, corner, to, barrier) }
}

/// Shows this thread's writes to shared memory to the bulk stores that follow a barrier.
#[inline(always)]
pub(crate) fn fence_async_proxy() {
    // SAFETY: a fence.
    unsafe { asm!("fence.proxy.async.shared::cta;", options(nostack)) }
}

/// Starts to copy `from` to what lies inside the map of the box at `corner`, as a group of its own.
///
/// # Safety
/// As for [`tma_load`], with a corner below 2^31 and a box that this block may write.
#[inline(always)]
pub(crate) unsafe fn tma_store(map: Map, corner: [u32; 3], from: u32, _: Caller) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [{}, {{{}, {}, {}}}], [{}];",
            "cp.async.bulk.commit_group;",
            in(reg64) map.0, in(reg32) corner[0], in(reg32) corner[1], in(reg32) corner[2],
            in(reg32) from,
            options(nostack),
        );
    }
}

/// Waits until all but the newest `PENDING` of this thread's bulk stores have read their source.
#[inline(always)]
pub(crate) fn tma_store_wait<const PENDING: usize>() {
    // SAFETY: only waits, for copies that always finish.
    unsafe { asm!("cp.async.bulk.wait_group.read {};", const PENDING, options(nostack)) }
}
