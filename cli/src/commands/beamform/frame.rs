//! The samples as `[elements, bins, snapshots]`, and their range FFT.

use anyhow::{Result, ensure};
use inbounds::Device;
use inbounds::ops::{BeamformElement, radar};
use inbounds_io::{Array, DType, Order, Scalar};
use ndarray::{ArrayView3, ArrayViewMut3, Axis};
use std::fmt;

const NAMES: [&str; 3] = ["elements", "bins", "snapshots"];

/// What each axis of the input is, as a place in [`NAMES`].
#[derive(Clone)]
pub(super) struct AxisOrder(Vec<usize>);

impl std::str::FromStr for AxisOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut order = Vec::new();
        for name in text.split(',').map(str::trim) {
            match NAMES.iter().position(|known| *known == name) {
                Some(place) if !order.contains(&place) => order.push(place),
                Some(_) => return Err(format!("it names {name} twice")),
                None => return Err(format!("{name:?} is not one of elements, bins and snapshots")),
            }
        }
        Ok(Self(order))
    }
}

impl fmt::Display for AxisOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|&place| NAMES[place]).collect::<Vec<_>>().join(","))
    }
}

impl AxisOrder {
    pub(super) fn standard() -> Self {
        Self(vec![0, 1, 2])
    }

    /// The numbers of elements, bins and snapshots in an array of `shape`.
    pub(super) fn extents(&self, shape: &[usize]) -> Result<[usize; 3]> {
        let (rank, named) = (shape.len(), self.0.len());
        ensure!(
            rank <= 3,
            "it is {shape:?}, and can have only elements, bins and snapshots: `inbounds copy --slice` takes one frame"
        );
        ensure!(
            rank <= named,
            "it is {shape:?}, and --axes {self} names only {named} of its {rank} axes"
        );
        Ok(self.sources().map(|axis| shape.get(axis).map_or(1, |&extent| extent)))
    }

    /// The input's axis for each name, with those that it lacks at its end.
    fn sources(&self) -> [usize; 3] {
        let mut unnamed = self.0.len()..;
        [0, 1, 2].map(|name| {
            self.0.iter().position(|&place| place == name).or_else(|| unnamed.next()).unwrap_or(0)
        })
    }

    /// `array`, which has passed [`extents`](Self::extents), in the standard order.
    pub(super) fn arrange<'a, T: Scalar>(&self, array: &'a Array) -> Result<ArrayView3<'a, T>> {
        let mut view = array.view::<T>();
        while view.ndim() < 3 {
            view.insert_axis_inplace(Axis(view.ndim()));
        }
        Ok(view.into_dimensionality::<ndarray::Ix3>()?.permuted_axes(self.sources()))
    }

    /// What to try if an array of `shape` has the wrong number of elements. The right one passes `fits`.
    pub(super) fn advice(&self, shape: &[usize], fits: impl Fn(usize) -> bool) -> String {
        let Some(axis) = shape.iter().position(|&extent| fits(extent)) else {
            return "--axes gives the order of its axes".to_owned();
        };
        let mut order: Vec<_> = self.0.iter().copied().filter(|&place| place != 0).collect();
        order.insert(axis.min(order.len()), 0);
        order.truncate(shape.len());
        format!("--axes {} would fit", Self(order))
    }
}

/// The spectrum of each chirp along the bins axis. The upper half of a real chirp's mirrors the lower, and is left out.
pub(super) fn range_fft<T: BeamformElement>(
    device: &Device,
    chirps: ArrayView3<'_, T>,
    bins: usize,
) -> Result<Array> {
    let shape = [chirps.dim().0, bins, chirps.dim().2];
    let mut spectra = Array::zeros(DType::Complex128, &shape, Order::C)?;
    let whole = radar::range_fft(&device.upload(&chirps)?)?;
    whole
        .view()
        .slice(1, ..bins)?
        .download_into(&mut ArrayViewMut3::from_shape(shape, spectra.elements_mut())?)?;
    Ok(spectra)
}
