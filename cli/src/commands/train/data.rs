//! Samples and their targets from files, with what to do if they do not fit.

use super::TrainArgs;
use anyhow::{Result, anyhow, bail};
use inbounds::ops::TrainElement;
use inbounds::ops::train::Loss;
use inbounds::{Device, ErrorKind, Tensor};
use inbounds_io::{Array, Input, Scalar};
use ndarray::{Array2, ArrayView2, Axis};

/// Both have a row for each sample.
pub(super) struct Set<'a, T> {
    pub(super) x: ArrayView2<'a, T>,
    pub(super) y: ArrayView2<'a, T>,
    names: String,
}

impl<'a, T: TrainElement + Scalar> Set<'a, T> {
    pub(super) fn new([samples, targets]: &'a [Input; 2], args: &TrainArgs) -> Result<Self> {
        let oriented = |matrix: ArrayView2<'a, T>| {
            if args.features_first { matrix.reversed_axes() } else { matrix }
        };
        let x = oriented(samples.matrix("X", Some(usize::from(!args.features_first)))?);
        let y = match targets.vector("Y") {
            Ok(vector) if x.nrows() > 1 => vector.insert_axis(Axis(1)),
            _ => oriented(targets.matrix("Y", Some(usize::from(args.features_first)))?),
        };
        if x.nrows() == y.nrows() {
            return Ok(Self { x, y, names: format!("{} and {}", samples.name, targets.name) });
        }
        let counts = [y.nrows(), y.ncols()];
        let remedy = match (
            counts.contains(&x.ncols()) && (y.ncols() == 1 || y.ncols() == x.ncols()),
            args.features_first,
        ) {
            (true, false) => ". X as [features, samples] would fit (--features-first)",
            (true, true) => ". Without --features-first they would fit",
            _ if x.nrows() == y.ncols() => ". Y would fit if it were saved transposed",
            _ if x.nrows().abs_diff(y.nrows()) == 1 => {
                ". One may have a line of headings that reads as numbers: see --header-rows and --numbered-header"
            }
            _ => "",
        };
        bail!(
            "{} is {:?}, so it has {} samples, and {} is {:?}, so it has {}{remedy}",
            samples.name,
            samples.shape(),
            x.nrows(),
            targets.name,
            targets.shape(),
            y.nrows()
        )
    }

    pub(super) fn upload(&self, device: &Device) -> Result<[Tensor<T, 2>; 2]> {
        Ok([device.upload(&self.x)?, device.upload(&self.y)?])
    }

    /// `error`, with the files and any option that would suit Y.
    pub(super) fn explain(
        &self,
        error: inbounds::Error,
        widths: &[usize],
        loss: Loss,
    ) -> anyhow::Error {
        let (values, hidden) = (
            || self.y.iter().map(|&value| value.into()),
            &widths[..widths.len().saturating_sub(1)],
        );
        let with_outputs = |outputs: usize| {
            let all = Vec::from_iter(hidden.iter().chain([&outputs]).map(usize::to_string));
            format!("--layers {} would fit", all.join(","))
        };
        let are_classes = values().all(|value: f64| value >= 0.0 && value.fract() == 0.0);
        let (lowest, highest) =
            (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
        let remedy = match error.kind() {
            _ if !error.to_string().starts_with("train: Y ") || !values().all(f64::is_finite) => {
                String::new()
            }
            ErrorKind::Shape => format!(". {}", with_outputs(self.y.ncols())),
            _ if self.y.ncols() == 1 && are_classes && loss == Loss::CrossEntropy => {
                format!(
                    ". The labels run from {lowest} to {highest}, so {}",
                    with_outputs(highest as usize + 1)
                )
            }
            _ => format!(
                ". Y runs from {lowest} to {highest}: number the classes from 0, or fit real values with --loss squared"
            ),
        };
        anyhow!("{}: {error}{remedy}", self.names)
    }
}

/// Points in a square, of which those in a disc are class 1.
pub(super) fn example() -> Result<[Input; 2]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let x = Array2::from_shape_simple_fn([96, 2], || 4.0 * rng.f32() - 2.0);
    let y = x.map_axis(Axis(1), |point| f32::from(point.dot(&point) < 2.5));
    let input = |name: &str, array| {
        Ok::<_, anyhow::Error>(Input { name: name.to_owned(), array: Array::from_view(array)? })
    };
    Ok([input("X", x.view().into_dyn())?, input("Y", y.view().into_dyn())?])
}
