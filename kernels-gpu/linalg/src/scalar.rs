//! Arithmetic that is the same for real and complex entries.

use core::ops::{Add, Neg};
use inbounds_device::prelude::*;

/// `f32`, `f64` or their complex types.
pub trait Scalar: Element + Add<Output = Self> + Neg<Output = Self> {
    /// The type of each part.
    type Part: Part;
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// NaN in each part.
    const NAN: Self;

    /// `|re| + |im|`, by which LAPACK picks pivots.
    fn abs1(self) -> Self::Part;
    /// `self - a * b`.
    fn sub_product(self, a: Self, b: Self) -> Self;
    /// The complex conjugate, if it `is_wanted`.
    fn conj_if(self, is_wanted: bool) -> Self;
    /// `self * other`.
    fn times(self, other: Self) -> Self;
    /// `self * factor`.
    fn scaled(self, factor: Self::Part) -> Self;
    /// Nearly `1 / self`, for a magnitude whose square is neither near overflow nor near underflow.
    fn approx_recip(self) -> Self;
    /// The same number.
    fn widen(self) -> Complex<f64>;
    /// The nearest number, if the imaginary part allows one.
    fn narrow(value: Complex<f64>) -> Self;
}

/// `f32` or `f64`.
pub trait Part: Real {
    /// An unsigned integer of the same width.
    type Bits: Bits;

    /// The bits without the sign. They are ordered as magnitudes are, with NaN above all.
    fn pivot_key(self) -> Self::Bits;
    /// The power of two that brings `self` nearest to 1, among those that are normal numbers.
    fn scale_to_one(self) -> Self;
}

/// `u32` or `u64`.
pub trait Bits: Element + Ord {
    /// The largest of any lane's.
    fn warp_max(self) -> Self;
}

impl Bits for u32 {
    #[inline(always)]
    fn warp_max(self) -> Self {
        warp::max(self)
    }
}

impl Bits for u64 {
    #[inline(always)]
    fn warp_max(self) -> Self {
        let high = warp::max((self >> 32) as u32);
        let low = warp::max(if (self >> 32) as u32 == high { self as u32 } else { 0 });
        u64::from(high) << 32 | u64::from(low)
    }
}

macro_rules! scalars {
    ($($real:ident: $bits:ident),+) => {$(
        impl Part for $real {
            type Bits = $bits;

            #[inline(always)]
            fn pivot_key(self) -> $bits {
                self.to_bits() & ($bits::MAX >> 1)
            }

            #[inline(always)]
            fn scale_to_one(self) -> Self {
                const FRACTION: u32 = $real::MANTISSA_DIGITS - 1;
                const TOP: u32 = 2 * $real::MAX_EXP as u32 - 2;
                let exponent = ((self.pivot_key() >> FRACTION) as u32).min(TOP - 1);
                $real::from_bits(((TOP - exponent) as $bits) << FRACTION)
            }
        }

        impl Scalar for $real {
            type Part = $real;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NAN: Self = $real::NAN;

            #[inline(always)]
            fn abs1(self) -> $real {
                self.abs()
            }

            #[inline(always)]
            fn sub_product(self, a: Self, b: Self) -> Self {
                Real::mul_add(-a, b, self)
            }

            #[inline(always)]
            fn conj_if(self, _: bool) -> Self {
                self
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }

            #[inline(always)]
            fn scaled(self, factor: $real) -> Self {
                self * factor
            }

            #[inline(always)]
            fn approx_recip(self) -> Self {
                self.quick_recip()
            }

            #[inline(always)]
            fn widen(self) -> Complex<f64> {
                Complex::new(self.into(), 0.0)
            }

            #[inline(always)]
            fn narrow(value: Complex<f64>) -> Self {
                Real::from_f64(value.re)
            }
        }

        impl Scalar for Complex<$real> {
            type Part = $real;
            const ZERO: Self = Complex::new(0.0, 0.0);
            const ONE: Self = Complex::new(1.0, 0.0);
            const NAN: Self = Complex::new($real::NAN, $real::NAN);

            #[inline(always)]
            fn abs1(self) -> $real {
                self.re.abs() + self.im.abs()
            }

            #[inline(always)]
            fn sub_product(self, a: Self, b: Self) -> Self {
                (-a).mul_add(b, self)
            }

            #[inline(always)]
            fn conj_if(self, is_wanted: bool) -> Self {
                if is_wanted { self.conj() } else { self }
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.fused_mul(other)
            }

            #[inline(always)]
            fn scaled(self, factor: $real) -> Self {
                self * factor
            }

            #[inline(always)]
            fn approx_recip(self) -> Self {
                // Adding -0 changes no number, so the compiler drops it.
                self.conj() * self.norm_sqr_add(-0.0).quick_recip()
            }

            #[inline(always)]
            fn widen(self) -> Complex<f64> {
                Complex::new(self.re.into(), self.im.into())
            }

            #[inline(always)]
            fn narrow(value: Complex<f64>) -> Self {
                Complex::new(Real::from_f64(value.re), Real::from_f64(value.im))
            }
        }
    )+};
}

scalars!(f32: u32, f64: u64);

/// Divides by one number, with no branch, and with no overflow unless the quotient is near it.
#[derive(Clone, Copy)]
pub(super) struct Divisor<T: Scalar> {
    scale: T::Part,
    scaled: T,
    inverse: T,
}

impl<T: Scalar> Divisor<T> {
    /// Dividing by 0 changes nothing, as LAPACK leaves the column of a zero pivot unscaled.
    #[inline(always)]
    pub(super) fn new(value: T) -> Self {
        let value = if value == T::ZERO { T::ONE } else { value };
        let scale = value.abs1().scale_to_one();
        let scaled = value.scaled(scale);
        Self { scale, scaled, inverse: scaled.approx_recip() }
    }

    /// `x / x` is exactly 1, so that one of two equal rows cancels to 0. For a real number, correcting the first
    /// quotient by its residual ensures that.
    #[inline(always)]
    pub(super) fn divide(&self, value: T) -> T {
        let value = value.scaled(self.scale);
        let guess = value.times(self.inverse);
        let quotient = guess.sub_product(-value.sub_product(guess, self.scaled), self.inverse);
        let is_complex = size_of::<T>() > size_of::<T::Part>();
        if is_complex && value == self.scaled { T::ONE } else { quotient }
    }
}
