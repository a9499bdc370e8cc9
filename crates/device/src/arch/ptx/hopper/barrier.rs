//! The barrier of a pair of blocks, and memory barriers.

use core::arch::asm;

/// A wait looks for a fault after this many cycles: about 70 ms, when no copy is still under way.
const TIMEOUT_CYCLES: u32 = 1 << 27;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cluster.arrive.relaxed"]
    safe fn cluster_arrive();
    #[link_name = "llvm.nvvm.barrier.cluster.wait"]
    safe fn cluster_wait();
}

/// Waits for both blocks, and shows them the barriers that this thread has set up.
#[inline(always)]
pub(crate) fn cluster_sync() {
    // SAFETY: a fence.
    unsafe { asm!("fence.mbarrier_init.release.cluster;", options(nostack)) };
    cluster_arrive();
    cluster_wait();
}

/// # Safety
/// The 8 aligned bytes at `address` must be used for nothing else.
#[inline(always)]
pub(crate) unsafe fn mbarrier_init(address: u32, arrivals: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "mbarrier.init.shared::cta.b64 [{}], {};",
            in(reg32) address, in(reg32) arrivals,
            options(nostack),
        );
    }
}

/// Arrives, and makes the phase wait for `bytes` from bulk loads.
///
/// # Safety
/// The phase must still lack an arrival.
#[inline(always)]
pub(crate) unsafe fn mbarrier_arrive_expect_tx(barrier: u32, bytes: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
            in(reg32) barrier, in(reg32) bytes,
            options(nostack),
        );
    }
}

/// Arrives at `barrier` in the pair's block `rank`. A larger rank does nothing, with no branch.
///
/// # Safety
/// That block must still be running.
#[inline(always)]
pub(crate) unsafe fn mbarrier_arrive_in_block(barrier: u32, rank: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "{{ .reg .pred exists; .reg .b32 there; setp.lt.u32 exists, {rank}, 2;",
            "@exists mapa.shared::cluster.u32 there, {barrier}, {rank};",
            "@exists mbarrier.arrive.shared::cluster.b64 _, [there]; }}",
            barrier = in(reg32) barrier, rank = in(reg32) rank,
            options(nostack),
        );
    }
}

macro_rules! mbarrier_wait {
    ($barrier:ident, $parity:ident, $before_exit:literal) => {
        asm!(
            concat!(
                "{{ .reg .pred p; .reg .b32 since, now; .reg .b64 record; ",
                "mbarrier.try_wait.parity.shared::cta.b64 p, [{barrier}], {parity}; @p bra ENDED; ",
                "ANEW: mov.u32 since, %clock; ",
                "AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [{barrier}], {parity}; @p bra ENDED; ",
                "mov.u32 now, %clock; sub.u32 now, now, since; setp.lt.u32 p, now, {patience}; @p bra AGAIN; ",
                "ld.global.b64 record, [INBOUNDS_FAULT_SINK]; ",
                "ld.volatile.global.b64 record, [record]; setp.eq.b64 p, record, 0; @p bra ANEW; ",
                $before_exit, "exit; ENDED: }}",
            ),
            barrier = in(reg32) $barrier, parity = in(reg32) $parity, patience = const TIMEOUT_CYCLES,
            options(nostack),
        )
    };
}

/// Waits for the end of the phase of this `parity`. If the wait is long and the device has a fault, it
/// ends the thread: the one that it waits for may be gone, even if the record is an earlier kernel's.
///
/// # Safety
/// `barrier` must be this block's. If `MULTIPLIES`, the whole warp must make the call together.
#[inline(always)]
#[allow(named_asm_labels, reason = "braces make a PTX label local")]
pub(crate) unsafe fn mbarrier_wait<const MULTIPLIES: bool>(barrier: u32, parity: u32) {
    // SAFETY: the caller's promise, and the sink is as `fault::report` needs it.
    unsafe {
        match MULTIPLIES {
            // If a thread could end amid a product, the assembler would wait for each at once.
            true => mbarrier_wait!(barrier, parity, "wgmma.wait_group.sync.aligned 0; "),
            false => mbarrier_wait!(barrier, parity, ""),
        }
    }
}
