//! The real and complex types that products are stored in and summed in.

use super::Smooth;
use super::epilogue::activate;
use inbounds_device::prelude::*;

/// An element of a result.
pub trait Number: Element {
    /// Its accumulator's type.
    type Sum: Sum;

    /// The same value.
    fn to_sum(self) -> Self::Sum;
    /// The nearest value.
    fn from_sum(sum: Self::Sum) -> Self;
}

/// `f32`, `f64` or their complex types.
pub trait Sum: Number<Sum = Self> {
    /// 1.
    const ONE: Self;

    /// `self + other`.
    fn plus(self, other: Self) -> Self;
    /// `self * factor + term`.
    fn fma(self, factor: Self, term: Self) -> Self;
    /// `self * alpha + term`, in which an `alpha` of 1 leaves an infinite part infinite.
    fn scale_add(self, alpha: Self, term: Self) -> Self;
    /// Its conjugate if `conjugates`, and else itself.
    fn conjugate_if(self, conjugates: bool) -> Self;
    /// Applies the [`Pointwise`](super::Pointwise) numbered `code`. Complex numbers have only the identity.
    fn activate<const LEN: usize>(code: u32, values: &mut [Self; LEN]);
}

macro_rules! floats {
    ($($type:ty),+) => {$(
        impl Number for $type {
            type Sum = <Self as Float>::Wide;

            #[inline(always)]
            fn to_sum(self) -> Self::Sum {
                self.widen()
            }

            #[inline(always)]
            fn from_sum(sum: Self::Sum) -> Self {
                Self::round_from(sum)
            }
        }
    )+};
}

floats!(bf16, f16, f32, f64);

impl<T: Smooth + Number<Sum = T>> Sum for T {
    const ONE: Self = <T as Real>::ONE;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn fma(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    #[inline(always)]
    fn scale_add(self, alpha: Self, term: Self) -> Self {
        self.mul_add(alpha, term)
    }

    #[inline(always)]
    fn conjugate_if(self, _: bool) -> Self {
        self
    }

    #[inline(always)]
    fn activate<const LEN: usize>(code: u32, values: &mut [Self; LEN]) {
        activate(code, values);
    }
}

macro_rules! complex {
    ($($part:ty),+) => {$(
        impl Number for Complex<$part> {
            type Sum = Self;

            #[inline(always)]
            fn to_sum(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_sum(sum: Self) -> Self {
                sum
            }
        }

        impl Sum for Complex<$part> {
            const ONE: Self = Self::new(1.0, 0.0);

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn fma(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }

            #[inline(always)]
            fn scale_add(self, alpha: Self, term: Self) -> Self {
                if alpha == Self::ONE { self + term } else { self.fma(alpha, term) }
            }

            #[inline(always)]
            fn conjugate_if(self, conjugates: bool) -> Self {
                let sign = if conjugates { <$part>::to_bits(-0.0) } else { 0 };
                Self::new(self.re, <$part>::from_bits(self.im.to_bits() ^ sign))
            }

            #[inline(always)]
            fn activate<const LEN: usize>(_: u32, _: &mut [Self; LEN]) {}
        }
    )+};
}

complex!(f32, f64);
