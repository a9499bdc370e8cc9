//! The tables and launches of IAA's fast form.

use super::geometry::Uniform;
use super::vector::{Vector, phase, plus, times};
use crate::{Complex, Device, DeviceInfo, Result, Tensor};
use inbounds_kernels::signal::beamform::toeplitz::{
    ORIGIN_POWER, POWERS, WARP_COLUMNS, shared_lengths,
};
use ndarray::{Array1, Array2};

/// The warps in a large block.
const WARPS: usize = 6;

pub(super) struct Toeplitz {
    pub(super) order: Tensor<u32, 1>,
    pub(super) roots: Tensor<Complex<f64>, 2>,
    pub(super) origins: Tensor<Complex<f64>, 1>,
}

pub(super) struct Launch {
    /// For each bin: a warp, or a large block.
    pub(super) threads: usize,
    /// The snapshots that are solved for at once.
    pub(super) group: usize,
    pub(super) shared: [usize; 4],
}

impl Toeplitz {
    /// The first `directions` of `columns` are the scan's.
    pub(super) fn new(
        line: Uniform,
        columns: &[Vector],
        directions: usize,
        device: &Device,
    ) -> Result<Self> {
        // Each power is made from the root as rounded, so that all describe one direction.
        let root = |(power, column): (usize, usize)| {
            phase(line.step, columns[column]).conj().powu(POWERS[power].into())
        };
        let origin =
            |&column| phase(times(plus(line.first, ORIGIN_POWER.into(), line.step), -1.0), column);
        Ok(Self {
            roots: device.upload(&Array2::from_shape_fn([POWERS.len(), columns.len()], root))?,
            origins: device.upload(&Array1::from_iter(columns[..directions].iter().map(origin)))?,
            order: device.upload(&Array1::from(line.order))?,
        })
    }

    pub(super) fn launch(&self, info: &DeviceInfo, bins: usize, snapshots: usize) -> Launch {
        let ([elements], [_, columns]) = (self.order.shape(), self.roots.shape());
        // Lone warps waste nothing, but it takes many to fill a multiprocessor. A large block has work
        // for only so many of its warps.
        let busy_warps = columns.div_ceil(WARP_COLUMNS).max(snapshots).min(WARPS);
        let by_warp = busy_warps == 1 || bins > info.multiprocessors * busy_warps.div_ceil(2);
        let (warps, group_bytes) = if by_warp { (1, 8 << 10) } else { (WARPS, 26 << 10) };
        let fitting = group_bytes / (elements * size_of::<Complex<f64>>());
        let group = (fitting.min(24) / warps * warps).min(snapshots);
        let threads = 32 * warps;
        Launch { threads, group, shared: shared_lengths(elements, threads, group) }
    }
}
