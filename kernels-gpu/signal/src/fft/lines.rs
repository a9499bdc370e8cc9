//! The FFT of lines in global memory.

use super::passes::{Ends, Passes, Points, Transform, get_all, set_all};
use super::{
    Arithmetic, Butterfly, End, Inner, Leg, Line, Outer, Place, Start, Strip, Tap, by_parts,
};
use crate::instances;
use inbounds_device::prelude::*;

/// Transforms each line of `complex` or else of `real`, or with `conjugates` of its conjugate.
///
/// The spectrum is multiplied by any `factors`, and if it `scales` its parts by those of `scale`. A line is split into two
/// axes, by the butterflies of the [first pass](Passes::input_shape) or the [last](Passes::output_shape). A tile has whole
/// lines. A `PLAIN` instance takes no `real` and no `factors`, which spares it registers.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, dependent_launch, instances = instances::fft)]
pub fn fft<T: Real, const THREADS: usize, const BLOCKS: usize, const PLAIN: bool>(
    complex: Option<View<Complex<T>, (Outer, Inner, Line, Start, Leg)>>,
    real: Option<View<T, (Outer, Inner, Line, Start, Leg)>>,
    conjugates: bool,
    factors: Option<View<Complex<T>, (Outer, Inner, Line, End, Tap)>>,
    scales: bool,
    scale: Complex<T>,
    out: TileMut<Complex<T>, (Outer, Inner, Line, End, Tap)>,
    passes: Passes,
    twiddles: View<Complex<T>, (Strip, Place), Aligned>,
    butterflies: View<u32, Butterfly>,
    shared: SharedSlice<Complex<T>>,
) where
    Complex<T>: Arithmetic<T>,
{
    let (outer, inner, Line(origin), ..) = out.origin();
    let out = out.at(Outer(0)).at(Inner(0));
    let ends = Global {
        complex: complex.map(|all| all.at(outer).at(inner)),
        real: real.filter(|_| !PLAIN).map(|all| all.at(outer).at(inner)),
        origin,
        conjugates,
        factors: factors.filter(|_| !PLAIN).map(|all| all.at(outer).at(inner)),
        scale: scales.then_some(scale),
        out,
    };
    Transform { passes, twiddles, butterflies, shared }.run(out.shape().0.0, &ends);
}

struct Global<'a, T> {
    complex: Option<View<'a, Complex<T>, (Line, Start, Leg)>>,
    real: Option<View<'a, T, (Line, Start, Leg)>>,
    /// The tile's first line.
    origin: usize,
    conjugates: bool,
    factors: Option<View<'a, Complex<T>, (Line, End, Tap)>>,
    scale: Option<Complex<T>>,
    out: ViewMut<'a, Complex<T>, (Line, End, Tap)>,
}

impl<T: Real> Ends<T> for Global<'_, T>
where
    Complex<T>: Arithmetic<T>,
{
    #[inline(always)]
    fn load<const R: usize>(&self, at: Points, _: impl Fn() -> [Complex<T>; R]) -> [Complex<T>; R] {
        let mut values = [Complex::new(T::ZERO, T::ZERO); R];
        if let Some(complex) = self.complex {
            values = get_all(complex.at(Line(self.origin + at.line)).at(Start(at.first)));
            // The anchor keeps this a branch.
            if self.conjugates && hint::anchor(1) == 1 {
                unroll!(r in 0..R => values[r].im = -values[r].im);
            }
        } else {
            let real = self.real.expect("there is one kind of input");
            let parts: [T; R] = get_all(real.at(Line(self.origin + at.line)).at(Start(at.first)));
            unroll!(r in 0..R => values[r].re = parts[r]);
        }
        values
    }

    #[inline(always)]
    fn store<const R: usize>(&self, at: Points, mut values: [Complex<T>; R]) {
        if let Some(factors) = self.factors {
            let own: [_; R] = get_all(factors.at(Line(self.origin + at.line)).at(End(at.first)));
            unroll!(r in 0..R => values[r] = values[r].fused_mul(own[r]));
        }
        if let Some(scale) = self.scale {
            unroll!(r in 0..R => values[r] = by_parts(values[r], scale));
        }
        set_all(self.out.at(Line(at.line)).at(End(at.first)), values);
    }
}
