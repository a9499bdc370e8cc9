//! Arithmetic that Rust has no name for.

use core::arch::asm;
use core::f64::math::mul_add;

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
