//! `ldmatrix` and `mma.sync`.
//!
//! Their addresses are each lane's own, and checked. So lanes that do not come together can get wrong numbers or
//! hang, as at a shuffle, and reach no other memory.

use crate::arch::Caller;
use crate::mma::{Factor, Format};
use crate::unroll;
use bytemuck::{Zeroable, cast};
use core::arch::asm;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.activemask"]
    safe fn active_lanes() -> u32;
}

/// LLVM may copy an `asm!` into the arms of a branch, but not one that follows this. The assembler drops it.
#[inline(always)]
pub(crate) fn keep_converged() {
    active_lanes();
}

/// `inbounds-ptx-build` leaves out a module with this comment.
#[inline(always)]
pub(crate) fn omit_kernel() -> ! {
    // SAFETY: ends the thread, which owns nothing that must be dropped.
    unsafe { asm!("exit; // inbounds omitted", options(noreturn, nostack)) }
}

/// Loads `count`, 2 or 4, matrices of 8 lines of 16 bytes. Each 8 lanes give the addresses of one's lines.
///
/// # Safety
/// The 16 bytes at `address` must be shared memory, and aligned.
#[inline(always)]
pub(crate) unsafe fn ldmatrix<const TRANSPOSE: bool>(
    address: u32,
    count: usize,
    _: Caller,
) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = [0; 4];
    macro_rules! load {
        ($form:literal, $places:literal, $($word:ident),+) => {
            asm!(
                concat!("ldmatrix.sync.aligned.m8n8.", $form, ".shared.b16 {{", $places, "}}, [{from}];"),
                $(out(reg32) $word,)+ from = in(reg32) address,
                options(readonly, nostack),
            )
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        match (count, TRANSPOSE) {
            (4, false) => load!("x4", "{}, {}, {}, {}", a, b, c, d),
            (4, true) => load!("x4.trans", "{}, {}, {}, {}", a, b, c, d),
            (_, false) => load!("x2", "{}, {}", a, b),
            (_, true) => load!("x2.trans", "{}, {}", a, b),
        }
    }
    [a, b, c, d]
}

/// Adds the product of each tile of `a` and each of `b` to `sums`: in the tensor cores, or else `outside`.
#[inline(always)]
pub(crate) fn multiply_tiles<T: Factor, const M: usize, const N: usize>(
    sums: &mut [[[T::Sum; 4]; N]; M],
    a: &[[T::Register; 4]; M],
    b: &[[T::Register; 2]; N],
    outside: bool,
) {
    keep_converged();
    unroll!(i in 0..M => unroll!(step in 0..N => {
        // Going back and forth, each instruction shares an operand with the one before.
        let j = if i.is_multiple_of(2) { step } else { N - 1 - step };
        if outside {
            let product = multiply_tile::<T>(Zeroable::zeroed(), a[i], b[j]);
            unroll!(place in 0..4 => sums[i][j][place] += product[place]);
        } else {
            sums[i][j] = multiply_tile::<T>(sums[i][j], a[i], b[j]);
        }
    }));
}

#[inline(always)]
fn multiply_tile<T: Factor>(
    sums: [T::Sum; 4],
    a: [T::Register; 4],
    b: [T::Register; 2],
) -> [T::Sum; 4] {
    // The sums are operands 0 to 3, `a` 4 to 7, and `b` 8 and 9.
    macro_rules! mma {
        ($class:ident, $sum:ty, $register:ty, $($text:expr),+) => {{
            let (mut sums, a, b): ([$sum; 4], [$register; 4], [$register; 2]) = (cast(sums), cast(a), cast(b));
            // SAFETY: touches no memory.
            unsafe {
                asm!(
                    concat!($($text),+),
                    inout($class) sums[0], inout($class) sums[1], inout($class) sums[2], inout($class) sums[3],
                    in($class) a[0], in($class) a[1], in($class) a[2], in($class) a[3],
                    in($class) b[0], in($class) b[1],
                    options(nomem, nostack),
                );
            }
            cast(sums)
        }};
    }
    macro_rules! text {
        ($shape:literal, $types:literal) => {
            text!($shape, $types, "{0}, {1}, {2}, {3}", "{4}, {5}, {6}, {7}", "{8}, {9}")
        };
        ($shape:literal, $types:literal, $sums:literal, $a:literal, $b:literal) => {
            concat!(
                "mma.sync.aligned.",
                $shape,
                ".row.col.",
                $types,
                " {{",
                $sums,
                "}}, {{",
                $a,
                "}}, {{",
                $b,
                "}}, {{",
                $sums,
                "}}; "
            )
        };
    }
    match const { T::FORMAT } {
        #[cfg(not(sm_80))]
        Format::F16 => mma!(
            reg32,
            f32,
            u32,
            text!("m16n8k8", "f32.f16.f16.f32", "{0}, {1}, {2}, {3}", "{4}, {5}", "{8}"),
            text!("m16n8k8", "f32.f16.f16.f32", "{0}, {1}, {2}, {3}", "{6}, {7}", "{9}")
        ),
        #[cfg(sm_80)]
        Format::F16 => mma!(reg32, f32, u32, text!("m16n8k16", "f32.f16.f16.f32")),
        Format::Bf16 => mma!(reg32, f32, u32, text!("m16n8k16", "f32.bf16.bf16.f32")),
        Format::Tf32 => mma!(reg32, f32, f32, text!("m16n8k8", "f32.tf32.tf32.f32")),
        // Hopper reaches only half its rate with sm_80's shape.
        Format::F64 => mma!(
            reg64,
            f64,
            f64,
            text!("m8n8k4", "f64.f64.f64.f64", "{0}, {1}", "{4}", "{8}"),
            text!("m8n8k4", "f64.f64.f64.f64", "{2}, {3}", "{5}", "{8}"),
            text!("m8n8k4", "f64.f64.f64.f64", "{0}, {1}", "{6}", "{9}"),
            text!("m8n8k4", "f64.f64.f64.f64", "{2}, {3}", "{7}", "{9}"),
            "// on sm_90: ",
            text!("m16n8k8", "f64.f64.f64.f64")
        ),
    }
}
