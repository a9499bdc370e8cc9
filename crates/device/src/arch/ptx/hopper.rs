//! Hopper's instructions: clusters of two, memory barriers, bulk copies (TMA) and `wgmma`.
//!
//! Addresses are in shared memory. A `barrier` must be one that [`init_barrier`] has set up.

use super::Caller;
use crate::abi::Multiply;
use crate::hopper::{Factor, Format};
use core::arch::asm;
use seq_macro::seq;

/// A wait looks for a fault after this many cycles: about 70 ms, when no copy is still under way.
const PATIENCE: u32 = 1 << 27;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cluster.arrive.relaxed"]
    safe fn cluster_arrive();
    #[link_name = "llvm.nvvm.barrier.cluster.wait"]
    safe fn cluster_wait();
}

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

/// Waits for both blocks, and shows them the barriers that this thread has set up.
#[inline(always)]
pub(crate) fn sync_pair() {
    // SAFETY: a fence.
    unsafe { asm!("fence.mbarrier_init.release.cluster;", options(nostack)) };
    cluster_arrive();
    cluster_wait();
}

/// Hands back all but `COUNT` of each thread's registers.
///
/// # Safety
/// The whole warpgroup must make the call together.
#[inline(always)]
pub(crate) unsafe fn shrink_registers<const COUNT: usize>() {
    // SAFETY: the caller's promise. The assembler keeps the code that follows within the count.
    unsafe { asm!("setmaxnreg.dec.sync.aligned.u32 {};", const COUNT, options(nostack)) }
}

/// Waits until each thread can have `COUNT` registers.
///
/// # Safety
/// As for [`shrink_registers`].
#[inline(always)]
pub(crate) unsafe fn grow_registers<const COUNT: usize>() {
    // SAFETY: as in `shrink_registers`.
    unsafe { asm!("setmaxnreg.inc.sync.aligned.u32 {};", const COUNT, options(nostack)) }
}

