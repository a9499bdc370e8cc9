//! The floating-point types that memory holds, and the types that they are computed in.

use crate::sealed::Builtin;
use crate::{Element, Real, arch};
use half::{bf16, f16};

/// `bf16`, `f16`, `f32` or `f64`. The 16-bit types have no fast arithmetic of their own: widen them,
/// compute in `f32`, and round once.
pub trait Float: Element + Builtin {
    /// `f64` for `f64`, and `f32` for the others.
    type Wide: Real;

    /// The same value.
    fn widen(self) -> Self::Wide;

    /// The nearest values, with ties to even. From sm_80 on, two cost as much as one.
    fn round_pair(pair: [Self::Wide; 2]) -> [Self; 2];

    /// The nearest value, with ties to even.
    #[inline(always)]
    fn round_from(value: Self::Wide) -> Self {
        Self::round_pair([value; 2])[0]
    }
}

macro_rules! floats {
    ($($type:ty => $wide:ty, $widen:expr, $round:expr;)+) => {$(
        impl Float for $type {
            type Wide = $wide;

            #[inline(always)]
            fn widen(self) -> $wide {
                $widen(self)
            }

            #[inline(always)]
            fn round_pair(pair: [$wide; 2]) -> [Self; 2] {
                $round(pair)
            }
        }
    )+};
}

floats! {
    bf16 => f32, |value: bf16| f32::from_bits(u32::from(value.to_bits()) << 16), arch::pack_bf16;
    f16 => f32, arch::widen_f16, arch::pack_f16;
    f32 => f32, core::convert::identity, core::convert::identity;
    f64 => f64, core::convert::identity, core::convert::identity;
}
