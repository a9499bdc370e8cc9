//! Chooses a kind of kernel, and puts its tables on the device.

use super::cholesky::{Cholesky, pair_up};
use super::products::{LEAST_LOADING, Products};
use super::steering::Steering;
use super::toeplitz::Toeplitz;
use super::vector::Vector;
use super::{Beamform, Method};
use crate::{Complex, Device, Result, Tensor};
use ndarray::{Array1, Axis};

pub(super) enum Form {
    /// The steering table times the taper, over the taper's sum.
    DelayAndSum(Tensor<Complex<f64>, 2>),
    Toeplitz(Toeplitz),
    /// With the form that takes over for many bins of one snapshot, if it can.
    Cholesky(Cholesky, Option<Box<Products>>),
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
        let focus =
            settings.focus.map(|distance| if settings.conjugate { -distance } else { distance });
        let (steering, is_fast) =
            (Steering { positions: geometry.positions(), focus }, is_iaa && settings.fast_form);
        if let Some(line) = geometry.as_uniform_line().filter(|_| is_fast && focus.is_none()) {
            return Toeplitz::new(line, columns, scan.len(), device).map(Self::Toeplitz);
        }
        if is_iaa || method == Method::Capon {
            let pairs = pair_up(steering, columns);
            let products = match is_fast && settings.loading >= LEAST_LOADING {
                true => Products::new(steering, columns, &pairs, settings.least_work, device)?,
                false => None,
            };
            return Ok(Self::Cholesky(
                Cholesky::new(steering, columns, &pairs, is_iaa, device)?,
                products.map(Box::new),
            ));
        }
        let mut steering = steering.table(columns);
        let weights = Array1::from(settings.taper.weights(geometry)?);
        let weights = (&weights / weights.sum()).insert_axis(Axis(1));
        steering.zip_mut_with(&weights, |entry, weight| *entry *= weight);
        device.upload(&steering).map(Self::DelayAndSum)
    }
}
