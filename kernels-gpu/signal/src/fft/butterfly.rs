//! Transforms of up to 16 points, in one thread's registers.

use super::Arithmetic;
use super::roots::{powers, rounded};
use inbounds_device::prelude::*;

#[inline(always)]
fn over_j<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, -z.re)
}

/// The transform of 1, 2 or 4 points, or of an odd number.
#[inline(always)]
fn plain<T: Real, const R: usize>(x: [Complex<T>; R]) -> [Complex<T>; R]
where
    Complex<T>: Arithmetic<T>,
{
    let mut out = x;
    if const { R == 2 } {
        (out[0], out[1]) = (x[0] + x[1], x[0] - x[1]);
    } else if const { R == 4 } {
        let (sums, gaps) = ([x[0] + x[2], x[1] + x[3]], [x[0] - x[2], over_j(x[1] - x[3])]);
        (out[0], out[1]) = (sums[0] + sums[1], gaps[0] + gaps[1]);
        (out[2], out[3]) = (sums[0] - sums[1], gaps[0] - gaps[1]);
    } else {
        // Points `j` and `R - j` share their cosine and their sine, and so do the results `k` and `R - k`.
        unroll!(j in 0..R / 2 => out[0] = out[0] + (x[j + 1] + x[R - 1 - j]));
        unroll!(k in 0..R / 2 => {
            let (mut even, mut odd) = (x[0], x[0]);
            unroll!(j in 0..R / 2 => {
                let root = rounded::<T>(const { powers::<R>() }[(j + 1) * (k + 1) % R]);
                let (sum, gap) = (x[j + 1] + x[R - 1 - j], x[j + 1] - x[R - 1 - j]);
                even = sum.mul_real_add(root.re, even);
                odd = if j == 0 { gap * root.im } else { gap.mul_real_add(root.im, odd) };
            });
            (out[k + 1], out[R - 1 - k]) = (even - over_j(odd), even + over_j(odd));
        });
    }
    out
}

/// The transform of `R` points, as `B` of `A` points and then `A` of `B`.
///
/// If the two share no factor, it is Good and Thomas's form, which has no twiddle factors. Else it is Cooley and Tukey's.
#[inline(always)]
pub(super) fn butterfly<T: Real, const R: usize, const A: usize, const B: usize>(
    x: [Complex<T>; R],
) -> [Complex<T>; R]
where
    Complex<T>: Arithmetic<T>,
{
    const { assert!(R == A * B) };
    let is_coprime = const { !B.is_multiple_of(A) };
    let mut halfway = [[x[0]; B]; A];
    unroll!(b in 0..B => {
        let mut column = [x[0]; A];
        unroll!(a in 0..A => column[a] = x[(a * B + if is_coprime { b * A } else { b }) % R]);
        let column = plain(column);
        unroll!(a in 0..A => halfway[a][b] = match a * b {
            power if is_coprime || power == 0 => column[a],
            power if 4 * power == R => over_j(column[a]),
            power => column[a].fused_mul(rounded(const { powers::<R>() }[power])),
        });
    });
    unroll!(a in 0..A => halfway[a] = plain(halfway[a]));
    let mut out = x;
    unroll!(k in 0..R => out[k] = halfway[k % A][if is_coprime { k % B } else { k / A }]);
    out
}
