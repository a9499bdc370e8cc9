//! `wgmma`, and the registers that it needs.

use crate::abi::WgmmaOperands;
use crate::arch::Caller;
use crate::hopper::{Factor, Format};
use core::arch::asm;
use seq_macro::seq;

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

/// Orders earlier uses of registers before the products that follow. The assembler wants it in their own
/// branch, and naming their orders keeps LLVM from merging those of several branches.
///
/// # Safety
/// The whole warpgroup must make the call together.
#[inline(always)]
pub(crate) unsafe fn wgmma_fence<const A: bool, const W: bool>() {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("wgmma.fence.sync.aligned; // {} {}", const A as u32, const W as u32, options(nostack))
    }
}

/// One `wgmma` with `$count` sums. `$orders` ends its operands.
macro_rules! wgmma {
    ($name:expr, $count:literal, $sums:ident, $operands:ident, $orders:literal) => {
        seq!(I in 1..$count {
            asm!(
                concat!(
                    "{{ .reg .pred adds; setp.ne.u32 adds, {adds}, 0; wgmma.mma_async.sync.aligned.", $name,
                    " {{{0}", #(", {", I, "}",)* "}}, {a}, {w}, adds, 1, 1", $orders,
                ),
                inout(reg32) $sums[0][0], #(inout(reg32) $sums[const { I / 4 }][const { I % 4 }],)*
                a = in(reg64) $operands.descriptors[0], w = in(reg64) $operands.descriptors[1],
                adds = in(reg32) u32::from($operands.adds),
                a_order = const A as u32, w_order = const W as u32,
                options(nostack),
            )
        })
    };
    ($shape:literal, $count:literal, $sums:ident, $operands:ident) => {
        match const { T::FORMAT } {
            Format::Bf16 => wgmma!(concat!($shape, "k16.f32.bf16.bf16"), $count, $sums, $operands, ", {a_order}, {w_order}; }}"),
            Format::F16 => wgmma!(concat!($shape, "k16.f32.f16.f16"), $count, $sums, $operands, ", {a_order}, {w_order}; }}"),
            Format::Tf32 => wgmma!(concat!($shape, "k8.f32.tf32.tf32"), $count, $sums, $operands, "; }} // {a_order} {w_order}"),
        }
    };
}

/// Starts a product of 64 rows by `COLS`, a multiple of 64. `A` and `W` say which operands are transposed.
/// Only the simulator has a use for the result.
///
/// # Safety
/// As for [`wgmma_fence`], which must come first. The descriptors must lie in shared memory.
#[inline(always)]
pub(crate) unsafe fn multiply<T: Factor, const COLS: usize, const A: bool, const W: bool>(
    sums: &mut [[f32; 4]; 32],
    operands: WgmmaOperands,
    _: Caller,
) -> u32 {
    // SAFETY: the caller's promise. The assembler, which knows that the sums arrive later, does not give
    // their registers to anything else before then.
    unsafe {
        match const { COLS } {
            64 => wgmma!("m64n64", 32, sums, operands),
            128 => wgmma!("m64n128", 64, sums, operands),
            192 => wgmma!("m64n192", 96, sums, operands),
            _ => wgmma!("m64n256", 128, sums, operands),
        }
    }
    0
}

/// For a whole warpgroup, as [`wgmma_fence`] is.
#[inline(always)]
pub(crate) fn wgmma_commit() {
    // SAFETY: reached only through a `Consumer`, whose warpgroup makes each call together.
    unsafe { asm!("wgmma.commit_group.sync.aligned;", options(nostack)) }
}

/// For a whole warpgroup, as [`wgmma_fence`] is.
#[inline(always)]
pub(crate) fn wgmma_wait<const PENDING: usize>() {
    // SAFETY: as in `wgmma_commit`.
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
