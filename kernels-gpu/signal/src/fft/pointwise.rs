//! The steps before and between transforms that are not fused into them.

use super::roots::{root, rounded};
use super::{Frequency, Inner, Line, Outer, Place, Point, by_parts};
use inbounds_device::prelude::*;

/// Those of each block here.
const THREADS: usize = 128;

#[inline(always)]
fn widened<T: Real>(value: Complex<T>) -> Complex<f64> {
    Complex::new(value.re.into(), value.im.into())
}

/// A step of Bluestein's method: each line of `complex` or else of `real`, or its conjugate, times `factors`, and then
/// its parts times those of `scale`. Lines are cut or padded with zeros to fit `out`.
#[kernel(threads = THREADS, dependent_launch, instances(<f32, f64>, <f64, f64>, <f64, f32>))]
pub fn modulate<T: Real, O: Real>(
    complex: Option<View<Complex<T>, (Outer, Line, Point)>>,
    real: Option<View<T, (Outer, Line, Point)>>,
    conjugates: bool,
    factors: View<Complex<f64>, Place>,
    scale: Complex<f64>,
    out: TileMut<Complex<O>, (Outer, Line, Frequency)>,
) where
    Complex<T>: Element,
    Complex<O>: Element,
{
    for cell in out.cells() {
        let (outer, line, Frequency(point)) = cell.index();
        let at = (outer, line, Point(point));
        let value = match (complex, real) {
            (Some(complex), _) => complex.try_get(at),
            (_, real) => real.and_then(|real| real.try_get(at)).map(|re| Complex::new(re, T::ZERO)),
        };
        let value = value.map_or(Complex::new(0.0, 0.0), widened);
        let value = if conjugates { value.conj() } else { value };
        cell.set(rounded(by_parts(value.fused_mul(factors.get(Place(point))), scale)));
    }
}

/// Each line, of 3 points or more, less its mean and times a symmetric Hann window whose sum is 1.
#[kernel(threads = THREADS, instances(<f32>, <f64>))]
pub fn window_lines<T: Real>(
    x: View<Complex<T>, (Outer, Inner, Point)>,
    out: TileMut<Complex<f64>, (Outer, Inner, Point), Tile3<1, 1, WHOLE>>,
    of_warps: Shared<[Complex<f64>; THREADS / warp::SIZE]>,
) where
    Complex<T>: Element,
{
    let ((outer, inner, _), (.., Point(len))) = (out.origin(), out.shape());
    let (x, out) = (x.at(outer).at(inner), out.at(Outer(0)).at(Inner(0)));
    let own =
        block::share(len).fold(Complex::new(0.0, 0.0), |sum, n| sum + widened(x.get(Point(n))));
    let mean = block::reduce(own, |a, b| a + b, of_warps) / len as f64;
    for n in block::share(len) {
        let weight = (1.0 - root(n as u64, len as u64 - 1).re) / (len - 1) as f64;
        out.set(Point(n), (widened(x.get(Point(n))) - mean) * weight);
    }
}
