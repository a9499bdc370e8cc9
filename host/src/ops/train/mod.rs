//! Trains a multilayer perceptron.
//!
//! ```
//! use inbounds::ndarray::array;
//! use inbounds::ops::Activation;
//! use inbounds::ops::train::{Optimizer, Training};
//!
//! let device = inbounds::Device::open_default()?;
//! let x = device.upload(&array![[0.0f32, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])?;
//! let y = device.upload(&array![[0.0], [1.0], [1.0], [0.0]])?;
//! let training = Training::new(&x, &y, &[8, 1]).activation(Activation::Tanh);
//! let mut trainer = training.optimizer(Optimizer::Adam).rate(0.05).trainer()?;
//! trainer.run(100)?;
//! assert_eq!(trainer.score(&x, &y)?.accuracy, Some(1.0));
//! # Ok::<(), inbounds::Error>(())
//! ```

mod data;
mod kernels;
mod model;
mod network;
mod step;
mod trainer;

pub use data::Score;
pub(super) use kernels::Kernels;
pub use model::Dense;
pub use trainer::Trainer;

use super::{Activation, Precision, TrainElement};
use crate::{Error, ErrorKind, Result, TensorView};

/// How a gradient moves the parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Optimizer {
    /// Plain gradient descent.
    #[default]
    Sgd,
    /// Adam, with decays of 0.9 and 0.999 and an epsilon of 1e-8.
    Adam,
}

super::named::names!(Optimizer, "optimizer": Sgd "sgd", Adam "adam");

impl Optimizer {
    /// The [`Training::rate`] unless another is set.
    pub fn default_rate(self) -> f64 {
        match self {
            Self::Sgd => 0.1,
            Self::Adam => 0.001,
        }
    }
}

/// What training lowers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Loss {
    /// The mean cross-entropy over the samples: of a sigmoid for one output, and of a softmax for more.
    #[default]
    CrossEntropy,
    /// The mean squared error over the samples and the outputs.
    Squared,
}

super::named::names!(Loss, "loss": CrossEntropy "cross-entropy", Squared "squared");

impl Loss {
    /// What follows the last layer of a model with so many `outputs` that was trained on it.
    pub fn last_activation(self, outputs: usize) -> Activation {
        match (self, outputs) {
            (Self::Squared, _) => Activation::None,
            (Self::CrossEntropy, 1) => Activation::Sigmoid,
            (Self::CrossEntropy, _) => Activation::Softmax,
        }
    }
}

/// The data and the settings of a training run.
#[derive(Clone, Copy, Debug)]
#[must_use = "call `trainer` or `gradients`"]
pub struct Training<'a, T: TrainElement> {
    x: TensorView<'a, T, 2>,
    y: TensorView<'a, T, 2>,
    widths: &'a [usize],
    start: Option<&'a [Dense<T>]>,
    activation: Activation,
    loss: Loss,
    optimizer: Optimizer,
    rate: Option<f64>,
    batch: usize,
    seed: u64,
    standardize: bool,
    precision: Precision,
}

impl<'a, T: TrainElement> Training<'a, T> {
    /// For `x` as `[samples, features]`, and layers of these `widths`, of which the last is the output.
    ///
    /// `y` has a row for each sample, and a column for each output. For cross-entropy those are probabilities, or else `y` is one
    /// column of class numbers from 0.
    pub fn new(
        x: impl Into<TensorView<'a, T, 2>>,
        y: impl Into<TensorView<'a, T, 2>>,
        widths: &'a [usize],
    ) -> Self {
        Self {
            x: x.into(),
            y: y.into(),
            widths,
            start: None,
            activation: Activation::Relu,
            loss: Loss::CrossEntropy,
            optimizer: Optimizer::Sgd,
            rate: None,
            batch: usize::MAX,
            seed: 0,
            standardize: false,
            precision: Precision::Exact,
        }
    }

    /// The starting layers, which take raw data and must have the widths given. By default weights are uniform at He's scale, or
    /// for tanh, sigmoid and the last layer at Glorot's, and biases are 0.
    pub fn start(self, layers: &'a [Dense<T>]) -> Self {
        Self { start: Some(layers), ..self }
    }

    /// What follows each layer but the last. The default is ReLU, and a softmax is refused.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// What to lower.
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// How to lower it.
    pub fn optimizer(self, optimizer: Optimizer) -> Self {
        Self { optimizer, ..self }
    }

    /// The learning rate.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// The samples in a step, by default all. Each epoch is shuffled afresh, and a batch may span two.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Of the starting weights and the shuffles. The default is 0. One seed gives the same bits every time, on one kind of device.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether it trains on features with a mean of 0 and a deviation of 1. The trained layers take raw data all the same.
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// That of the wide layers' products, as for [`Matmul`](super::Matmul::precision). The narrow layers at the end are exact.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Checks the settings and the data, and copies the data into a trainer on their device.
    pub fn trainer(self) -> Result<Trainer<T>> {
        self.check().and_then(|()| Trainer::new(&self)).map_err(|error| error.within("train"))
    }

    /// The loss of all samples at the [start](Self::start), and its gradient by each layer's weights and bias.
    pub fn gradients(self) -> Result<(f64, Vec<Dense<T>>)> {
        let whole =
            Self { batch: usize::MAX, standardize: false, optimizer: Optimizer::Sgd, ..self };
        whole.trainer()?.into_gradients().map_err(|error| error.within("train"))
    }

    fn chosen_rate(&self) -> f64 {
        self.rate.unwrap_or(self.optimizer.default_rate())
    }

    fn check(&self) -> Result<()> {
        /// A class number is exact in `f32` up to here.
        const MAX_WIDTH: usize = 1 << 24;
        let (shape @ [_, features], widths, rate) =
            (self.x.shape(), self.widths, self.chosen_rate());
        self.x.device().check_holds("Y", self.y.device())?;
        if shape.contains(&0) {
            refuse(ErrorKind::Shape, format!("X is {shape:?}, and needs a sample and a feature"))
        } else if widths.is_empty() || !widths.iter().all(|width| (1..=MAX_WIDTH).contains(width)) {
            refuse(
                ErrorKind::Shape,
                format!(
                    "the layers are {widths:?}: it needs one or more, each of 1 to {MAX_WIDTH} units"
                ),
            )
        } else if !(rate > 0.0 && T::from_f64(rate).is_finite()) {
            refuse(ErrorKind::Value, format!("the rate is {rate}, and must be finite and above 0"))
        } else if self.batch == 0 {
            refuse(ErrorKind::Value, "a batch needs a sample")
        } else if self.activation == Activation::Softmax {
            refuse(
                ErrorKind::Value,
                "a hidden layer takes no softmax: the loss brings the last layer's",
            )
        } else if self.precision != Precision::Exact && size_of::<T>() != size_of::<f32>() {
            refuse(
                ErrorKind::Value,
                format!(
                    "precision {} is for float32, and these tensors are {}",
                    self.precision,
                    T::NAME
                ),
            )
        } else {
            self.start.map_or(Ok(()), |layers| model::check(layers, features, widths))
        }
    }
}

fn refuse<R>(kind: ErrorKind, message: impl Into<String>) -> Result<R> {
    Err(Error::new(kind, message))
}

/// The samples of a step, counted from 0, for tests.
#[doc(hidden)]
pub fn __batch_of(step: usize, len: usize, samples: usize, seed: u64) -> Vec<usize> {
    let at =
        |position| inbounds_kernels::train::batch::sample_at(seed, samples as u64, position as u64);
    (step * len..(step + 1) * len).map(at).collect()
}
