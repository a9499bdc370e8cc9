//! Floating-point arithmetic for generic kernels.

use crate::{Element, arch};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use libm::Libm;

/// `f32` or `f64`, with common functions that `core` lacks.
///
/// `a * b + c` rounds twice on the GPU as in the simulator: call [`mul_add`](Self::mul_add) to fuse it.
/// The elementary functions are `libm`'s. On a plain `f32` or `f64` the simulator calls `std`'s methods
/// of the same names instead, whose last bit may differ.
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
    /// Infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// The distance from 1 to the next larger value.
    const EPSILON: Self;

    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The smaller of the two. A NaN is passed over.
    fn min(self, other: Self) -> Self;
    /// The larger of the two. A NaN is passed over.
    fn max(self, other: Self) -> Self;
    /// `self`, or 0 if that is less. Unlike [`max`](Self::max), it passes NaN on.
    fn positive_part(self) -> Self;
    /// The square root, correctly rounded.
    fn sqrt(self) -> Self;
    /// `1 / self` with no branch, which `/` has on the GPU. If `self` and its reciprocal are normal
    /// numbers, it is within [`EPSILON`](Self::EPSILON) of that, relatively. Else it may be anything.
    fn quick_recip(self) -> Self;
    /// The largest integer that is not above `self`.
    fn floor(self) -> Self;
    /// The exact remainder of `self / divisor`. On the GPU, `%` on floats is not exact.
    fn fmod(self, divisor: Self) -> Self;
    /// e to the power of `self`.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// `self` to the power of `exponent`.
    fn powf(self, exponent: Self) -> Self;
    /// The sine, of radians.
    fn sin(self) -> Self;
    /// The cosine, of radians.
    fn cos(self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;
    /// The complementary error function, 1 - erf(`self`).
    fn erfc(self) -> Self;
}

/// Methods that pass their arguments to a function.
macro_rules! forward {
    ($($method:ident($($argument:ident),*) => $function:expr,)+) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> Self {
            $function(self $(, $argument)*)
        }
    )+};
}

macro_rules! real {
    ($type:ident, $instructions:path, $quick_recip:path, $positive_part:path) => {
        const _: () = {
            use $instructions as instructions;

            impl Real for $type {
                const ZERO: Self = 0.0;
                const ONE: Self = 1.0;
                const INFINITY: Self = $type::INFINITY;
                const NEG_INFINITY: Self = $type::NEG_INFINITY;
                const EPSILON: Self = $type::EPSILON;

                #[inline(always)]
                fn from_f64(value: f64) -> Self {
                    value as $type
                }

                forward! {
                    mul_add(factor, term) => instructions::mul_add,
                    abs() => $type::abs,
                    min(other) => $type::min,
                    max(other) => $type::max,
                    positive_part() => $positive_part,
                    sqrt() => instructions::sqrt,
                    quick_recip() => $quick_recip,
                    floor() => instructions::floor,
                    fmod(divisor) => Libm::<$type>::fmod,
                    exp() => Libm::<$type>::exp,
                    ln() => Libm::<$type>::log,
                    powf(exponent) => Libm::<$type>::pow,
                    sin() => Libm::<$type>::sin,
                    cos() => Libm::<$type>::cos,
                    tanh() => Libm::<$type>::tanh,
                    erfc() => Libm::<$type>::erfc,
                }
            }
        };
    };
}

#[inline(always)]
fn positive_part<T: Real>(value: T) -> T {
    if value <= T::ZERO { T::ZERO } else { value }
}

#[cfg(sm_80)]
real!(f32, arch::F32Math, arch::quick_recip_f32, arch::positive_part_f32);
#[cfg(not(sm_80))]
real!(f32, arch::F32Math, arch::quick_recip_f32, positive_part);
real!(f64, arch::F64Math, arch::quick_recip_f64, positive_part);
