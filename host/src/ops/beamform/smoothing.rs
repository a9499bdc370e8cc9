//! Forward-backward smoothing: the rest of the plan then sees one subarray, with a snapshot for each of them each way.

use super::{Beamform, Geometry, bad_setting};
use crate::{Complex, Device, Result, Tensor};
use ndarray::Array1;

/// The subarrays of the bins that are computed together take no more than this, unless one bin's do.
const BATCH_BYTES: usize = 64 << 20;

pub(crate) struct Smoothing {
    /// The channels along the line.
    pub(super) order: Tensor<u32, 1>,
    /// For each channel.
    pub(super) gains: Tensor<Complex<f64>, 1>,
    pub(super) members: usize,
}

impl Smoothing {
    /// With the geometry of the first subarray.
    pub(super) fn new(
        settings: &Beamform<'_>,
        members: usize,
        device: &Device,
    ) -> Result<(Self, Geometry)> {
        let positions = settings.geometry.positions();
        let Some(line) = settings.geometry.as_line_within(super::geometry::NEAR) else {
            return bad_setting(
                "smoothing needs a line of evenly spaced elements, whose subarrays are all alike",
            );
        };
        if !(2..=positions.len()).contains(&members) {
            return bad_setting(format!(
                "the smoothing is {members}, and a subarray must have from 2 to {} elements",
                positions.len()
            ));
        }
        let geometry = Geometry::new(
            line.order[..members].iter().map(|&channel| positions[channel as usize]),
        )?;
        let (order, gains) =
            (device.upload(&Array1::from(line.order))?, device.upload(&settings.gains())?);
        Ok((Self { order, gains, members }, geometry))
    }

    /// Those that so many `snapshots` become.
    pub(super) fn looks(&self, snapshots: usize) -> usize {
        snapshots.saturating_mul(2 * (self.order.shape()[0] - self.members + 1))
    }

    /// The bins to compute together.
    pub(super) fn batch(&self, snapshots: usize) -> usize {
        (BATCH_BYTES / (self.members * self.looks(snapshots) * size_of::<Complex<f64>>())).max(1)
    }
}
