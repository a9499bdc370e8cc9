//! The device's memory for a step, and the launches of one.

use super::kernels::{Fusion, Scoring, Update};
use super::network::{Network, Place, padded};
use super::{Dense, Loss, Optimizer, Training};
use crate::ops::{Activation, Matmul, Precision, TrainElement};
use crate::{Device, Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::train::loss;
use ndarray::{Array1, Array2};

/// The steps whose losses the device keeps: a power of two.
pub(super) const HISTORY: usize = 1024;

/// A wide layer's memory, with a row for each sample.
struct Wide<T: TrainElement> {
    /// Its sums, where something needs those: GELU's slope, or the fused kernel, which activates them itself.
    sums: Option<Tensor<T, 2>>,
    /// What the next wide layer takes.
    values: Option<Tensor<T, 2>>,
    deltas: Tensor<T, 2>,
}

pub(super) struct Step<T: TrainElement> {
    pub(super) network: Network,
    pub(super) parameters: Tensor<T, 1>,
    /// The loss before each of the last steps, as a ring.
    pub(super) history: Tensor<T, 1>,
    /// X and Y of the step's samples. X is padded.
    batch: [Tensor<T, 2>; 2],
    /// Those of all samples, if they are more.
    all: Option<[Tensor<T, 2>; 2]>,
    wide: Vec<Wide<T>>,
    fusion: Option<Fusion>,
    /// A row of ones, whose product with the deltas is a bias's gradient.
    ones: Tensor<T, 2>,
    /// The gradients of the parameters from the network's tail on, and the loss, in parts.
    parts: Tensor<T, 2>,
    losses: Tensor<T, 1>,
    /// The gradients before the tail, unless their products update the parameters themselves.
    head: Option<Tensor<T, 1>>,
    moments: Option<Tensor<T, 2>>,
    clock: Tensor<u64, 1>,
    loss: (u32, T),
    rate: T,
    seed: u64,
    precision: Precision,
}

/// A layer's weights, and its bias as a row, in a view of all the parameters.
macro_rules! weights_and_bias {
    ($all:expr, $place:expr) => {{
        let place @ &Place { inputs, outputs, .. } = $place;
        let rows = $all.slice(0, place.range())?.reshape(place.shape())?.slice(1, ..outputs)?;
        let (weights, bias) = rows.split_at(0, padded(inputs))?;
        (weights.slice(0, ..inputs)?, bias)
    }};
}

impl<T: TrainElement> Step<T> {
    pub(super) fn new(
        settings: &Training<'_, T>,
        x: &Array2<T>,
        y: &Array2<T>,
        start: &[Dense<T>],
    ) -> Result<Self> {
        let (device, (count, features), widths) = (settings.x.device(), x.dim(), settings.widths);
        let (samples, outputs) = (settings.batch.min(count), widths[widths.len() - 1]);
        let network = Network::new(
            features,
            widths,
            settings.activation,
            samples,
            size_of::<T>(),
            device.info(),
        );
        let rows_of = |width| device.zeros::<T, 2>([samples, padded(width)]);

        let mut all = [device.zeros([count, padded(features)])?, device.upload(y)?];
        all[0].view_mut().slice(1, ..features)?.upload(x)?;
        let (batch, all) = match samples < count {
            true => ([rows_of(features)?, device.zeros([samples, y.ncols()])?], Some(all)),
            false => (all, None),
        };
        let wide = (1..=network.wide).map(|number| {
            let (width, has_values) = (widths[number - 1], number < network.wide);
            let has_sums = if has_values {
                settings.activation == Activation::Gelu
            } else {
                number < widths.len()
            };
            let [sums, values] =
                [has_sums, has_values].map(|has| has.then(|| rows_of(width)).transpose());
            Ok(Wide { sums: sums?, values: values?, deltas: rows_of(width)? })
        });
        let (stages, shared_len) = network.stages();
        let fusion = match stages.iter().map(|stage| stage.runs as usize).max() {
            Some(runs) => Some(Fusion {
                stages: device.upload(&Array1::from(stages))?,
                rows: network.rows,
                shared_len,
                runs,
            }),
            None => None,
        };
        let blocks = fusion
            .as_ref()
            .map(|fusion| samples.div_ceil(fusion.rows).min(device.info().multiprocessors));
        let (kind, terms) = match (settings.loss, outputs) {
            (Loss::Squared, _) => (loss::SQUARED, samples * outputs),
            (Loss::CrossEntropy, 1) => (loss::BINARY, samples),
            (Loss::CrossEntropy, _) => (loss::SOFTMAX, samples),
        };
        let is_adam = settings.optimizer == Optimizer::Adam;
        Ok(Self {
            history: device.zeros([HISTORY])?,
            batch,
            all,
            wide: wide.collect::<Result<_>>()?,
            fusion,
            ones: device.upload(&Array2::from_elem([1, samples], T::ONE))?,
            parts: device.zeros([blocks.unwrap_or(1), network.len() - network.tail()])?,
            losses: device.zeros([blocks.unwrap_or(samples)])?,
            head: is_adam.then(|| device.zeros([network.len()])).transpose()?,
            moments: is_adam.then(|| device.zeros([2, network.len()])).transpose()?,
            clock: device.zeros([1])?,
            loss: (kind, T::from_f64(1.0 / terms as f64)),
            rate: T::from_f64(settings.chosen_rate()),
            seed: settings.seed,
            precision: settings.precision,
            parameters: device.upload(&network.pack(start))?,
            network,
        })
    }

    pub(super) fn device(&self) -> &Device {
        self.clock.device()
    }

    pub(super) fn queue(&mut self) -> Result<()> {
        self.find_gradients().and_then(|()| self.update())
    }

    /// Leaves the gradients in place of the parameters: a step from 0, at a rate of -1.
    pub(super) fn queue_gradients(&mut self) -> Result<()> {
        let shape = self.parameters.shape();
        (self.head, self.rate) = (Some(self.device().zeros(shape)?), -T::ONE);
        self.find_gradients()?;
        self.parameters = self.device().zeros(shape)?;
        self.update()
    }

    fn find_gradients(&mut self) -> Result<()> {
        for (all, batch) in self.all.iter().flatten().zip(&mut self.batch) {
            T::gather(all.view(), self.seed, self.clock.view(), batch.view_mut())?;
        }
        (0..self.wide.len()).try_for_each(|number| self.forward(number))?;
        let ((kind, weight), [x, y]) = (self.loss, &self.batch);
        let scoring = Scoring {
            kind,
            weight,
            targets: y.view(),
            losses: self.losses.view_mut(),
            clock: self.clock.view_mut(),
        };
        match (&self.fusion, self.wide.last_mut()) {
            (Some(fusion), last) => {
                let (sums, deltas) = last
                    .map(|Wide { sums, deltas, .. }| (sums.as_ref(), deltas.view_mut()))
                    .unzip();
                let tail = self.parameters.view().slice(0, self.network.tail()..)?;
                T::fused(
                    fusion,
                    scoring,
                    sums.flatten().unwrap_or(x).view(),
                    tail,
                    deltas,
                    self.parts.view_mut(),
                )?;
            }
            (None, last) => {
                let (sums, outputs) = (
                    &mut last.expect("a layer is wide or fused").deltas,
                    self.network.layers[self.network.wide - 1].outputs,
                );
                T::wide_loss(scoring, sums.view_mut().slice(1, ..outputs)?)?;
            }
        }
        (0..self.wide.len()).rev().try_for_each(|number| self.backward(number))
    }

    fn forward(&mut self, number: usize) -> Result<()> {
        let (place, (before, own)) = (&self.network.layers[number], self.wide.split_at_mut(number));
        let (weights, bias) = weights_and_bias!(self.parameters.view(), place);
        let product = Matmul::new(input_after(before, &self.batch[0], place)?, weights)
            .bias(bias.select(0, 0)?)
            .precision(self.precision);
        let Wide { sums, values, deltas } = &mut own[0];
        match (sums, values) {
            (Some(sums), Some(values)) => {
                product.run_into(outputs_of(sums, place)?)?;
                T::activate(self.network.activation_code(), false, sums.view(), values.view_mut())
            }
            (None, Some(values)) => {
                product.activation(self.network.activation).run_into(outputs_of(values, place)?)
            }
            (sums, None) => product.run_into(outputs_of(sums.as_mut().unwrap_or(deltas), place)?),
        }
    }

    /// From a wide layer's deltas, finds those of the layer before, and then its own gradients.
    fn backward(&mut self, number: usize) -> Result<()> {
        let (place, (before, own)) = (&self.network.layers[number], self.wide.split_at_mut(number));
        let deltas = own[0].deltas.view().slice(1, ..place.outputs)?;
        if let Some(Wide { sums, values, deltas: earlier }) = before.last_mut() {
            let (weights, _) = weights_and_bias!(self.parameters.view(), place);
            Matmul::new(deltas, weights.transposed())
                .precision(self.precision)
                .run_into(earlier.view_mut().slice(1, ..place.inputs)?)?;
            let kept = sums.as_ref().or(values.as_ref()).expect("a wide layer follows it");
            T::activate(self.network.activation_code(), true, kept.view(), earlier.view_mut())?;
        }
        // Plain gradient descent is the product's epilogue.
        let (target, [alpha, beta]) = match &mut self.head {
            Some(gradients) => (gradients, [T::ONE, T::ZERO]),
            None => (&mut self.parameters, [-self.rate, T::ONE]),
        };
        let (weights, bias) = weights_and_bias!(target.view_mut(), place);
        let gradient =
            Matmul::new(input_after(before, &self.batch[0], place)?.transposed(), deltas)
                .precision(self.precision);
        gradient.alpha(alpha).beta(beta).run_into(weights)?;
        let column_sums = Matmul::new(&self.ones, deltas);
        match (own.len(), &self.fusion) {
            (1, Some(_)) => Ok(()),
            (1, None) => column_sums.run_into(outputs_of(&mut self.parts, place)?),
            _ => column_sums.alpha(alpha).beta(beta).run_into(bias),
        }
    }

    fn update(&mut self) -> Result<()> {
        let (tail, len) = (self.network.tail(), self.network.len());
        let head = self
            .head
            .as_ref()
            .filter(|_| tail > 0)
            .map(|head| head.view().slice(0, ..tail)?.insert_axis(0))
            .transpose()?;
        let ends =
            [(Some(self.parts.view()), tail..len, Some(self.losses.view())), (head, 0..tail, None)];
        for (gradients, range, losses) in ends {
            let Some(gradients) = gradients else { continue };
            let moments = self
                .moments
                .as_mut()
                .map(|moments| moments.view_mut().slice(1, range.clone()))
                .transpose()?;
            let terms = Update {
                gradients,
                rate: self.rate,
                clock: self.clock.view(),
                moments,
                losses,
                history: self.history.view_mut(),
            };
            T::update(terms, self.parameters.view_mut().slice(0, range)?)?;
        }
        Ok(())
    }
}

/// What the wide layer at `place` takes, after the layers `before` it.
fn input_after<'a, T: TrainElement>(
    before: &'a [Wide<T>],
    x: &'a Tensor<T, 2>,
    place: &Place,
) -> Result<TensorView<'a, T, 2>> {
    before
        .last()
        .and_then(|layer| layer.values.as_ref())
        .unwrap_or(x)
        .view()
        .slice(1, ..place.inputs)
}

fn outputs_of<'a, T: TrainElement>(
    rows: &'a mut Tensor<T, 2>,
    place: &Place,
) -> Result<TensorViewMut<'a, T, 2>> {
    rows.view_mut().slice(1, ..place.outputs)
}
