//! Loads and stores.
//!
//! Each is an `asm!` that is not `pure`. The compiler then cannot repeat or invent an access, so a
//! race is not undefined behaviour. Naming the address space also avoids generic addressing.

use crate::arch::{Caller, Space};
use crate::element::unit;
use bytemuck::{Pod, bytes_of, bytes_of_mut, pod_read_unaligned};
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
unsafe fn load_whole<V: Pod>(space: Space, address: u64) -> V {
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
/// As for [`load_whole`], and the memory must be writable.
#[inline(always)]
unsafe fn store_whole<V: Pod>(space: Space, address: u64, value: V) {
    // SAFETY: the caller's promise covers the access. Each arm reads only the bytes of `value`,
    // which has no padding.
    unsafe {
        match space {
            Space::Constant | Space::Global => store!("st.global", reg64, address, value),
            Space::Shared => store!("st.shared", reg32, (address as u32), value),
        }
    }
}

/// Runs `$body` with `$part` as the unsigned type of each access to a `V`.
macro_rules! with_unit {
    ($part:ident => $body:expr) => {
        match const { unit::<V>() } {
            1 => with_unit!(@ $part = u8, $body),
            2 => with_unit!(@ $part = u16, $body),
            4 => with_unit!(@ $part = u32, $body),
            8 => with_unit!(@ $part = u64, $body),
            _ => with_unit!(@ $part = [u32; 4], $body),
        }
    };
    (@ $part:ident = $type:ty, $body:expr) => {{
        type $part = $type;
        $body
    }};
}

const fn is_whole<V>() -> bool {
    size_of::<V>().is_power_of_two() && size_of::<V>() <= 64
}

/// # Safety
/// The bytes of a `V` at `address` must be readable memory of `space`, aligned to [`unit`].
#[inline(always)]
pub(crate) unsafe fn load_at<V: Pod>(space: Space, address: u64, _: Caller) -> V {
    if const { is_whole::<V>() } {
        // SAFETY: the caller's promise.
        unsafe { load_whole(space, address) }
    } else {
        let mut value = V::zeroed();
        with_unit!(Part => for (i, bytes) in bytes_of_mut(&mut value).chunks_exact_mut(unit::<V>()).enumerate() {
            // SAFETY: the part is aligned to its size, and lies in what the caller has promised.
            bytes.copy_from_slice(bytes_of(&unsafe { load_whole::<Part>(space, address + (i * unit::<V>()) as u64) }));
        });
        value
    }
}

/// # Safety
/// As for [`load_at`], and the memory must be writable.
#[inline(always)]
pub(crate) unsafe fn store_at<V: Pod>(space: Space, address: u64, value: V, _: Caller) {
    if const { is_whole::<V>() } {
        // SAFETY: the caller's promise.
        unsafe { store_whole(space, address, value) }
    } else {
        with_unit!(Part => for (i, bytes) in bytes_of(&value).chunks_exact(unit::<V>()).enumerate() {
            // SAFETY: as in `load_at`.
            unsafe { store_whole::<Part>(space, address + (i * unit::<V>()) as u64, pod_read_unaligned(bytes)) };
        });
    }
}

/// The 16 bytes of global memory at `address` if `is_due`, and else `words`, with no branch.
///
/// # Safety
/// As for [`load_at`], if `is_due`.
#[inline(always)]
pub(crate) unsafe fn load_vector_if(
    is_due: bool,
    space: Space,
    address: u64,
    words: [u32; 4],
    _: Caller,
) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = words;
    macro_rules! load {
        ($op:literal) => {
            asm!(
                concat!("{{ .reg .pred due; setp.ne.u32 due, {due}, 0; @due ", $op, ".v4.b32 {{{}, {}, {}, {}}}, [{from}]; }}"),
                inout(reg32) a, inout(reg32) b, inout(reg32) c, inout(reg32) d,
                due = in(reg32) u32::from(is_due), from = in(reg64) address,
                options(readonly, nostack),
            )
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        match space {
            Space::Constant => load!("ld.global.nc"),
            _ => load!("ld.global"),
        }
    }
    [a, b, c, d]
}
