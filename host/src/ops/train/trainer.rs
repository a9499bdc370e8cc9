//! The loop of steps, and what it leaves.

use super::model::{Scaling, random_start};
use super::step::{HISTORY, Step};
use super::{Dense, Loss, Score, Training, data, refuse};
use crate::ops::{Activation, Layer, Mlp, TrainElement};
use crate::{ErrorKind, Graph, Result, TensorView};
use std::fmt;
use std::time::{Duration, Instant};

/// The steps in the graph.
const RECORDED: usize = 16;
/// The host looks at the losses about this often.
const PATIENCE: Duration = Duration::from_millis(100);

/// A network that is being trained, with its own copy of the data, on one device.
pub struct Trainer<T: TrainElement> {
    graph: Option<Graph>,
    step: Step<T>,
    scaling: Option<Scaling>,
    loss: Loss,
    rate: f64,
    losses: Vec<f64>,
    /// How many steps to queue before the next look.
    stretch: usize,
}

impl<T: TrainElement> Trainer<T> {
    pub(super) fn new(settings: &Training<'_, T>) -> Result<Self> {
        let (mut x, y, widths) = (settings.x.download()?, settings.y.download()?, settings.widths);
        data::check_targets(&y, x.nrows(), widths[widths.len() - 1], settings.loss)?;
        data::check_finite("X", &x)?;
        let scaling = settings.standardize.then(|| Scaling::apply(&mut x));
        let mut start = settings.start.map_or_else(|| random_start(settings), <[_]>::to_vec);
        if let Some(scaling) = scaling.as_ref().filter(|_| settings.start.is_some()) {
            scaling.take_out_of(&mut start[0]);
        }
        let step = Step::new(settings, &x, &y, &start)?;
        Ok(Self {
            graph: None,
            step,
            scaling,
            loss: settings.loss,
            rate: settings.chosen_rate(),
            losses: Vec::new(),
            stretch: 1,
        })
    }

    /// Takes so many more `steps`, and waits for them.
    ///
    /// A loss that is not finite, or over 1e20 times the first, is an error of kind [`ErrorKind::Value`], and the trainer is then of no more use.
    pub fn run(&mut self, steps: usize) -> Result<()> {
        self.run_while(steps, |_| true)
    }

    /// Like [`run`](Self::run), but stops early unless `goes_on`, which gets the losses so far about ten times a second or more.
    pub fn run_while(
        &mut self,
        steps: usize,
        mut goes_on: impl FnMut(&[f64]) -> bool,
    ) -> Result<()> {
        let mut left = steps;
        while left > 0 {
            let (count, start) = (left.min(self.stretch), Instant::now());
            self.take(count).map_err(|error| error.within("train"))?;
            if count == self.stretch && start.elapsed() < PATIENCE / 2 {
                self.stretch = HISTORY.min(2 * count);
            }
            left = if goes_on(&self.losses) { left - count } else { 0 };
        }
        Ok(())
    }

    /// The loss of each step's samples, before that step.
    pub fn losses(&self) -> &[f64] {
        &self.losses
    }

    /// Downloads the layers, which take raw data.
    pub fn layers(&self) -> Result<Vec<Dense<T>>> {
        let mut layers = self.step.network.unpack(&self.step.parameters.download()?);
        self.scaling.iter().for_each(|scaling| scaling.fold_into(&mut layers[0]));
        match layers.iter().all(Dense::is_finite) {
            true => Ok(layers),
            false => self.diverged(format_args!(
                "train: a weight is not finite after step {}",
                self.losses.len()
            )),
        }
    }

