//! A radar's chain, one step at a time. A frame is `[loops, transmitters, receivers, samples]`.

use crate::Expected;
use crate::fft::fft;
use ndarray::{Array1, Array2, Array3, Array4, ArrayRef2, ArrayRef4, Axis, s};
use num_complex::Complex64;
use std::f64::consts::TAU;

/// `x` along `axis`: less its mean if it is to be `centred`, windowed and transformed.
pub fn spectrum(x: &ArrayRef4<Complex64>, axis: usize, centred: bool) -> Array4<Complex64> {
    let (len, mut x) = (x.len_of(Axis(axis)), x.to_owned());
    let hann = |n: usize| {
        if len < 3 { 1.0 } else { (TAU / 2.0 * n as f64 / (len - 1) as f64).sin().powi(2) }
    };
    let window = Array1::from_shape_fn(len, hann);
    for mut line in x.lanes_mut(Axis(axis)) {
        let (mean, gain) =
            (if centred { line.sum() / len as f64 } else { Complex64::ZERO }, window.sum());
        line.zip_mut_with(&window, |value, weight| *value = (*value - mean) * weight / gain);
    }
    fft(&x, axis, false)
}

/// A frame's two spectra.
pub struct Cube {
    /// `[rows, transmitters, receivers, bins]`, with zero speed in row `rows / 2`.
    cells: Array4<Complex64>,
    /// `[rows, bins]`, with the error that `f32` may make.
    pub power: Expected,
}

impl Cube {
    /// With the first so many `bins`.
    pub fn new(frame: &ArrayRef4<Complex64>, bins: usize, remove_static: bool) -> Self {
        let rows = frame.dim().0;
        let shifted = Vec::from_iter((0..rows).map(|row| (row + rows - rows / 2) % rows));
        let cells =
            spectrum(&spectrum(frame, 3, true).slice(s![.., .., .., ..bins]), 0, remove_static)
                .select(Axis(0), &shifted);
        let mean_square = |(row, bin)| {
            cells.slice(s![row, .., .., bin]).mapv(|z| z.norm_sqr()).mean().unwrap_or(0.0)
        };
        let values = Array2::from_shape_fn([rows, bins], mean_square);
        let slack = 16.0
            * f64::from(f32::EPSILON)
            * frame.mapv(|z| z.norm_sqr()).mean().unwrap_or(0.0).sqrt();
        let tolerance = values.mapv(|power: f64| slack * (2.0 * power.sqrt() + slack));
        Self { cells, power: Expected { values, tolerance } }
    }

    /// The array's samples in a cell, as `[elements, 1, 1]`, for a reflector so many rows from zero `speed`.
    pub fn snapshot(&self, [row, bin]: [usize; 2], speed: f64) -> Array3<Complex64> {
        let (rows, transmitters, receivers, _) = self.cells.dim();
        Array3::from_shape_fn([transmitters * receivers, 1, 1], |(element, ..)| {
            let (t, r) = (element / receivers, element % receivers);
            self.cells[[row, t, r, bin]]
                * Complex64::cis(-TAU * speed * t as f64 / (rows * transmitters) as f64)
        })
    }
}

/// Each cell of `[rows, bins]` that is the highest of its 3 x 3, with how many dB it is over the mean of its ring.
pub fn maxima(power: &ArrayRef2<f64>, guard: usize, training: usize) -> Vec<([usize; 2], f64)> {
    let (rows, bins) = (power.nrows() as isize, power.ncols() as isize);
    let reach = guard.saturating_add(training).min(power.len()) as isize;
    let (down, guard) = (reach.min((rows - 1) / 2), guard.min(power.len()) as isize);
    let square = |(row, bin): (usize, usize), down: isize, across: isize| {
        let inside = (-across).max(-(bin as isize))..=across.min(bins - 1 - bin as isize);
        let offsets = (-down..=down).flat_map(move |i| inside.clone().map(move |j| (i, j)));
        offsets.map(move |(i, j)| {
            (
                i,
                j,
                power[[(row as isize + i).rem_euclid(rows) as usize, (bin as isize + j) as usize]],
            )
        })
    };
    let tops = power
        .indexed_iter()
        .filter(|&(at, &level)| level > 0.0 && square(at, 1, 1).all(|other| other.2 <= level));
    let with_ratio = |(at, level): ((usize, usize), &f64)| {
        let ring = square(at, down, reach)
            .filter(|&(i, j, _)| i.abs() > guard || j.abs() > guard.min((bins - 2) / 2));
        let (sum, count) = ring.fold((0.0, 0.0), |(sum, count), cell| (sum + cell.2, count + 1.0));
        ([at.0, at.1], 10.0 * (level / (sum / count)).log10())
    };
    tops.map(with_ratio).collect()
}
