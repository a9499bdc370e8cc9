//! Floating-point arithmetic for generic kernels.

use crate::{Element, arch, maths};
use core::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

/// `f32` or `f64`, with the functions that `std` has and `core` lacks.
///
/// `a * b + c` rounds twice on the GPU as in the simulator: call [`mul_add`](Self::mul_add) to fuse it.
///
/// The functions are within 5 ulps over their whole range, and those of `f32` use no `f64` instruction and no
/// local memory. [`fast`](crate::fast) has quicker ones. On a plain `f32` or `f64` the simulator calls `std`'s methods
/// of the same names instead, whose last bits may differ.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Real:
    Element
    + Range
    + PartialOrd
    + Into<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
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
    /// The magnitude of `self`, with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// Whether it is NaN.
    fn is_nan(self) -> bool;
    /// Whether it is positive or negative infinity.
    fn is_infinite(self) -> bool;
    /// Whether it is neither infinite nor NaN.
    fn is_finite(self) -> bool;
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
    /// The smallest integer that is not below `self`.
    fn ceil(self) -> Self;
    /// The nearest integer towards 0.
    fn trunc(self) -> Self;
    /// The nearest integer, with ties away from 0.
    fn round(self) -> Self;
    /// The nearest integer, with ties to even. On the GPU it is quicker than [`round`](Self::round).
    fn round_ties_even(self) -> Self;
    /// `self - self.trunc()`.
    fn fract(self) -> Self;
    /// The exact remainder of `self / divisor`. On the GPU, `%` on floats is not exact.
    fn fmod(self, divisor: Self) -> Self;
    /// The remainder of `self / divisor` that is not negative.
    fn rem_euclid(self, divisor: Self) -> Self;
    /// The integer quotient that goes with [`rem_euclid`](Self::rem_euclid).
    fn div_euclid(self, divisor: Self) -> Self;

    /// `1 / self.sqrt()`.
    fn rsqrt(self) -> Self;
    /// The cube root.
    fn cbrt(self) -> Self;
    /// The length of the vector (`self`, `other`), with no overflow on the way.
    fn hypot(self, other: Self) -> Self;
    /// `self` to the power of `exponent`.
    fn powf(self, exponent: Self) -> Self;
    /// `self` to the power of `exponent`, by repeated multiplication. The error grows with `exponent`.
    fn powi(self, exponent: i32) -> Self;
    /// e to the power of `self`.
    fn exp(self) -> Self;
    /// 2 to the power of `self`.
    fn exp2(self) -> Self;
    /// `self.exp() - 1`, accurate near 0 too.
    fn exp_m1(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// `(1 + self).ln()`, accurate near 0 too.
    fn ln_1p(self) -> Self;
    /// The logarithm to `base`.
    fn log(self, base: Self) -> Self;
    /// The logarithm to base 2.
    fn log2(self) -> Self;
    /// The logarithm to base 10.
    fn log10(self) -> Self;

    /// The sine, of radians.
    fn sin(self) -> Self;
    /// The cosine, of radians.
    fn cos(self) -> Self;
    /// The sine and the cosine, for little more than the cost of one.
    fn sin_cos(self) -> (Self, Self);
    /// The tangent, of radians.
    fn tan(self) -> Self;
    /// The arcsine, from -π/2 to π/2.
    fn asin(self) -> Self;
    /// The arccosine, from 0 to π.
    fn acos(self) -> Self;
    /// The arctangent, from -π/2 to π/2.
    fn atan(self) -> Self;
    /// The angle of the point (`x`, `self`), from -π to π.
    fn atan2(self, x: Self) -> Self;
    /// The hyperbolic sine.
    fn sinh(self) -> Self;
    /// The hyperbolic cosine.
    fn cosh(self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;
    /// The inverse hyperbolic sine.
    fn asinh(self) -> Self;
    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Self;
    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Self;
    /// The error function. On a plain `f32` or `f64` write `Real::erf(x)`, as `std` has reserved the name.
    fn erf(self) -> Self;
    /// The complementary error function, 1 - erf(`self`). Its name is reserved too.
    fn erfc(self) -> Self;
}

/// The powers of two by which generic functions stay in range. It also seals [`Real`].
pub(crate) trait Range {
    /// From its reciprocal up to it, sums of squares neither overflow nor lose digits.
    const SQUARABLE: Self;
    /// Multiplying or dividing by this brings any other number into that range.
    const RESCALE: Self;
}

impl Range for f32 {
    const SQUARABLE: Self = Self::from_bits((127 + 50) << 23);
    const RESCALE: Self = Self::from_bits((127 + 100) << 23);
}

impl Range for f64 {
    const SQUARABLE: Self = Self::from_bits((1023 + 400) << 52);
    const RESCALE: Self = Self::from_bits((1023 + 700) << 52);
}

/// Methods that pass their arguments to a function. Unless a type is given, each is `Self`.
macro_rules! forward {
    ($($method:ident($($argument:ident $(: $type:ty)?),*) $(-> $result:ty)? => $function:expr,)+) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: forward!(@type $($type)?))*) -> forward!(@type $($result)?) {
            $function(self $(, $argument)*)
        }
    )+};
    (@type) => { Self };
    (@type $type:ty) => { $type };
}

