//! tanh, sigmoid and GELU.
//!
//! A division branches, so with `Real`'s functions a thread would work through its values one at a time.
//! The `f32` forms here have no branch and no division, and are within 4 epsilons of the true
//! value. Their polynomials are least-squares fits of the relative error at Chebyshev nodes, highest
//! power first.

use core::f32::consts::LOG2_E;
use core::f64::consts::FRAC_1_SQRT_2;
use inbounds_device::prelude::*;

/// A float type with the smooth activations. Each passes NaN on.
pub trait Smooth: Real {
    /// tanh x.
    fn smooth_tanh(self) -> Self;
    /// 1 / (1 + e^-x).
    fn sigmoid(self) -> Self;
    /// x times the standard normal distribution function of x.
    fn gelu(self) -> Self;
}

// One copy of each serves every value: inlined, they would be most of a kernel.
impl Smooth for f64 {
    #[inline(never)]
    fn smooth_tanh(self) -> Self {
        Real::tanh(self)
    }

    #[inline(never)]
    fn sigmoid(self) -> Self {
        1.0 / (1.0 + Real::exp(-self))
    }

    #[inline(never)]
    fn gelu(self) -> Self {
        // Unlike 1 + erf, erfc keeps its digits for negative x.
        if self == Self::NEG_INFINITY {
            0.0
        } else {
            0.5 * self * Real::erfc(-self * FRAC_1_SQRT_2)
        }
    }
}

impl Smooth for f32 {
    #[inline(always)]
    fn smooth_tanh(self) -> Self {
        /// (tanh(x) / x - 1) / x^2, in x^2, for |x| up to 0.6.
        const NEAR_ZERO: [f32; 5] =
            [-6.2620584e-3, 2.1105831e-2, -5.3872783e-2, 1.3332906e-1, -3.333333e-1];
        let square = self * self;
        let near = fma(self * square, polynomial(NEAR_ZERO, square), self);
        let decay = exp_negative(2.0 * self.abs());
        let far = fma(-2.0 * decay, reciprocal(1.0 + decay), 1.0).copysign(self);
        if self.abs() >= 0.6 { far } else { near }
    }

    #[inline(always)]
    fn sigmoid(self) -> Self {
        let decay = exp_negative(self.abs());
        let numerator = if self >= 0.0 { 1.0 } else { decay };
        if self.is_nan() { self } else { numerator * reciprocal(1.0 + decay) }
    }

    #[inline(always)]
    fn gelu(self) -> Self {
        /// The normal tail past x, over t e^(-x^2 / 2), in t = 1 / (1 + x / 4), for x up to 15.
        const TAIL: [f32; 11] = [
            -1.1812551e-2,
            8.736997e-2,
            -2.492605e-1,
            3.355146e-1,
            -2.4769463e-1,
            1.9178568e-1,
            8.362719e-3,
            9.475881e-2,
            9.131026e-2,
            9.99383e-2,
            9.9727325e-2,
        ];
        let size = self.abs().min(15.0);
        let t = reciprocal(fma(size, 0.25, 1.0));
        let square = size * size;
        let bell = exp_negative(0.5 * square);
        // The square's rounding error would grow in the exponent.
        let bell = fma(-0.5 * fma(size, size, -square), bell, bell);
        let lost = size * t * polynomial(TAIL, t) * bell;
        (if self < 0.0 { 0.0 } else { self }) - lost
    }
}

#[inline(always)]
fn fma(a: f32, b: f32, c: f32) -> f32 {
    Real::mul_add(a, b, c)
}

#[inline(always)]
fn polynomial<const LEN: usize>(coefficients: [f32; LEN], x: f32) -> f32 {
    let mut sum = coefficients[0];
    unroll!(i in 0..LEN - 1 => sum = fma(sum, x, coefficients[i + 1]));
    sum
}

/// e^-x, for x from 0 to infinity.
#[inline(always)]
fn exp_negative(x: f32) -> f32 {
    /// (e^r - 1) / r, for |r| up to ln(2) / 2.
    const REDUCED: [f32; 6] =
        [1.388142e-3, 8.369072e-3, 4.166725e-2, 1.6666506e-1, 4.9999997e-1, 1.0];
    /// Adding this leaves the nearest integer in the low bits.
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    /// ln 2 in two parts, the first with few bits.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    /// The scale is built 2^64 too large, so that subnormal results round properly.
    const UNDO: f32 = f32::from_bits((127 - 64) << 23);
    let x = x.min(110.0);
    let shifted = fma(x, -LOG2_E, ROUND);
    let n = shifted - ROUND;
    let r = fma(n, -LN_2[1], fma(n, -LN_2[0], -x));
    let scale = f32::from_bits(shifted.to_bits().wrapping_add(127 + 64) << 23);
    fma(r, polynomial(REDUCED, r), 1.0) * scale * UNDO
}

/// 1 / x, for x from 1 to 5: a guess within 13% from the bits, then Newton's steps.
#[inline(always)]
fn reciprocal(x: f32) -> f32 {
    let mut y = f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(x.to_bits()));
    unroll!(_ in 0..3 => y = fma(fma(-x, y, 1.0), y, y));
    y
}

#[cfg(test)]
mod tests {
    use super::Smooth;

    #[test]
    fn the_f32_forms_are_within_four_epsilons_at_every_magnitude() {
        for x in (0..=u32::MAX)
            .step_by(1021)
            .map(f32::from_bits)
            .chain([f32::INFINITY, f32::NEG_INFINITY])
        {
            let wide = f64::from(x);
            let pairs = [
                (x.smooth_tanh(), wide.smooth_tanh()),
                (x.sigmoid(), wide.sigmoid()),
                (x.gelu(), wide.gelu()),
            ];
            for (which, (got, exact)) in pairs.into_iter().enumerate() {
                let (got, floor) = (f64::from(got), f64::from(f32::MIN_POSITIVE));
                let close =
                    (got - exact).abs() <= 4.0 * f64::from(f32::EPSILON) * exact.abs().max(floor);
                assert!(
                    close || got == exact || got.is_nan() && exact.is_nan(),
                    "{which} of {x:e}: {got:e}, not {exact:e}"
                );
            }
        }
    }
}
