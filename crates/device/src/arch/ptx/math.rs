//! Arithmetic that Rust has no name for.

use crate::hopper::{Factor, Format};
use core::arch::asm;
use core::f64::math::mul_add;
use half::{bf16, f16};

/// Runs `$text` on a result, then the second and the first value of `$pair`.
macro_rules! convert {
    ($text:literal, $pair:ident) => {{
        let packed: u32;
        // SAFETY: touches no memory.
        unsafe {
            asm!($text, out(reg32) packed, in(reg32) $pair[1], in(reg32) $pair[0], options(pure, nomem, nostack));
        }
        bytemuck::cast(packed)
    }};
}

#[inline(always)]
pub(crate) fn quick_recip_f32(mut value: f32) -> f32 {
    // SAFETY: touches no memory.
    unsafe {
        asm!("rcp.approx.ftz.f32 {0}, {0};", inout(reg32) value, options(pure, nomem, nostack))
    };
    value
}

#[inline(always)]
pub(crate) fn quick_recip_f64(value: f64) -> f64 {
    let rough: f64;
    // SAFETY: touches no memory.
    unsafe {
        asm!("rcp.approx.ftz.f64 {}, {};", out(reg64) rough, in(reg64) value, options(pure, nomem, nostack));
    }
    // It has about 20 good bits, and a step of third order triples them.
    let error = mul_add(-value, rough, 1.0);
    mul_add(rough, mul_add(error, error, error), rough)
}

/// Both values rounded to `bf16`, the first in the low half.
#[inline(always)]
pub(crate) fn pack_bf16(pair: [f32; 2]) -> [bf16; 2] {
    #[cfg(not(sm_80))]
    return pair.map(bf16::from_f32);
    #[cfg(sm_80)]
    convert!("cvt.rn.bf16x2.f32 {}, {}, {};", pair)
}

/// Both values rounded to `f16`, the first in the low half.
#[inline(always)]
pub(crate) fn pack_f16(pair: [f32; 2]) -> [f16; 2] {
    #[cfg(not(sm_80))]
    return convert!(
        "{{ .reg .b16 low, high; cvt.rn.f16.f32 high, {1}; cvt.rn.f16.f32 low, {2}; mov.b32 {0}, {{low, high}}; }}",
        pair
    );
    #[cfg(sm_80)]
    convert!("cvt.rn.f16x2.f32 {}, {}, {};", pair)
}

/// The positive parts of both values, rounded to a `T` of 16 bits. It needs sm_80.
#[inline(always)]
pub(crate) fn pack_positive<T: Factor>(pair: [f32; 2]) -> [T; 2] {
    match T::FORMAT {
        Format::Bf16 => convert!("cvt.rn.relu.bf16x2.f32 {}, {}, {};", pair),
        _ => convert!("cvt.rn.relu.f16x2.f32 {}, {}, {};", pair),
    }
}

#[inline(always)]
pub(crate) fn widen_f16(value: f16) -> f32 {
    let wide;
    // SAFETY: touches no memory.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) value.to_bits(), options(pure, nomem, nostack));
    }
    wide
}

#[cfg(sm_80)]
#[inline(always)]
pub(crate) fn positive_part_f32(mut value: f32) -> f32 {
    // SAFETY: touches no memory.
    unsafe {
        asm!("max.NaN.f32 {0}, {0}, 0f00000000;", inout(reg32) value, options(pure, nomem, nostack))
    };
    value
}
