//! The samples as `[elements, bins, snapshots]`, and their range FFT.

use anyhow::{Result, ensure};
use inbounds::Complex;
use inbounds_io::{Array, DType, Order, Scalar};
use ndarray::{ArrayView3, ArrayViewMut3, Axis};
use std::f64::consts::TAU;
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

/// The spectrum of each chirp along the bins axis. A tone of amplitude `s` on a bin reads `s` there.
///
/// The upper half of a real chirp's spectrum mirrors the lower, and is left out.
pub(super) fn range_fft<T: Scalar>(chirps: ArrayView3<'_, T>, is_real: bool) -> Result<Array> {
    let (elements, len, snapshots) = chirps.dim();
    ensure!(
        len >= 3,
        "--range-fft needs at least 3 samples along the bins axis, and there are {len}: see --axes"
    );
    let window: Vec<_> =
        (0..len).map(|n| 1.0 - (TAU * n as f64 / (len - 1) as f64).cos()).collect();
    let (gain, fft) =
        (window.iter().sum::<f64>(), rustfft::FftPlanner::new().plan_fft_forward(len));
    let shape = [elements, if is_real { len / 2 + 1 } else { len }, snapshots];
    let mut spectra = Array::zeros(DType::Complex128, &shape, Order::C)?;
    let mut bins = ArrayViewMut3::from_shape(shape, spectra.elements_mut::<Complex<f64>>())?;
    let (mut samples, mut scratch) =
        (Vec::new(), vec![Complex::ZERO; fft.get_inplace_scratch_len()]);
    for (chirp, mut bins) in chirps.lanes(Axis(1)).into_iter().zip(bins.lanes_mut(Axis(1))) {
        samples.clear();
        samples.extend(chirp.iter().map(|sample| sample.value().complex()));
        let mean = samples.iter().sum::<Complex<f64>>() / len as f64;
        samples
            .iter_mut()
            .zip(&window)
            .for_each(|(sample, weight)| *sample = (*sample - mean) * (weight / gain));
        fft.process_with_scratch(&mut samples, &mut scratch);
        bins.iter_mut().zip(&samples).for_each(|(bin, &value)| *bin = value);
    }
    Ok(spectra)
}
