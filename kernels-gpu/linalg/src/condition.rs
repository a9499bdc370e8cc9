//! The steps between the solves of Hager's and Higham's estimate of the inverse's 1-norm (`gecon`, `lacn2`).

use super::scalar::Scalar;
use super::{Batch, N};
use inbounds_device::loops::every;
use inbounds_device::prelude::*;

const WARPS: usize = 4;

/// What [`lu_estimate`] does with a vector, and leaves in its place.
pub mod step {
    /// Starts the estimate, and leaves the mean of the unit vectors.
    pub const START: u32 = 0;
    /// Measures it, and leaves its signs.
    pub const SIGNS: u32 = 1;
    /// Leaves the unit vector of its largest entry.
    pub const UNIT: u32 = 2;
    /// Measures it, and leaves a ramp of alternating signs.
    pub const RAMP: u32 = 3;
}

#[inline(always)]
fn size<T: Scalar>(entry: T) -> f64 {
    let Complex { re, im } = entry.widen();
    if size_of::<T>() == size_of::<T::Part>() { re.abs() } else { Real::hypot(re, im) }
}

/// The largest of the warp's `sizes`, with NaN above all, and its first row.
#[inline(always)]
fn largest(sizes: impl Iterator<Item = (f64, N)>) -> (f64, N) {
    let own =
        sizes.map(|(size, row)| (size.abs().to_bits(), !(row.0 as u32))).fold((0, 0), Ord::max);
    let (bits, row) = warp::reduce(own, Ord::max);
    (f64::from_bits(bits), N(!row as usize))
}

/// The mean size in each column of `a`. Unlike the sum, it cannot overflow.
#[kernel(threads = 128, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_column_means<T: Scalar>(a: View<T, (Batch, N, N)>, means: TileMut<f64, (Batch, N)>) {
    let N(n) = a.shape().1;
    for cell in means.cells() {
        let ((matrix, col), weight) = (cell.index(), 1.0 / n as f64);
        cell.set(
            (0..n).fold(0.0, |sum, row| {
                Real::mul_add(size(a.get((matrix, N(row), col))), weight, sum)
            }),
        );
    }
}

/// One [`step`], with a warp for each matrix. Each vector that is solved for has a 1-norm that makes its solution's a lower
/// bound of the condition number, and `conditions` keeps the greatest.
#[kernel(threads = WARPS * warp::SIZE, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_estimate<T: Scalar>(
    step: u32,
    means: View<f64, (Batch, N)>,
    vectors: TileMut<T, (Batch, N), Tile2<WARPS, WHOLE>>,
    conditions: TileMut<f64, Batch, Tile1<WARPS>>,
) {
    let matrix = Batch(warp::index());
    if !conditions.contains(matrix) {
        return;
    }
    let (x, means) = (vectors.at(matrix), means.at(conditions.origin() + matrix.0));
    let (own, n) = (|| every(warp::lane(), warp::SIZE, x.shape().0).map(N), x.shape().0 as f64);
    let (mean, _) = largest(own().map(|row| (means.get(row), row)));
    // A tiny matrix gets tiny vectors, so that its solutions do not overflow.
    let scale = if mean < 1.0 && mean > 0.0 { mean } else { 1.0 };
    let norm = warp::reduce(own().fold(0.0, |sum, row| sum + size(x.get(row))), |a, b| a + b);
    let (_, chosen) = largest(own().map(|row| (size(x.get(row)), row)));

    if warp::lane() == 0 && step != step::UNIT {
        let bound = if norm.is_nan() { f64::INFINITY } else { norm * (mean / scale) * n };
        let best = if step == step::START { 1.0 } else { bound.max(conditions.get(matrix)) };
        conditions.set(matrix, if mean.is_finite() { best } else { f64::NAN });
    }
    for row in own() {
        let (entry, len) = (x.get(row).widen(), size(x.get(row)));
        let ramp = (1.0 + row.0 as f64 / (n - 1.0).max(1.0)) / (1.5 * n);
        let next = match step {
            step::START => Complex::from(1.0 / n),
            step::SIGNS if len > 0.0 => entry / len,
            step::SIGNS => Complex::ONE,
            step::UNIT => Complex::from(if row == chosen { 1.0 } else { 0.0 }),
            _ => Complex::from(if row.0 % 2 == 0 { ramp } else { -ramp }),
        };
        x.set(row, T::narrow(next * scale));
    }
}
