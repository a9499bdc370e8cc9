//! How each type is multiplied on the warp-level tensor cores.

use super::{Number, Options, Sum};
use inbounds_device::mma::{Accumulator, Factor, FragmentA, FragmentB, Operand};
use inbounds_device::prelude::*;

/// A warp's accumulators. Only complex products and precision `split` use the second.
pub(crate) type Sums<F, const TM: usize, const TN: usize> =
    [Accumulator<<F as Factor>::Sum, TM, TN>; 2];

/// How operands stored as `T` are multiplied by `mma.sync` instructions of type `Self`.
pub trait Multiplies<T: Operand + Number>: Factor {
    /// Accumulates one step of K. Each operand has a fragment for each of its parts.
    fn step<const TM: usize, const TN: usize, const PARTS: usize>(
        sums: &mut Sums<Self, TM, TN>,
        a: &[FragmentA<T, TM>; PARTS],
        w: &[FragmentB<T, TN>; PARTS],
        options: &Options,
    );

    /// Combines an element's two accumulators into its value.
    fn total<const PARTS: usize>(first: Self::Sum, second: Self::Sum) -> T::Sum;
}

impl<T: Factor + Number<Sum = <T as Factor>::Sum>> Multiplies<T> for T {
    /// With a high, a middle and a low part of 8 bits each, six of the nine products reach an `f32`'s last bit. The
    /// tensor cores truncate as they accumulate, which is harmless in the five small ones.
    #[inline(always)]
    fn step<const TM: usize, const TN: usize, const PARTS: usize>(
        [large, small]: &mut Sums<T, TM, TN>,
        a: &[FragmentA<T, TM>; PARTS],
        w: &[FragmentB<T, TN>; PARTS],
        _: &Options,
    ) {
        if const { PARTS == 1 } {
            return large.add_product(&a[0], &w[0]);
        }
        large.add_product_rounded(&a[0], &w[0]);
        unroll!(i in 0..PARTS => unroll!(j in 0..PARTS => if (1..PARTS).contains(&(i + j)) {
            small.add_product(&a[i], &w[j]);
        }));
    }

    #[inline(always)]
    fn total<const PARTS: usize>(
        large: <T as Factor>::Sum,
        small: <T as Factor>::Sum,
    ) -> <T as Number>::Sum {
        if PARTS == 1 { large } else { add_small(large, small) }
    }
}

/// `large + small`, or `large` if it is infinite or NaN. The small products are then unusable: infinity times a small
/// part, which can be zero or of either sign, would turn an infinite result into NaN.
#[inline(always)]
pub(super) fn add_small<S: Real>(large: S, small: S) -> S {
    if large.abs() < S::INFINITY { large + small } else { large }
}

/// Where `f64` is fast, its tensor cores match plain `f32` arithmetic, and need far smaller tiles to do so.
impl Multiplies<f32> for f64 {
    #[inline(always)]
    fn step<const TM: usize, const TN: usize, const PARTS: usize>(
        [sums, _]: &mut Sums<f64, TM, TN>,
        a: &[FragmentA<f32, TM>; PARTS],
        w: &[FragmentB<f32, TN>; PARTS],
        _: &Options,
    ) {
        sums.add_product(&a[0].map(f64::from), &w[0].map(f64::from));
    }

    #[inline(always)]
    fn total<const PARTS: usize>(sum: f64, _: f64) -> f32 {
        sum as f32
    }
}

macro_rules! complex {
    ($($part:ty),+) => {$(
        impl Multiplies<Complex<$part>> for f64 {
            #[inline(always)]
            fn step<const TM: usize, const TN: usize, const PARTS: usize>(
                [re, im]: &mut Sums<f64, TM, TN>,
                a: &[FragmentA<Complex<$part>, TM>; PARTS],
                w: &[FragmentB<Complex<$part>, TN>; PARTS],
                options: &Options,
            ) {
                let imaginary = |which| move |z: Complex<$part>| f64::from(z.conjugate_if(options.conjugates(which)).im);
                let (a_re, a_im) = (a[0].map(|z| f64::from(z.re)), a[0].map(imaginary(0)));
                let (w_re, w_im) = (w[0].map(|z| f64::from(z.re)), w[0].map(imaginary(1)));
                re.add_product(&a_re, &w_re);
                im.add_product(&a_im, &w_re);
                im.add_product(&a_re, &w_im);
                // Negate by an integer XOR of the sign bit, which keeps the `f64` units free.
                re.add_product(&a_im, &w_im.map(|x| Complex::new(0.0, x).conjugate_if(true).im));
            }

            #[inline(always)]
            fn total<const PARTS: usize>(re: f64, im: f64) -> Complex<$part> {
                Complex::new(re as $part, im as $part)
            }
        }
    )+};
}

complex!(f32, f64);
