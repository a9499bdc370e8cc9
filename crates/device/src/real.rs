//! Floating-point arithmetic for generic kernels.

use crate::{Element, arch};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// `f32` or `f64`, with the functions that `core` lacks.
///
/// The GPU and the simulator run the same arithmetic. `a * b + c` rounds twice on both: call
/// [`mul_add`](Self::mul_add) to fuse it.
pub trait Real:
    Element
    + PartialOrd
    + Into<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// The distance from 1 to the next larger value.
    const EPSILON: Self;

    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// The larger of the two. A NaN is passed over.
    fn max(self, other: Self) -> Self;
    /// e to the power of `self`.
    fn exp(self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;
    /// The complementary error function, 1 - erf(`self`).
    fn erfc(self) -> Self;
}

macro_rules! real {
    ($type:ident, $mul_add:ident) => {
        impl Real for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NEG_INFINITY: Self = $type::NEG_INFINITY;
            const EPSILON: Self = $type::EPSILON;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $type
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                arch::$mul_add(self, factor, term)
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                $type::max(self, other)
            }

            #[inline(always)]
            fn exp(self) -> Self {
                libm::Libm::<$type>::exp(self)
            }

            #[inline(always)]
            fn tanh(self) -> Self {
                libm::Libm::<$type>::tanh(self)
            }

            #[inline(always)]
            fn erfc(self) -> Self {
                libm::Libm::<$type>::erfc(self)
            }
        }
    };
}

real!(f32, mul_add_f32);
real!(f64, mul_add_f64);