    /// How well the [`layers`](Self::layers) do on `x`, with a `y` as [`Training::new`] takes it.
    pub fn score<'a>(
        &self,
        x: impl Into<TensorView<'a, T, 2>>,
        y: impl Into<TensorView<'a, T, 2>>,
    ) -> Result<Score> {
        let (x, y, device, layers) =
            (x.into(), y.into().download()?, self.step.device(), self.layers()?);
        let checked =
            data::check_targets(&y, x.shape()[0], layers[layers.len() - 1].bias.len(), self.loss);
        checked.map_err(|error| error.within("train"))?;
        let upload =
            |layer: &Dense<T>| Ok((device.upload(&layer.weights)?, device.upload(&layer.bias)?));
        let uploaded = layers.iter().map(upload).collect::<Result<Vec<_>>>()?;
        let mlp = Mlp::new((1..).zip(&uploaded).map(|(number, (weights, bias))| {
            let activation =
                if number < layers.len() { self.step.network.activation } else { Activation::None };
            Layer::new(weights).bias(bias).activation(activation)
        }))?;
        let score = data::score(&mlp.forward(x)?.download()?, &y, self.loss);
        if score.loss.is_finite() || y.is_empty() {
            return Ok(score);
        }
        data::check_finite("X", &x.download()?).map_err(|error| error.within("train"))?;
        self.diverged(format_args!(
            "train: the loss is {:.1e} after step {}",
            score.loss,
            self.losses.len()
        ))
    }

    pub(super) fn into_gradients(mut self) -> Result<(f64, Vec<Dense<T>>)> {
        self.step.queue_gradients()?;
        Ok((
            self.step.history.download()?[0].into(),
            self.step.network.unpack(&self.step.parameters.download()?),
        ))
    }

    fn take(&mut self, steps: usize) -> Result<()> {
        self.check_losses(self.losses.len().saturating_sub(1))?;
        let (step, done) = (&mut self.step, self.losses.len());
        for _ in 0..steps / RECORDED {
            let graph = match &mut self.graph {
                Some(graph) => graph,
                empty => empty.insert(
                    step.device()
                        .clone()
                        .record(|| (0..RECORDED).try_for_each(|_| step.queue()))?,
                ),
            };
            graph.run()?;
        }
        (0..steps % RECORDED).try_for_each(|_| step.queue())?;
        let ring = step.history.download()?;
        self.losses.extend((done..done + steps).map(|step| ring[step % HISTORY].into()));
        self.check_losses(done)
    }

    /// Ends the losses at the first one from step `first` on that has diverged, and fails.
    fn check_losses(&mut self, first: usize) -> Result<()> {
        let Some(step) = (first..self.losses.len()).find(|&step| !self.is_sane(self.losses[step]))
        else {
            return Ok(());
        };
        self.losses.truncate(step + 1);
        match (step, self.losses[step]) {
            (0, loss) => refuse(
                ErrorKind::Value,
                format!(
                    "the loss is {loss} before any step, as the data are too large for {}: scale them down",
                    T::NAME
                ),
            ),
            (_, loss) => self.diverged(format_args!("the loss is {loss:.1e} in step {}", step + 1)),
        }
    }

    /// In `f64` a loss that grows without end stays finite for long.
    fn is_sane(&self, loss: f64) -> bool {
        loss.is_finite() && self.losses.first().is_none_or(|first| loss <= 1e20 * first.max(1.0))
    }

    fn diverged<R>(&self, what: fmt::Arguments<'_>) -> Result<R> {
        let (rate, lower) = (self.rate, (self.rate / 10.0) as f32);
        let or = if self.scaling.is_none() { ", or standardize the features" } else { "" };
        let is_large =
            self.loss == Loss::Squared && self.losses.first().is_some_and(|&first| first > 1e4);
        let targets =
            if is_large { ". Y is large, so it helps to divide it by its size" } else { "" };
        refuse(
            ErrorKind::Value,
            format!("{what}: lower the rate from {rate} to {lower} or less{or}{targets}"),
        )
    }
}

impl<T: TrainElement> fmt::Debug for Trainer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step: Step { network, .. }, losses, .. } = self;
        write!(
            f,
            "Trainer({} layers, of which {} wide, after {} steps)",
            network.layers.len(),
            network.wide,
            losses.len()
        )
    }
}
