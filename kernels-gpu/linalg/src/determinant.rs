//! The determinant, from a factorisation.

use super::scalar::{Part, Scalar};
use super::{Batch, N};
use core::f64::consts::LN_2;
use inbounds_device::prelude::*;

const THREADS: usize = 128;

/// `slogdet`: the determinant's sign or phase, and the logarithm of its magnitude. They are 0 and -inf for a singular
/// matrix. A thread takes a matrix.
#[kernel(threads = THREADS, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_determinant<T: Scalar>(
    factors: View<T, (Batch, N, N)>,
    pivots: View<i32, (Batch, N)>,
    sign: TileMut<T, Batch, Tile1<THREADS>>,
    logarithm: TileMut<T::Part, Batch, Tile1<THREADS>>,
) {
    for cell in sign.cells() {
        let (factors, pivots) = (factors.at(cell.index()), pivots.at(cell.index()));
        // Multiply U's diagonal. Against overflow, the product is kept near 1 with a separate binary exponent.
        let (mut product, mut exponent, mut is_singular) = (Complex::<f64>::ONE, 0, false);
        let mut normalise = |value: Complex<f64>| {
            let scale = value.abs1().scale_to_one();
            exponent -= (scale.to_bits() >> 52) as i32 - 1023;
            value * scale
        };
        for at in 0..pivots.shape().0 {
            let pivot = normalise(factors.get((N(at), N(at))).widen());
            is_singular |= pivot == Complex::ZERO;
            let is_swapped = pivots.get(N(at)) as usize != at + 1;
            product = normalise(product.times(if is_swapped { -pivot } else { pivot }));
        }
        let size = if is_singular { 0.0 } else { Real::sqrt(product.norm_sqr()) };
        cell.set(if is_singular { T::ZERO } else { T::narrow(product / size) });
        let total = Real::mul_add(f64::from(exponent), LN_2, Real::ln(size));
        logarithm.set(cell.index_in_tile(), Real::from_f64(total));
    }
}
