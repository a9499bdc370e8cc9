//! A network's parameters on the host: where they start, and how standardizing changes them.

use super::{Training, refuse};
use crate::ops::{Activation, TrainElement};
use crate::{ErrorKind, Result};
use inbounds_kernels::train::batch::random;
use ndarray::{Array1, Array2, Axis};

/// One layer's parameters, or their gradients, on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense<T> {
    /// `[inputs, outputs]`.
    pub weights: Array2<T>,
    /// `[outputs]`.
    pub bias: Array1<T>,
}

impl<T: TrainElement> Dense<T> {
    pub(super) fn is_finite(&self) -> bool {
        self.weights.iter().chain(&self.bias).all(|value| value.is_finite())
    }
}

pub(super) fn check<T: TrainElement>(
    layers: &[Dense<T>],
    features: usize,
    widths: &[usize],
) -> Result<()> {
    let given = Vec::from_iter(layers.iter().map(|layer| layer.weights.ncols()));
    if given != widths {
        return refuse(
            ErrorKind::Shape,
            format!("the starting layers have {given:?} units, and {widths:?} are asked for"),
        );
    }
    for ((number, layer), &needed) in (1..).zip(layers).zip([features].iter().chain(widths)) {
        let ((inputs, outputs), len) = (layer.weights.dim(), layer.bias.len());
        let problem = if inputs != needed {
            format!(
                "{} {needed}",
                if number == 1 { "the features of X are" } else { "the layer before gives" }
            )
        } else if len != outputs {
            format!("its bias has {len} elements")
        } else if !layer.is_finite() {
            return refuse(
                ErrorKind::Value,
                format!("starting layer {number} holds NaN or infinity"),
            );
        } else {
            continue;
        };
        return refuse(
            ErrorKind::Shape,
            format!(
                "starting layer {number} has {inputs} inputs and {outputs} outputs, but {problem}"
            ),
        );
    }
    Ok(())
}

pub(super) fn random_start<T: TrainElement>(settings: &Training<'_, T>) -> Vec<Dense<T>> {
    let (widths, features) = (settings.widths, settings.x.shape()[1]);
    let halves = matches!(settings.activation, Activation::Relu | Activation::Gelu);
    let layer = |(number, (&inputs, &outputs)): (usize, (&usize, &usize))| {
        let fan = if halves && number + 1 < widths.len() { inputs } else { inputs + outputs };
        // The shuffles take the seed's numbers from 0 up.
        let (seed, limit) = (random(settings.seed, !(number as u64)), (6.0 / fan as f64).sqrt());
        let weight = |(i, j)| {
            T::from_f64(
                random(seed, (i * outputs + j) as u64) as i64 as f64 / i64::MAX as f64 * limit,
            )
        };
        Dense {
            weights: Array2::from_shape_fn([inputs, outputs], weight),
            bias: Array1::from_elem(outputs, T::ZERO),
        }
    };
    [features].iter().chain(widths).zip(widths).enumerate().map(layer).collect()
}

/// Each feature's mean and standard deviation, or its size if only rounding varies it.
pub(super) struct Scaling {
    means: Array1<f64>,
    deviations: Array1<f64>,
}

impl Scaling {
    /// Standardizes `x`.
    pub(super) fn apply<T: TrainElement>(x: &mut Array2<T>) -> Self {
        let (count, first) = (x.nrows() as f64, x.row(0).mapv(Into::<f64>::into));
        let mean_of = |term: &dyn Fn(f64, usize) -> f64| {
            let mut sums = Array1::<f64>::zeros(x.ncols());
            x.indexed_iter().for_each(|((_, j), &value)| sums[j] += term(value.into(), j));
            sums / count
        };
        // Counted from the first sample, a constant feature's mean is exact.
        let means = mean_of(&|value, j| value - first[j]) + &first;
        let mut deviations = mean_of(&|value, j| (value - means[j]).powi(2)).sqrt();
        deviations.zip_mut_with(&means, |deviation, mean| {
            if *deviation <= 4.0 * T::EPSILON.into() * mean.abs() {
                *deviation = mean.abs().max(1.0);
            }
        });
        x.indexed_iter_mut().for_each(|((_, j), value)| {
            *value = T::from_f64(((*value).into() - means[j]) / deviations[j])
        });
        Self { means, deviations }
    }

    /// Turns a first layer for standardized features into one for raw features.
    pub(super) fn fold_into<T: TrainElement>(&self, layer: &mut Dense<T>) {
        self.rescale(layer, |weight, deviation| weight / deviation);
        self.shift(layer, -1.0);
    }

    /// The other way.
    pub(super) fn take_out_of<T: TrainElement>(&self, layer: &mut Dense<T>) {
        self.shift(layer, 1.0);
        self.rescale(layer, |weight, deviation| weight * deviation);
    }

    fn rescale<T: TrainElement>(&self, layer: &mut Dense<T>, change: fn(f64, f64) -> f64) {
        let deviations = self.deviations.view().insert_axis(Axis(1));
        layer.weights.zip_mut_with(&deviations, |weight, &deviation| {
            *weight = T::from_f64(change((*weight).into(), deviation))
        });
    }

    fn shift<T: TrainElement>(&self, layer: &mut Dense<T>, sign: f64) {
        let shifts = self.means.dot(&layer.weights.mapv(Into::<f64>::into));
        layer.bias.zip_mut_with(&shifts, |bias, shift| {
            *bias = T::from_f64((*bias).into() + sign * shift)
        });
    }
}
