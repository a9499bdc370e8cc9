//! Fused arithmetic and elementary functions of complex numbers.

use crate::Real;
use core::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_E};
use num_complex::Complex;

/// Fused arithmetic for `Complex<f32>` and `Complex<f64>`, and the functions that [`Complex`] has only with `std`.
///
/// The operators of `Complex` round each product and sum, so `a * b + c` is eight instructions, where
/// [`mul_add`](Self::mul_add) is four.
///
/// The other functions have the names and the branch cuts of `Complex`'s own. Where the type of the parts is not
/// generic the simulator calls those instead, which lose more digits and overflow sooner.
///
/// ```
/// use inbounds_device::prelude::*;
///
/// #[kernel(threads = 256)]
/// pub fn rotate(phase: View<f32, Row>, z: TileMut<Complex<f32>, Row>) {
///     for cell in z.cells() {
///         cell.set(cell.get().fused_mul(Complex::cis(phase.get(cell.index()))));
///     }
/// }
/// ```
#[expect(private_bounds, reason = "it seals the trait")]
pub trait ComplexMath<T: Real>: Sealed + Copy {
    /// `self * factor + term`, in four fused multiply-adds.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// `self * factor`, in two multiplications and two fused multiply-adds.
    fn fused_mul(self, factor: Self) -> Self;
    /// `self * factor + term` for a real `factor`, in two fused multiply-adds.
    fn mul_real_add(self, factor: T, term: Self) -> Self;
    /// `self.norm_sqr() + term`, in two fused multiply-adds.
    fn norm_sqr_add(self, term: T) -> T;

    /// e to the power of i `phase`.
    fn cis(phase: T) -> Self;
    /// The number with that magnitude and phase.
    fn from_polar(norm: T, phase: T) -> Self;
    /// The magnitude and the phase.
    fn to_polar(self) -> (T, T);
    /// The magnitude, with no overflow on the way.
    fn norm(self) -> T;
    /// The phase, from -π to π.
    fn arg(self) -> T;
    /// `1 / self`, with no overflow on the way.
    fn finv(self) -> Self;
    /// `self / divisor`, by [`finv`](Self::finv).
    fn fdiv(self, divisor: Self) -> Self;

    /// The principal square root.
    fn sqrt(self) -> Self;
    /// The principal cube root.
    fn cbrt(self) -> Self;
    /// `self` to a real power.
    fn powf(self, exponent: T) -> Self;
    /// `self` to a complex power.
    fn powc(self, exponent: Self) -> Self;
    /// e to the power of `self`.
    fn exp(self) -> Self;
    /// 2 to the power of `self`.
    fn exp2(self) -> Self;
    /// `base` to the power of `self`.
    fn expf(self, base: T) -> Self;
    /// The principal natural logarithm.
    fn ln(self) -> Self;
    /// The principal logarithm to `base`.
    fn log(self, base: T) -> Self;
    /// The principal logarithm to base 2.
    fn log2(self) -> Self;
    /// The principal logarithm to base 10.
    fn log10(self) -> Self;

    /// The sine.
    fn sin(self) -> Self;
    /// The cosine.
    fn cos(self) -> Self;
    /// The tangent.
    fn tan(self) -> Self;
    /// The principal arcsine.
    fn asin(self) -> Self;
    /// The principal arccosine.
    fn acos(self) -> Self;
    /// The principal arctangent.
    fn atan(self) -> Self;
    /// The hyperbolic sine.
    fn sinh(self) -> Self;
    /// The hyperbolic cosine.
    fn cosh(self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;
    /// The principal inverse hyperbolic sine.
    fn asinh(self) -> Self;
    /// The principal inverse hyperbolic cosine.
    fn acosh(self) -> Self;
    /// The principal inverse hyperbolic tangent.
    fn atanh(self) -> Self;
}

trait Sealed {}

impl<T: Real> Sealed for Complex<T> {}

impl<T: Real> ComplexMath<T> for Complex<T> {
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self::new(
            (-self.im).mul_add(factor.im, self.re.mul_add(factor.re, term.re)),
            self.im.mul_add(factor.re, self.re.mul_add(factor.im, term.im)),
        )
    }

