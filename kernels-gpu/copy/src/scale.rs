//! Multiplies each element by a factor.

use crate::Dims;
use crate::direct::{self, map_direct};
use crate::instances;
use crate::rows::{self, Team, VECTORS};
use crate::walk::Walk;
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

/// Scales any layout into another, as [`copy_direct`](crate::copy_direct) copies it.
#[kernel(threads = direct::THREADS, blocks_per_sm = 4, instances = instances::scale_into)]
pub fn scale_into<T: Scalable, const STEPS: usize>(
    from: TileView<T, Dims>,
    to: TileMut<T, Dims>,
    walk: ByValue<Walk>,
    factor: T,
) {
    map_direct::<T, _, STEPS>(&from, &to, &walk.0, |value| value.times(factor));
}

/// Scales any layout in place. It takes half the steps, as the compiler keeps each load's address in
/// registers for the store.
#[kernel(threads = direct::THREADS, blocks_per_sm = 4, instances = instances::scale_direct)]
pub fn scale_direct<T: Scalable, const STEPS: usize>(
    values: TileMut<T, Dims>,
    walk: ByValue<Walk>,
    factor: T,
) {
    map_direct::<T, _, STEPS>(&values, &values, &walk.0, |value| value.times(factor));
}

/// Scales contiguous rows in place, 16 bytes at a time however they are aligned. Each row of the tile
/// goes to `2^log_team` threads, and `N` elements make a vector.
#[kernel(threads = rows::THREADS, instances = instances::scale_rows)]
pub fn scale_rows<T: Scalable, const N: usize>(values: TileMut<T, Dims>, log_team: u32, factor: T) {
    let team = Team::new(log_team);
    let (head, middle, tail) = team.row(&values).split_aligned();
    let (ends, at_end) = ([head, tail], Col(team.member()));

    // 1. Load everything before the first store, so that the loads overlap.
    let (mut vectors, mut singles) = ([[T::zeroed(); N]; VECTORS], [T::zeroed(); 2]);
    let place = |i| Some(Col(team.vector(i) * N)).filter(|&col| middle.contains(col + (N - 1)));
    unroll!(i in 0..VECTORS => if let Some(col) = place(i) {
        vectors[i] = middle.get_vector(col);
    });
    unroll!(i in 0..2 => if ends[i].contains(at_end) {
        singles[i] = ends[i].get(at_end);
    });

    // 2. Scale and store the aligned middle as vectors, and the head and the tail as scalars.
    unroll!(i in 0..VECTORS => if let Some(col) = place(i) {
        unroll!(j in 0..N => vectors[i][j] = vectors[i][j].times(factor));
        middle.set_vector(col, vectors[i]);
    });
    unroll!(i in 0..2 => if ends[i].contains(at_end) {
        ends[i].set(at_end, singles[i].times(factor));
    });
}
