//! Atomics. Those on global memory hold for the whole GPU, and those on shared memory for the block.

use crate::arch::{Caller, Operation, Space};
use crate::atomic::{AtomicElement, Ordering, bits, from_bits};
use core::arch::asm;

/// Does `operation` with the first of `operands`, or for a compare-and-swap with both, and returns the old value.
///
/// # Safety
/// As for `store`. A load must not release, nor a store acquire. Only `Add` computes with floats.
#[inline(always)]
pub(crate) unsafe fn atomic<T: AtomicElement, O: Ordering>(
    operation: Operation,
    space: Space,
    address: u64,
    [first, second]: [T; 2],
    _: Caller,
) -> T {
    // Each of these macros adds a part of the instruction's name, which `asm!` needs as a literal.
    macro_rules! instruction {
        ($order:literal, $space:literal, $at:ident, $address:expr, $width:literal, $class:ident, $word:ty) => {{
            let (first, second, mut old) = (bits(first) as $word, bits(second) as $word, 0 as $word);
            macro_rules! atom {
                ($name:literal) => {
                    asm!(
                        concat!("atom.", $order, $space, $name, $width, " {}, [{}], {};"),
                        out($class) old, in($at) $address, in($class) first,
                        options(nostack),
                    )
                };
            }
            match operation {
                Operation::Load => asm!(
                    concat!("ld.", $order, $space, "b", $width, " {}, [{}];"),
                    out($class) old, in($at) $address,
                    options(nostack),
                ),
                Operation::Store => asm!(
                    concat!("st.", $order, $space, "b", $width, " [{}], {};"),
                    in($at) $address, in($class) first,
                    options(nostack),
                ),
                Operation::CompareExchange => asm!(
                    concat!("atom.", $order, $space, "cas.b", $width, " {}, [{}], {}, {};"),
                    out($class) old, in($at) $address, in($class) first, in($class) second,
                    options(nostack),
                ),
                Operation::Swap => atom!("exch.b"),
                Operation::Add if T::IS_FLOAT => atom!("add.f"),
                Operation::Add => atom!("add.u"),
                Operation::Min if T::IS_SIGNED => atom!("min.s"),
                Operation::Min => atom!("min.u"),
                Operation::Max if T::IS_SIGNED => atom!("max.s"),
                Operation::Max => atom!("max.u"),
                Operation::And => atom!("and.b"),
                Operation::Or => atom!("or.b"),
                Operation::Xor => atom!("xor.b"),
            }
            from_bits(old as u64)
        }};
    }
    macro_rules! in_space {
        ($order:literal, $($width:tt)+) => {
            match space {
                Space::Shared => instruction!($order, ".cta.shared.", reg32, address as u32, $($width)+),
                _ => instruction!($order, ".gpu.global.", reg64, address, $($width)+),
            }
        };
    }
    macro_rules! ordered {
        ($($width:tt)+) => {
            match const { O::ACQUIRES as u8 + 2 * O::RELEASES as u8 } {
                0 => in_space!("relaxed", $($width)+),
                1 => in_space!("acquire", $($width)+),
                2 => in_space!("release", $($width)+),
                _ => in_space!("acq_rel", $($width)+),
            }
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        if const { size_of::<T>() == 4 } {
            ordered!("32", reg32, u32)
        } else {
            ordered!("64", reg64, u64)
        }
    }
}
