//! Multiplies each element by a factor. The copy kernels do the moving.

use crate::copy::Dims;
use crate::copy::direct::{self, map_direct, steps};
use crate::copy::rows::{self, map_rows};
use crate::copy::walk::Walk;
use inbounds_device::prelude::*;

/// An element that can be scaled.
pub trait Scalable: Element {
    /// `self * factor`, rounded as on the host.
    fn times(self, factor: Self) -> Self;
}

impl Scalable for f32 {
    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        // A GPU's `f32` product drops a NaN's payload, which the host's and its own `f64` product keep.
        const QUIET: u32 = 1 << 22;
        if self.is_nan() { Self::from_bits(self.to_bits() | QUIET) } else { self * factor }
    }
}

impl Scalable for f64 {
    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        self * factor
    }
}

impl<T: Real> Scalable for Complex<T>
where
    Self: Element,
{
    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        let (Self { re: a, im: b }, Self { re: c, im: d }) = (self, factor);
        Self::new(a * c - b * d, a * d + b * c)
    }
}

/// The most steps of [`scale_direct`]. Its stores reuse the addresses of its loads, which take registers.
pub const fn steps_in_place(bytes: usize) -> usize {
    steps(bytes) / 2
}

/// Scales any layout in place, as [`copy_direct`](crate::copy::copy_direct) copies it.
#[kernel(threads = direct::THREADS, blocks_per_sm = 1024 / direct::THREADS, instances(
    <f32, { steps_in_place(4) }>,
    <f64, { steps_in_place(8) }>,
    <Complex<f32>, { steps_in_place(8) }>,
    <Complex<f64>, { steps_in_place(16) }>,
))]
pub fn scale_direct<T: Scalable, const STEPS: usize>(
    values: TileMut<T, Dims>,
    walk: ByValue<Walk>,
    factor: T,
) {
    map_direct::<T, _, STEPS>(&values, &values, &walk.0, |value| value.times(factor));
}

/// As [`scale_direct`], into another view.
#[kernel(threads = direct::THREADS, blocks_per_sm = 1024 / direct::THREADS, instances(
    <f32, { steps(4) }>,
    <f64, { steps(8) }>,
    <Complex<f32>, { steps(8) }>,
    <Complex<f64>, { steps(16) }>,
))]
pub fn scale_direct_into<T: Scalable, const STEPS: usize>(
    from: TileView<T, Dims>,
    to: TileMut<T, Dims>,
    walk: ByValue<Walk>,
    factor: T,
) {
    map_direct::<T, _, STEPS>(&from, &to, &walk.0, |value| value.times(factor));
}

/// Scales contiguous rows in place, as [`copy_rows`](crate::copy::copy_rows) copies them.
#[kernel(threads = rows::THREADS, instances(<f32, 4>, <f64, 2>, <Complex<f32>, 2>, <Complex<f64>, 1>))]
pub fn scale_rows<T: Scalable, const N: usize>(values: TileMut<T, Dims>, log_team: u32, factor: T) {
    map_rows::<T, _, N>(&values, &values, log_team, |value| value.times(factor));
}

/// As [`scale_rows`], into another view.
#[kernel(threads = rows::THREADS, instances(<f32, 4>, <f64, 2>, <Complex<f32>, 2>, <Complex<f64>, 1>))]
pub fn scale_rows_into<T: Scalable, const N: usize>(
    from: TileView<T, Dims>,
    to: TileMut<T, Dims>,
    log_team: u32,
    factor: T,
) {
    map_rows::<T, _, N>(&from, &to, log_team, |value| value.times(factor));
}