    #[inline(always)]
    fn fused_mul(self, factor: Self) -> Self {
        Self::new(
            (-self.im).mul_add(factor.im, self.re * factor.re),
            self.im.mul_add(factor.re, self.re * factor.im),
        )
    }

    #[inline(always)]
    fn mul_real_add(self, factor: T, term: Self) -> Self {
        Self::new(self.re.mul_add(factor, term.re), self.im.mul_add(factor, term.im))
    }

    #[inline(always)]
    fn norm_sqr_add(self, term: T) -> T {
        self.im.mul_add(self.im, self.re.mul_add(self.re, term))
    }

    #[inline]
    fn cis(phase: T) -> Self {
        let (sin, cos) = phase.sin_cos();
        Self::new(cos, sin)
    }

    #[inline]
    fn from_polar(norm: T, phase: T) -> Self {
        scaled(Self::cis(phase), norm)
    }

    #[inline]
    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    #[inline]
    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    #[inline]
    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    #[inline]
    fn finv(self) -> Self {
        let norm = self.norm();
        Self::new(self.re / norm / norm, -self.im / norm / norm)
    }

    #[inline]
    fn fdiv(self, divisor: Self) -> Self {
        self.fused_mul(divisor.finv())
    }

    #[inline]
    fn sqrt(self) -> Self {
        // 1. The larger part is sqrt((|re| + |z|) / 2). Scaling by an even power of two keeps that sum in range.
        let is_small = self.re.abs().max(self.im.abs()) < T::ONE / T::SQUARABLE;
        let (before, after) = match is_small {
            true => (T::SQUARABLE * T::SQUARABLE, T::ONE / T::SQUARABLE),
            false => (T::from_f64(0.25), T::from_f64(2.0)),
        };
        let (z, half) = (scaled(self, before), T::from_f64(0.5));
        let large = ((z.re.abs() + z.norm()) * half).sqrt() * after;
        // 2. Twice the product of the parts is `im`.
        let is_limit = large == T::ZERO || self.im.is_infinite();
        let small = if is_limit { large } else { self.im.abs() / (large + large) };
        let (re, im) = if self.re < T::ZERO { (small, large) } else { (large, small) };
        Self::new(re, im.copysign(self.im))
    }

    #[inline]
    fn cbrt(self) -> Self {
        polar(self.norm().cbrt(), self.arg() / T::from_f64(3.0))
    }

