//! Loads, stores and atomics.
//!
//! Each is an `asm!` that is not `pure`. The compiler then cannot repeat or invent an access, so a
//! race is not undefined behaviour. Naming the address space also avoids generic addressing.

use crate::AtomicElement;
use crate::arch::{Caller, Space};
use bytemuck::{Pod, cast};
use core::arch::{asm, global_asm};
use core::mem::transmute_copy;

global_asm!(".extern .shared .align 1024 .b8 INBOUNDS_SHARED[];");

/// The address of the block's shared memory.
#[inline(always)]
pub(crate) fn shared_base() -> u32 {
    let address;
    // SAFETY: takes the address of a symbol.
    unsafe {
        asm!("mov.u32 {}, INBOUNDS_SHARED;", out(reg32) address, options(pure, nomem, nostack))
    };
    address
}

macro_rules! load {
    ($op:literal, $class:ident, $address:expr) => {
        match size_of::<V>() {
            1 => {
                let half: u16;
                asm!(concat!($op, ".u8 {}, [{}];"), out(reg16) half, in($class) $address, options(readonly, nostack));
                transmute_copy(&(half as u8))
            }
            2 => {
                let half: u16;
                asm!(concat!($op, ".b16 {}, [{}];"), out(reg16) half, in($class) $address, options(readonly, nostack));
                transmute_copy(&half)
            }
            4 => {
                let word: u32;
                asm!(concat!($op, ".b32 {}, [{}];"), out(reg32) word, in($class) $address, options(readonly, nostack));
                transmute_copy(&word)
            }
            8 => {
                let pair: u64;
                asm!(concat!($op, ".b64 {}, [{}];"), out(reg64) pair, in($class) $address, options(readonly, nostack));
                transmute_copy(&pair)
            }
            _ if align_of::<V>() == 8 => {
                let mut pairs = [[0u64; 2]; 4];
                crate::unroll!(part in 0..size_of::<V>() / 16 => {
                    let [a, b] = &mut pairs[part];
                    asm!(
                        concat!($op, ".v2.b64 {{{}, {}}}, [{}];"),
                        out(reg64) *a, out(reg64) *b,
                        in($class) $address.wrapping_add((16 * part) as _),
                        options(readonly, nostack),
                    );
                });
                transmute_copy(&pairs)
            }
            _ => {
                let mut words = [[0u32; 4]; 4];
                crate::unroll!(part in 0..size_of::<V>() / 16 => {
                    let [a, b, c, d] = &mut words[part];
                    asm!(
                        concat!($op, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"),
                        out(reg32) *a, out(reg32) *b, out(reg32) *c, out(reg32) *d,
                        in($class) $address.wrapping_add((16 * part) as _),
                        options(readonly, nostack),
                    );
                });
                transmute_copy(&words)
            }
        }
    };
}

/// # Safety
/// `V` must be 1, 2, 4, 8, 16, 32 or 64 bytes. That many at `address` must be readable memory of
/// `space`, aligned to that size or 16, whichever is less.
#[inline(always)]
pub(crate) unsafe fn load<V: Pod>(space: Space, address: u64) -> V {
    // SAFETY: the caller's promise covers the access. Each arm reads as many bytes as `V` has, and
    // any bits are a valid `V`.
    unsafe {
        match space {
            Space::Constant => load!("ld.global.nc", reg64, address),
            Space::Global => load!("ld.global", reg64, address),
            Space::Shared => load!("ld.shared", reg32, (address as u32)),
        }
    }
}

macro_rules! store {
    ($op:literal, $class:ident, $address:expr, $value:ident) => {
        match size_of::<V>() {
            1 => asm!(concat!($op, ".u8 [{}], {};"), in($class) $address, in(reg16) u16::from(transmute_copy::<V, u8>(&$value)), options(nostack)),
            2 => asm!(concat!($op, ".b16 [{}], {};"), in($class) $address, in(reg16) transmute_copy::<V, u16>(&$value), options(nostack)),
            4 => asm!(concat!($op, ".b32 [{}], {};"), in($class) $address, in(reg32) transmute_copy::<V, u32>(&$value), options(nostack)),
            8 => asm!(concat!($op, ".b64 [{}], {};"), in($class) $address, in(reg64) transmute_copy::<V, u64>(&$value), options(nostack)),
            _ => {
                crate::unroll!(part in 0..size_of::<V>() / 16 => {
                    let word = |i| (&raw const $value).cast::<u32>().add(4 * part + i).read_unaligned();
                    asm!(
                        concat!($op, ".v4.b32 [{}], {{{}, {}, {}, {}}};"),
                        in($class) $address.wrapping_add((16 * part) as _),
                        in(reg32) word(0), in(reg32) word(1), in(reg32) word(2), in(reg32) word(3),
                        options(nostack),
                    );
                });
            }
        }
    };
}

/// # Safety
/// As for [`load`], and the memory must be writable.
#[inline(always)]
pub(crate) unsafe fn store<V: Pod>(space: Space, address: u64, value: V) {
    // SAFETY: the caller's promise covers the access. Each arm reads only the bytes of `value`,
    // which has no padding.
    unsafe {
        match space {
            Space::Constant | Space::Global => store!("st.global", reg64, address, value),
            Space::Shared => store!("st.shared", reg32, (address as u32), value),
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
pub(crate) unsafe fn load_shared<V: Pod>(address: u32, _: Caller) -> V {
    // SAFETY: the caller's promise.
    unsafe { load(Space::Shared, address.into()) }
}

/// # Safety
/// As for [`store`].
#[inline(always)]
pub(crate) unsafe fn store_shared<V: Pod>(address: u32, value: V, _: Caller) {
    // SAFETY: the caller's promise.
    unsafe { store(Space::Shared, address.into(), value) }
}

/// # Safety
/// As for [`store`].
#[inline(always)]
pub(crate) unsafe fn fetch_add<T: AtomicElement>(space: Space, address: u64, value: T) -> T {
    let old: u32;
    macro_rules! atom {
        ($op:literal, $class:ident, $address:expr) => {
            asm!(
                concat!($op, " {}, [{}], {};"),
                out(reg32) old, in($class) $address, in(reg32) cast::<T, u32>(value),
                options(nostack),
            )
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        match (space, T::IS_FLOAT) {
            (Space::Shared, true) => atom!("atom.shared.add.f32", reg32, address as u32),
            (Space::Shared, false) => atom!("atom.shared.add.u32", reg32, address as u32),
            (_, true) => atom!("atom.global.add.f32", reg64, address),
            (_, false) => atom!("atom.global.add.u32", reg64, address),
        }
    }
    cast(old)
}

/// # Safety
/// As for [`store`], in global memory.
#[inline(always)]
pub(crate) unsafe fn store_atomic<T: AtomicElement>(address: u64, value: T) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "st.relaxed.gpu.global.b32 [{}], {};",
            in(reg64) address, in(reg32) cast::<T, u32>(value),
            options(nostack),
        );
    }
}
