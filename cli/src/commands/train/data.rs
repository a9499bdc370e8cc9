//! Samples and their targets from files, with what to do if they do not fit.

use super::TrainArgs;
use anyhow::{Context, Result, anyhow, bail};
use inbounds::ops::TrainElement;
use inbounds::ops::train::Loss;
use inbounds::{Device, ErrorKind, Tensor};
use inbounds_io::{Array, Input, Scalar, Source, TextOptions};
use ndarray::{Array2, ArrayView2, Axis};

/// Both have a row for each sample.
pub(super) struct Set<'a, T> {
    pub(super) x: ArrayView2<'a, T>,
    pub(super) y: ArrayView2<'a, T>,
    names: String,
}

impl<'a, T: TrainElement + Scalar> Set<'a, T> {
    pub(super) fn new(
        [samples, targets]: &'a [Input; 2],
        is_test: bool,
        args: &TrainArgs,
    ) -> Result<Self> {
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
            (true, _) if is_test => ". Its X would fit if it were saved transposed",
            (true, false) => ". X as [features, samples] would fit (--features-first)",
            (true, true) => ". Without --features-first they would fit",
            _ if x.nrows() == y.ncols() => ". Y would fit if it were saved transposed",
            _ if x.nrows().abs_diff(y.nrows()) == 1 => {
                ". One may have a line of headings that reads as numbers: `inbounds copy FILE --header-rows 1 -o FILE.npy` drops it"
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

    /// The lowest and the highest of Y, if it is one column of class numbers.
    pub(super) fn classes(&self) -> Option<[usize; 2]> {
        let class = |&value: &T| {
            Some(value.into())
                .filter(|value: &f64| *value >= 0.0 && value.fract() == 0.0)
                .map(|value| value as usize)
        };
        let widen = |[low, high]: [usize; 2], value| {
            class(value).map(|class| [low.min(class), high.max(class)])
        };
        self.y.iter().try_fold([usize::MAX, 0], widen).filter(|_| self.y.ncols() == 1)
    }

    /// `error`, with the files and what would suit Y. Without `widths` the layers cannot change.
    pub(super) fn explain(
        &self,
        error: inbounds::Error,
        widths: Option<&[usize]>,
        loss: Loss,
    ) -> anyhow::Error {
        let with_outputs = |outputs: usize| {
            let all = Vec::from_iter(
                widths?.split_last()?.1.iter().chain([&outputs]).map(usize::to_string),
            );
            Some(format!("--layers {} would fit", all.join(",")))
        };
        let y = self.y.mapv(Into::<f64>::into);
        let is_one_hot = y.iter().all(|&value| value >= 0.0)
            && y.sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 0.01);
        let remedy = match (error.kind(), self.classes()) {
            _ if !error.to_string().starts_with("train: Y ")
                || !y.iter().all(|y| y.is_finite()) =>
            {
                None
            }
            (ErrorKind::Shape, _) if loss == Loss::Squared || is_one_hot => with_outputs(y.ncols()),
            (ErrorKind::Shape, _) => Some(
                "It is not one-hot: `inbounds copy Y --slice :,N -o y.npy` takes its column N"
                    .to_owned(),
            ),
            (_, Some([0, high])) => with_outputs(high.saturating_add(1))
                .map(|fit| format!("The labels run from 0 to {high}, so {fit}")),
            (_, Some([low, high])) => {
                let or = with_outputs(high.saturating_add(1))
                    .map_or(String::new(), |fit| format!(", or {fit}"));
                Some(format!("The labels run from {low} to {high}: subtract {low} from them{or}"))
            }
            _ => {
                Some("Number the classes from 0, or fit real values with --loss squared".to_owned())
            }
        };
        anyhow!(
            "{}: {error}{}",
            self.names,
            remedy.map_or(String::new(), |remedy| format!(". {remedy}"))
        )
    }
}

/// X and Y. The options for text apply to both.
pub(super) fn load(x: &Source, y: &Source, text: TextOptions) -> Result<[Input; 2]> {
    Ok([
        x.load(text)?,
        y.load(text.starting_from_zero())
            .context("Y, which must hold numbers such as classes from 0")?,
    ])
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