/// # Safety
/// The 8 aligned bytes at `address` must be used for nothing else.
#[inline(always)]
pub(crate) unsafe fn init_barrier(address: u32, arrivals: u32) {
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
pub(crate) unsafe fn arrive_expecting(barrier: u32, bytes: u32) {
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
pub(crate) unsafe fn arrive_in_block(barrier: u32, rank: u32) {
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

macro_rules! wait_phase {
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
            barrier = in(reg32) $barrier, parity = in(reg32) $parity, patience = const PATIENCE,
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
pub(crate) unsafe fn wait_phase<const MULTIPLIES: bool>(barrier: u32, parity: u32) {
    // SAFETY: the caller's promise, and the sink is as `fault::report` needs it.
    unsafe {
        match MULTIPLIES {
            // If a thread could end amid a product, the assembler would wait for each at once.
            true => wait_phase!(barrier, parity, "wgmma.wait_group.sync.aligned 0; "),
            false => wait_phase!(barrier, parity, ""),
        }
    }
}

macro_rules! bulk_load {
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
pub(crate) unsafe fn bulk_load(map: Map, corner: [u32; 3], to: u32, barrier: u32, _: Caller) {
    // SAFETY: the caller's promise.
    unsafe { bulk_load!("", "", map, corner, to, barrier) }
}

/// Like [`bulk_load`], into both blocks of the pair.
///
/// # Safety
/// As for [`bulk_load`], in each block.
#[inline(always)]
pub(crate) unsafe fn bulk_load_both(map: Map, corner: [u32; 3], to: u32, barrier: u32, _: Caller) {
    // SAFETY: the caller's promise.
    unsafe { bulk_load!(".multicast::cluster", ", 3", map, corner, to, barrier) }
}

/// Shows this thread's writes to shared memory to the bulk stores that follow a barrier.
#[inline(always)]
pub(crate) fn fence_for_bulk() {
    // SAFETY: a fence.
    unsafe { asm!("fence.proxy.async.shared::cta;", options(nostack)) }
}

/// Starts to copy `from` to what lies inside the map of the box at `corner`, as a group of its own.
///
/// # Safety
/// As for [`bulk_load`], with a corner below 2^31 and a box that this block may write.
#[inline(always)]
pub(crate) unsafe fn bulk_store(map: Map, corner: [u32; 3], from: u32, _: Caller) {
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
pub(crate) fn wait_stores<const PENDING: usize>() {
    // SAFETY: only waits, for copies that always finish.
    unsafe { asm!("cp.async.bulk.wait_group.read {};", const PENDING, options(nostack)) }
}

/// Orders earlier uses of registers before the products that follow. The assembler wants it in their own
/// branch, and naming their orders keeps LLVM from merging those of several branches.
///
/// # Safety
/// The whole warpgroup must make the call together.
#[inline(always)]
pub(crate) unsafe fn begin_products<const A: bool, const W: bool>() {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("wgmma.fence.sync.aligned; // {} {}", const A as u32, const W as u32, options(nostack))
    }
}

/// One `wgmma` with `$count` sums. `$orders` ends its operands.
macro_rules! wgmma {
    ($name:expr, $count:literal, $sums:ident, $what:ident, $orders:literal) => {
        seq!(I in 1..$count {
            asm!(
                concat!(
                    "{{ .reg .pred adds; setp.ne.u32 adds, {adds}, 0; wgmma.mma_async.sync.aligned.", $name,
                    " {{{0}", #(", {", I, "}",)* "}}, {a}, {w}, adds, 1, 1", $orders,
                ),
                inout(reg32) $sums[0][0], #(inout(reg32) $sums[const { I / 4 }][const { I % 4 }],)*
                a = in(reg64) $what.descriptors[0], w = in(reg64) $what.descriptors[1],
                adds = in(reg32) u32::from($what.adds),
                a_order = const A as u32, w_order = const W as u32,
                options(nostack),
            )
        })
    };
    ($shape:literal, $count:literal, $sums:ident, $what:ident) => {
        match T::FORMAT {
            Format::Bf16 => wgmma!(concat!($shape, "k16.f32.bf16.bf16"), $count, $sums, $what, ", {a_order}, {w_order}; }}"),
            Format::F16 => wgmma!(concat!($shape, "k16.f32.f16.f16"), $count, $sums, $what, ", {a_order}, {w_order}; }}"),
            Format::Tf32 => wgmma!(concat!($shape, "k8.f32.tf32.tf32"), $count, $sums, $what, "; }} // {a_order} {w_order}"),
        }
    };
}

/// Starts a product of 64 rows by `COLS`, 128 or 256. `A` and `W` say which operands are transposed.
/// Only the simulator has a use for the result.
///
/// # Safety
/// As for [`begin_products`], which must come first. The descriptors must lie in shared memory.
#[inline(always)]
pub(crate) unsafe fn multiply<T: Factor, const COLS: usize, const A: bool, const W: bool>(
    sums: &mut [[f32; 4]; 32],
    what: Multiply,
    _: Caller,
) -> u32 {
    // SAFETY: the caller's promise. The assembler, which knows that the sums arrive later, does not give
    // their registers to anything else before then.
    unsafe {
        match COLS {
            128 => wgmma!("m64n128", 64, sums, what),
            _ => wgmma!("m64n256", 128, sums, what),
        }
    }
    0
}

/// For a whole warpgroup, as [`begin_products`] is.
#[inline(always)]
pub(crate) fn commit_products() {
    // SAFETY: reached only through a `Consumer`, whose warpgroup makes each call together.
    unsafe { asm!("wgmma.commit_group.sync.aligned;", options(nostack)) }
}

/// For a whole warpgroup, as [`begin_products`] is.
#[inline(always)]
pub(crate) fn wait_products<const PENDING: usize>() {
    // SAFETY: as in `commit_products`.
    unsafe { asm!("wgmma.wait_group.sync.aligned {};", const PENDING, options(nostack)) }
}

#[inline(always)]
pub(crate) fn check_finished(_: u32) {}

/// Keeps the uses of `sum` on their side of the instructions around this call.
#[inline(always)]
pub(crate) fn pin(sum: &mut f32) {
    // SAFETY: a comment.
    unsafe { asm!("// {}", inout(reg32) * sum, options(nomem, nostack)) };
}
