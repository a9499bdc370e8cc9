//! The special-function unit. It flushes subnormal numbers as the GPU's does, but is more accurate.

/// Zero in place of a subnormal number, as `.ftz` has it.
#[inline]
fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

macro_rules! instructions {
    ($($name:ident => $function:expr,)+) => {$(
        #[inline]
        pub(crate) fn $name(x: f32) -> f32 {
            flush($function(flush(x)))
        }
    )+};
}

instructions! {
    exp2 => f32::exp2,
    log2 => f32::log2,
    sin => f32::sin,
    cos => f32::cos,
    rsqrt => |x| f64::from(x).sqrt().recip() as f32,
    sqrt => f32::sqrt,
    recip => f32::recip,
}

/// The one instruction that keeps subnormal numbers.
#[inline]
pub(crate) fn tanh(x: f32) -> f32 {
    x.tanh()
}

#[inline]
pub(crate) fn div(x: f32, y: f32) -> f32 {
    flush(flush(x) * recip(y))
}