    #[inline]
    fn powf(self, exponent: T) -> Self {
        if exponent == T::ZERO {
            return Self::new(T::ONE, T::ZERO);
        }
        polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    #[inline]
    fn powc(self, exponent: Self) -> Self {
        if exponent.re == T::ZERO && exponent.im == T::ZERO {
            return Self::new(T::ONE, T::ZERO);
        }
        exponent.fused_mul(self.ln()).exp()
    }

    #[inline]
    fn exp(self) -> Self {
        polar(self.re.exp(), self.im)
    }

    #[inline]
    fn exp2(self) -> Self {
        polar(self.re.exp2(), self.im * T::from_f64(LN_2))
    }

    #[inline]
    fn expf(self, base: T) -> Self {
        polar(base.powf(self.re), self.im * base.ln())
    }

    #[inline]
    fn ln(self) -> Self {
        // Near the unit circle the logarithm needs |z|^2 - 1, whose digits a rounded |z| has lost.
        let (x, y) = (self.re.abs(), self.im.abs());
        let excess = (if x < y { Self::new(y, x) } else { self }).norm_sqr_add(-T::ONE);
        let half = T::from_f64(0.5);
        let re = if excess.abs() < half { half * excess.ln_1p() } else { self.norm().ln() };
        Self::new(re, self.arg())
    }

    #[inline]
    fn log(self, base: T) -> Self {
        scaled(self.ln(), T::ONE / base.ln())
    }

    #[inline]
    fn log2(self) -> Self {
        scaled(self.ln(), T::from_f64(LOG2_E))
    }

    #[inline]
    fn log10(self) -> Self {
        scaled(self.ln(), T::from_f64(LOG10_E))
    }

    #[inline]
    fn sin(self) -> Self {
        over_i(times_i(self).sinh())
    }

    #[inline]
    fn cos(self) -> Self {
        times_i(self).cosh()
    }

    #[inline]
    fn tan(self) -> Self {
        over_i(times_i(self).tanh())
    }

    // This, `acos` and `acosh` are Kahan's formulas, in which nothing cancels and a zero's sign picks the side of a cut.
    #[inline]
    fn asin(self) -> Self {
        let (a, b) = (Self::new(T::ONE - self.re, -self.im).sqrt(), plus(self, T::ONE).sqrt());
        Self::new(self.re.atan2(a.fused_mul(b).re), conj(a).fused_mul(b).im.asinh())
    }

    #[inline]
    fn acos(self) -> Self {
        let (a, b) = (Self::new(T::ONE - self.re, -self.im).sqrt(), plus(self, T::ONE).sqrt());
        Self::new(T::from_f64(2.0) * a.re.atan2(b.re), conj(b).fused_mul(a).im.asinh())
    }

    #[inline]
    fn atan(self) -> Self {
        over_i(times_i(self).atanh())
    }

    #[inline]
    fn sinh(self) -> Self {
        let (sin, cos) = self.im.sin_cos();
        Self::new(self.re.sinh() * cos, product(self.re.cosh(), sin))
    }

    #[inline]
    fn cosh(self) -> Self {
        let (sin, cos) = self.im.sin_cos();
        Self::new(self.re.cosh() * cos, product(self.re.sinh(), sin))
    }

    #[inline]
    fn tanh(self) -> Self {
        // (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), with cosh^2 x divided out so that nothing overflows.
        let ((sin, cos), tanh) = (self.im.sin_cos(), self.re.tanh());
        let sech = T::ONE / self.re.cosh();
        let denominator = Self::new(tanh, cos * sech).norm_sqr_add(T::ZERO);
        Self::new(tanh / denominator, sin * sech * (cos * sech) / denominator)
    }

    #[inline]
    fn asinh(self) -> Self {
        over_i(times_i(self).asin())
    }

    #[inline]
    fn acosh(self) -> Self {
        let (a, b) = (plus(self, -T::ONE).sqrt(), plus(self, T::ONE).sqrt());
        Self::new(conj(a).fused_mul(b).re.asinh(), T::from_f64(2.0) * a.im.atan2(b.re))
    }

    #[inline]
    fn atanh(self) -> Self {
        // The function is odd, so take the right half plane. There it is ln((1 + z) / (1 - z)) / 2.
        let (x, y, half) = (self.re.abs(), self.im, T::from_f64(0.5));
        let (gap, distance) = (T::ONE - x, (T::ONE - x).hypot(y));
        let re = match distance < half {
            true => half * ((T::ONE + x).hypot(y).ln() - distance.ln()),
            false => half * half * (x / distance / distance * T::from_f64(4.0)).ln_1p(),
        };
        let im = match distance > T::SQUARABLE {
            true => T::from_f64(FRAC_PI_2).copysign(y),
            false => half * (y + y).atan2(gap.mul_add(T::ONE + x, -y * y)),
        };
        Self::new(re.copysign(self.re), im)
    }
}

/// `from_polar`, in which a `norm` of 0 gives 0 whatever the phase, and a `phase` of 0 a real number.
#[inline(always)]
fn polar<T: Real>(norm: T, phase: T) -> Complex<T> {
    let (sin, cos) =
        (if norm == T::ZERO && !phase.is_finite() { T::ZERO } else { phase }).sin_cos();
    Complex::new(norm * cos, product(norm, sin))
}

/// `size * sin`, which is 0 if `sin` is, even where `size` has overflowed.
#[inline(always)]
fn product<T: Real>(size: T, sin: T) -> T {
    (if sin == T::ZERO { T::ONE.copysign(size) } else { size }) * sin
}

// The operators of `Complex<T>` need a bound that `Real` does not give.

#[inline(always)]
fn scaled<T: Real>(z: Complex<T>, factor: T) -> Complex<T> {
    Complex::new(z.re * factor, z.im * factor)
}

#[inline(always)]
fn plus<T: Real>(z: Complex<T>, term: T) -> Complex<T> {
    Complex::new(z.re + term, z.im)
}

#[inline(always)]
fn conj<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re, -z.im)
}

#[inline(always)]
fn times_i<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(-z.im, z.re)
}

#[inline(always)]
fn over_i<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, -z.re)
}