macro_rules! real {
    ($type:ident, $instructions:path, $functions:path, $quick_recip:path, $positive_part:path) => {
        const _: () = {
            use {$functions as functions, $instructions as instructions};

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
                    copysign(sign) => $type::copysign,
                    is_nan() -> bool => $type::is_nan,
                    is_infinite() -> bool => $type::is_infinite,
                    is_finite() -> bool => $type::is_finite,
                    min(other) => $type::min,
                    max(other) => $type::max,
                    positive_part() => $positive_part,
                    sqrt() => instructions::sqrt,
                    quick_recip() => $quick_recip,
                    floor() => instructions::floor,
                    ceil() => instructions::ceil,
                    trunc() => instructions::trunc,
                    round() => instructions::round,
                    round_ties_even() => instructions::round_ties_even,
                    fract() => |x| x - instructions::trunc(x),
                    fmod(divisor) => functions::fmod,
                    rem_euclid(divisor) => maths::rem_euclid,
                    div_euclid(divisor) => maths::div_euclid,
                    rsqrt() => |x| 1.0 / instructions::sqrt(x),
                    cbrt() => functions::cbrt,
                    hypot(other) => maths::hypot,
                    powf(exponent) => functions::powf,
                    exp() => functions::exp,
                    exp2() => functions::exp2,
                    exp_m1() => functions::exp_m1,
                    ln() => functions::ln,
                    ln_1p() => functions::ln_1p,
                    log(base) => |x, base| functions::ln(x) / functions::ln(base),
                    log2() => functions::log2,
                    log10() => functions::log10,
                    sin() => functions::sin,
                    cos() => functions::cos,
                    tan() => functions::tan,
                    asin() => functions::asin,
                    acos() => functions::acos,
                    atan() => functions::atan,
                    atan2(x) => functions::atan2,
                    sinh() => functions::sinh,
                    cosh() => functions::cosh,
                    tanh() => functions::tanh,
                    asinh() => functions::asinh,
                    acosh() => functions::acosh,
                    atanh() => functions::atanh,
                    erf() => functions::erf,
                    erfc() => functions::erfc,
                    powi(exponent: i32) => maths::powi,
                    sin_cos() -> (Self, Self) => functions::sin_cos,
                }
            }
        };
    };
}

#[cfg(sm_80)]
real!(f32, arch::F32Math, maths::single, arch::quick_recip_f32, arch::positive_part_f32);
#[cfg(not(sm_80))]
real!(f32, arch::F32Math, maths::single, arch::quick_recip_f32, maths::positive_part);
real!(f64, arch::F64Math, maths::double, arch::quick_recip_f64, maths::positive_part);
