//! Chooses a kind of kernel, and puts its tables on the device.

use super::cholesky::Cholesky;
use super::steering::table;
use super::toeplitz::Toeplitz;
use super::vector::Vector;
use super::{Beamform, Method};
use crate::{Complex, Device, Result, Tensor};
use ndarray::{Array1, Axis};

pub(super) enum Form {
    /// The steering table times the taper, over the taper's sum.
    DelayAndSum(Tensor<Complex<f64>, 2>),
    Toeplitz(Toeplitz),
    Cholesky(Cholesky),
}

impl Form {
    /// `columns` are the scan's directions and then any guards, with the sign convention applied.
    pub(super) fn new(
        settings: &Beamform<'_>,
        columns: &[Vector],
        device: &Device,
    ) -> Result<Self> {
        let Beamform { method, geometry, scan, iterations, .. } = *settings;
        let is_iaa = method == Method::Iaa && iterations > 0;
        if let Some(line) = geometry.as_uniform_line().filter(|_| is_iaa && settings.fast_form) {
            return Toeplitz::new(line, columns, scan.len(), device).map(Self::Toeplitz);
        }
        if is_iaa || method == Method::Capon {
            return Cholesky::new(geometry.positions(), columns, is_iaa, device)
                .map(Self::Cholesky);
        }
        let mut steering = table(geometry.positions(), columns);
        let weights = Array1::from(settings.taper.weights(geometry)?);
        let weights = (&weights / weights.sum()).insert_axis(Axis(1));
        steering.zip_mut_with(&weights, |entry, weight| *entry *= weight);
        device.upload(&steering).map(Self::DelayAndSum)
    }
}
