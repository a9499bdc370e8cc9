//! The Fourier transform, by RustFFT.

use crate::{Expected, Precision};
use ndarray::{Array, Array2, ArrayRef, Axis, Dimension};
use num_complex::Complex64;

/// The transform of `x` along `axis`, which has a point, by NumPy's conventions.
pub fn fft<D: Dimension>(
    x: &ArrayRef<Complex64, D>,
    axis: usize,
    is_inverse: bool,
) -> Array<Complex64, D> {
    let (len, mut out) = (x.len_of(Axis(axis)), x.to_owned());
    let (direction, scale) = match is_inverse {
        true => (rustfft::FftDirection::Inverse, 1.0 / len as f64),
        false => (rustfft::FftDirection::Forward, 1.0),
    };
    let plan = rustfft::FftPlanner::new().plan_fft(len, direction);
    for mut line in out.lanes_mut(Axis(axis)) {
        let mut points = line.to_vec();
        plan.process(&mut points);
        line.iter_mut().zip(points).for_each(|(to, from)| *to = from * scale);
    }
    out
}

/// The two parts of each of the first `kept` points along `axis`, with a row for each line.
pub fn parts<D: Dimension>(
    spectrum: &ArrayRef<Complex64, D>,
    axis: usize,
    kept: usize,
) -> Array2<f64> {
    let lines = spectrum.lanes(Axis(axis)).into_iter();
    let shape = [lines.len(), 2 * kept];
    let values = lines.flat_map(|line| line.into_iter().take(kept).flat_map(|z| [z.re, z.im]));
    Array2::from_shape_vec(shape, values.collect()).expect("a line has so many points")
}

/// The [`parts`] of an exact `spectrum`, with a bound that follows from each line's norm.
pub fn expected<D: Dimension>(
    spectrum: &ArrayRef<Complex64, D>,
    axis: usize,
    kept: usize,
    precision: Precision,
) -> Expected {
    let values = parts(spectrum, axis, kept);
    let (mut tolerance, passes) =
        (values.clone(), (spectrum.len_of(Axis(axis)) as f64).log2() + 2.0);
    for (mut bounds, line) in tolerance.rows_mut().into_iter().zip(spectrum.lanes(Axis(axis))) {
        bounds.fill(
            2.0 * passes
                * precision.epsilon
                * line.fold(precision.tiny, |norm, z| norm.hypot(z.norm())),
        );
    }
    Expected { values, tolerance }
}
