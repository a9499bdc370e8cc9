//! A multilayer perceptron's loss, its gradients, and the optimizers.

use crate::Activation;
use crate::matmul::erfc;
use ndarray::{Array2, ArrayRef1, ArrayRef2, Axis, concatenate, s};
use std::f64::consts::{SQRT_2, TAU};

/// A layer's weights `[inputs, outputs]`, with its bias as one more row.
pub type Layer = Array2<f64>;

/// The [`Layer`] of these parts.
pub fn layer<T: Copy + Into<f64>>(weights: &ArrayRef2<T>, bias: &ArrayRef1<T>) -> Layer {
    concatenate![Axis(0), weights.view(), bias.view().insert_axis(Axis(0))].mapv(Into::into)
}

/// The norm of the difference of two networks, over that of the `expected` one.
pub fn distance(found: &[Layer], expected: &[Layer]) -> f64 {
    let squares = found
        .iter()
        .zip(expected)
        .map(|(found, expected)| ((found - expected).pow2().sum(), expected.pow2().sum()));
    let (difference, norm) = squares.fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
    (difference / norm.max(f64::MIN_POSITIVE)).sqrt()
}

/// What is learnt.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    /// That of the hidden layers.
    pub activation: Activation,
    /// Whether the loss is the squared error, and not the cross-entropy.
    pub is_squared: bool,
}

impl Problem {
    fn value_and_slope(&self, x: f64) -> (f64, f64) {
        match self.activation {
            Activation::None | Activation::Softmax => (x, 1.0),
            Activation::Relu => (x.max(0.0), f64::from(x > 0.0)),
            Activation::Tanh => (x.tanh(), x.cosh().powi(-2)),
            Activation::Sigmoid => (0.5 + 0.5 * (x / 2.0).tanh(), 0.25 * (x / 2.0).cosh().powi(-2)),
            Activation::Gelu => {
                let below = erfc(-x / SQRT_2) / 2.0;
                (x * below, below + x * (-x * x / 2.0).exp() / TAU.sqrt())
            }
        }
    }

    /// The mean loss of the last layer's `sums`, and its gradient by them.
    fn loss(&self, sums: &Array2<f64>, y: &ArrayRef2<f64>) -> (f64, Array2<f64>) {
        let (samples, outputs) = sums.dim();
        if self.is_squared {
            let errors = sums - &y.view();
            return (errors.pow2().sum() / sums.len() as f64, errors * 2.0 / sums.len() as f64);
        }
        // One output is the second of two classes, beside a first whose sum is 0.
        let (sums, targets) = match (outputs, y.ncols()) {
            (1, _) => (
                concatenate![Axis(1), sums * 0.0, sums.view()],
                concatenate![Axis(1), y.mapv(|y| 1.0 - y), y.view()],
            ),
            (_, 1) => (
                sums.clone(),
                Array2::from_shape_fn(sums.dim(), |(i, j)| f64::from(y[[i, 0]] == j as f64)),
            ),
            _ => (sums.clone(), y.to_owned()),
        };
        let shifted = &sums
            - sums.fold_axis(Axis(1), f64::MIN, |top, &sum| top.max(sum)).insert_axis(Axis(1));
        let logarithms = &shifted - shifted.exp().sum_axis(Axis(1)).ln().insert_axis(Axis(1));
        let gradient = logarithms.exp() * targets.sum_axis(Axis(1)).insert_axis(Axis(1)) - &targets;
        (
            -(logarithms * targets).sum() / samples as f64,
            &gradient.slice(s![.., -(outputs as isize)..]) / samples as f64,
        )
    }

    /// The loss of `layers`, and its gradient by each.
    pub fn gradients(
        &self,
        layers: &[Layer],
        x: &ArrayRef2<f64>,
        y: &ArrayRef2<f64>,
    ) -> (f64, Vec<Layer>) {
        let with_ones =
            |values: Array2<f64>| concatenate![Axis(1), values, Array2::ones([x.nrows(), 1])];
        let (mut inputs, mut slopes) = (vec![with_ones(x.to_owned())], Vec::new());
        for layer in &layers[..layers.len() - 1] {
            let both = inputs[inputs.len() - 1].dot(layer).mapv(|sum| self.value_and_slope(sum));
            inputs.push(with_ones(both.mapv(|(value, _)| value)));
            slopes.push(both.mapv(|(_, slope)| slope));
        }
        let (loss, mut deltas) =
            self.loss(&inputs[layers.len() - 1].dot(&layers[layers.len() - 1]), y);
        let mut gradients = Vec::new();
        for (layer, input) in layers.iter().zip(inputs).rev() {
            gradients.insert(0, input.t().dot(&deltas));
            if let Some(slopes) = slopes.pop() {
                deltas = deltas.dot(&layer.slice(s![..-1, ..]).t()) * slopes;
            }
        }
        (loss, gradients)
    }

    /// Takes a step on each of `batches` of rows, by Adam or plain gradient descent. Returns the loss before each.
    pub fn train(
        &self,
        layers: &mut [Layer],
        [x, y]: [&ArrayRef2<f64>; 2],
        batches: impl Iterator<Item = Vec<usize>>,
        rate: f64,
        is_adam: bool,
    ) -> Vec<f64> {
        let mut moments = Vec::from_iter(layers.iter().map(|layer| (layer * 0.0, layer * 0.0)));
        let step = |(number, rows): (i32, Vec<usize>)| {
            let (loss, gradients) =
                self.gradients(layers, &x.select(Axis(0), &rows), &y.select(Axis(0), &rows));
            for ((layer, mut direction), (mean, square)) in
                layers.iter_mut().zip(gradients).zip(&mut moments)
            {
                if is_adam {
                    (*mean, *square) = (
                        &*mean * 0.9 + &direction * 0.1,
                        &*square * 0.999 + direction.pow2() * 0.001,
                    );
                    direction = &*mean
                        / (1.0 - 0.9f64.powi(number))
                        / ((&*square / (1.0 - 0.999f64.powi(number))).sqrt() + 1e-8);
                }
                layer.scaled_add(-rate, &direction);
            }
            loss
        };
        (1..).zip(batches).map(step).collect()
    }
}
