//! The tables, scratch memory and launches of Capon, and of IAA for any geometry.

use super::steering::Steering;
use super::vector::Vector;
use crate::{Complex, Device, DeviceInfo, Result, Tensor};
use inbounds_kernels::signal::beamform::pairs::{ABSENT, STRIP, WARP_PAIRS};
use inbounds_kernels::signal::beamform::triangle::{SharedTile, TILE, tiles};
use ndarray::{Array1, Array3};
use rayon::prelude::*;
use std::collections::HashMap;

type C = Complex<f64>;

/// The shared memory of a kernel's votes.
const FIXED_BYTES: usize = 64;
/// The most pairs whose powers are kept in shared memory.
const PAIRS_ON_CHIP: usize = 1024;
/// Scratch memory stays below this, unless one bin for each multiprocessor needs more.
const SCRATCH_BYTES: usize = 32 << 20;

pub(super) struct Cholesky {
    pub(super) table: Tensor<C, 3>,
    pub(super) columns: Tensor<u64, 1>,
    /// For each bin of a launch, what does not fit in shared memory.
    pub(super) powers: Option<Tensor<C, 2>>,
    pub(super) triangles: Option<Tensor<C, 3>>,
    /// The most bins in a launch.
    pub(super) batch: usize,
    /// The lengths in shared memory of the powers, of the triangle, and of a line of tiles.
    pub(super) shared: [usize; 3],
}

fn shared_bytes([powers, triangle, line]: [usize; 3]) -> usize {
    FIXED_BYTES + powers * size_of::<C>() + (triangle + 2 * line) * size_of::<SharedTile>()
}

impl Cholesky {
    pub(super) fn new(
        steering: Steering<'_>,
        columns: &[Vector],
        pairs: &[[u32; 2]],
        keeps_powers: bool,
        device: &Device,
    ) -> Result<Self> {
        let (info, side) = (device.info(), steering.positions.len().div_ceil(TILE));
        let fits = |lengths| shared_bytes(lengths) <= info.shared_bytes;
        let (powers, triangle) = (if keeps_powers { pairs.len() } else { 0 }, tiles(side));
        let triangle_on_chip = if fits([0, triangle, side]) { triangle } else { 0 };
        let powers_on_chip = if powers <= PAIRS_ON_CHIP && fits([powers, triangle_on_chip, side]) {
            powers
        } else {
            0
        };

        let (powers, triangle) = (powers - powers_on_chip, triangle - triangle_on_chip);
        let wave_bytes = info.multiprocessors * (powers + triangle * TILE * TILE) * size_of::<C>();
        let batch = SCRATCH_BYTES
            .checked_div(wave_bytes)
            .map_or(usize::MAX, |waves| waves.clamp(1, 12) * info.multiprocessors);
        Ok(Self {
            table: device.upload(&table(steering, columns, pairs))?,
            columns: device.upload(&Array1::from_iter(pairs.iter().copied().map(packed)))?,
            powers: (powers > 0).then(|| device.unwritten([batch, powers])).transpose()?,
            triangles: (triangle > 0)
                .then(|| device.unwritten([batch, triangle, TILE * TILE]))
                .transpose()?,
            batch,
            shared: [powers_on_chip, triangle_on_chip, side],
        })
    }

    /// Whether a launch of `bins` has its triangles on the chip, and whether it takes small blocks.
    pub(super) fn block(&self, info: &DeviceInfo, bins: usize) -> (bool, bool) {
        let (on_chip, resident) =
            (self.triangles.is_none(), info.shared_bytes / shared_bytes(self.shared));
        (on_chip, on_chip && resident >= 3 && bins > info.multiprocessors)
    }
}

/// A pair as the kernels take it.
pub(super) fn packed([own, mirror]: [u32; 2]) -> u64 {
    u64::from(own) | u64::from(mirror) << 32
}

/// The number of each column, with that of one whose steering vector is its conjugate, or [`ABSENT`].
pub(super) fn pair_up(
    Steering { positions, focus }: Steering<'_>,
    columns: &[Vector],
) -> Vec<[u32; 2]> {
    /// Directions that differ by no more are one, rounded in two ways.
    const ROUNDING: f64 = 2e-15;
    let matters = [0, 1, 2].map(|axis| positions.iter().any(|position| position[axis] != 0.0));
    let seen = |column: u32| {
        [0, 1, 2].map(|axis| if matters[axis] { columns[column as usize][axis] } else { 0.0 })
    };
    let cell = |vector: Vector| vector.map(|part| (part * 1e11).round() as i64);
    let (mut pairs, mut unpaired) = (Vec::<[u32; 2]>::new(), HashMap::<_, usize>::new());
    for column in 0..columns.len() as u32 {
        let own = seen(column);
        let mirrors = |pair: &usize| {
            focus.is_none()
                && (0..3).all(|axis| (seen(pairs[*pair][0])[axis] + own[axis]).abs() <= ROUNDING)
        };
        match unpaired.remove(&cell(own).map(|part| -part)).filter(mirrors) {
            Some(pair) => pairs[pair][1] = column,
            None => {
                unpaired.insert(cell(own), pairs.len());
                pairs.push([column, ABSENT]);
            }
        }
    }
    pairs
}

/// The first column of each pair, laid out for the kernels and padded with zeros.
fn table(steering: Steering<'_>, columns: &[Vector], pairs: &[[u32; 2]]) -> Array3<C> {
    let shape @ [_, strips, places] = [
        steering.positions.len().div_ceil(TILE),
        pairs.len().next_multiple_of(WARP_PAIRS) / STRIP,
        TILE * STRIP,
    ];
    let entry = |at: usize| {
        let (group, strip, place) = (at / places / strips, at / places % strips, at % places);
        let channel = group * TILE + place / STRIP;
        match pairs.get(strip * STRIP + place % STRIP) {
            Some(&[column, _]) if channel < steering.positions.len() => {
                steering.phase(channel, columns[column as usize])
            }
            _ => C::ZERO,
        }
    };
    let entries = (0..shape.iter().product()).into_par_iter().with_min_len(1 << 14).map(entry);
    Array3::from_shape_vec(shape, entries.collect()).expect("one entry for each place")
}

#[cfg(test)]
mod tests {
    use super::{Steering, pair_up};
    use crate::ops::beamform::{Scan, steps};

    #[test]
    fn a_symmetric_scan_pairs_up() {
        let count = |positions: &[_], scan: Scan| {
            pair_up(Steering::far(positions), &scan.directions()).len()
        };
        let (line, plane) = ([[0.0; 3], [0.7, 0.0, 0.0]], [[0.0, 0.4, 0.0], [0.7, 0.0, 0.0]]);
        let fan = || Scan::new(steps(-80.0..80.0, 0.1).unwrap()).unwrap();
        let sky = || Scan::grid(steps(0.0..360.0, 2.0).unwrap(), [10.0, 20.0]).unwrap();
        assert_eq!([count(&line, fan()), count(&plane, fan())], [801, 1600]);
        assert_eq!([count(&plane, sky()), count(&[[1.0; 3]], sky())], [180, 360]);
    }
}
