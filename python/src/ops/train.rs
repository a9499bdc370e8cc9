//! What `inbounds.train` stands on.

use super::{Any, compute_type, field};
use crate::call::Call;
use crate::dtype::Dtype;
use crate::error::{Result, value_error};
use crate::operand::Operand;
use crate::queue::lock;
use inbounds::ndarray::{Array1, Array2};
use inbounds::ops::TrainElement;
use inbounds::ops::train::{Dense, Score, Training};
use inbounds_io::{DType, Field};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::sync::{Arc, Mutex};

/// A layer's shape, and the bytes of its weights and its bias in float64.
type Packed = ([usize; 2], Vec<u8>, Vec<u8>);

/// As `inbounds.train` has them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    layers: Vec<usize>,
    start: Option<Vec<Packed>>,
    rate: Option<f64>,
    steps: usize,
    batch: Option<usize>,
    optimizer: String,
    loss: String,
    activation: String,
    seed: u64,
    standardize: bool,
    precision: String,
}

/// The type's name, the bytes of each layer's weights and bias in it, those of the losses in float64, and the score.
type Outcome<'py> =
    (&'static str, Vec<[Bound<'py, PyBytes>; 2]>, Bound<'py, PyBytes>, f64, Option<f64>);

/// Trains on two matrices.
#[pyfunction]
pub(crate) fn train<'py>(
    x: &Any<'py>,
    y: &Any<'py>,
    #[pyo3(from_py_with = crate::error::arguments)] settings: Settings,
    dtype: Option<&Any<'py>>,
) -> Result<Outcome<'py>> {
    let (py, x, y) = (x.py(), Operand::read("x", x)?, Operand::read("y", y)?);
    if x.shape().len() != 2 || !(1..=2).contains(&y.shape().len()) {
        let (x, y) = (x.shape(), y.shape());
        return value_error(format!(
            "train: `x` is {x:?} and `y` is {y:?}: they must be [samples, features], and [samples] or [samples, outputs]"
        ));
    }
    let field = field(settings.precision.parse()?, Field::Real);
    match compute_type(dtype, field, [&x])? {
        dtype @ Dtype::Plain(DType::Float32) => run::<f32>(py, [&x, &y], settings, dtype),
        dtype @ Dtype::Plain(DType::Float64) => run::<f64>(py, [&x, &y], settings, dtype),
        other => crate::error::type_error(format!(
            "train: it computes in float32 or float64, not {other}"
        )),
    }
}

fn run<'py, T: TrainElement>(
    py: Python<'py>,
    [x, y]: [&Operand<'py>; 2],
    settings: Settings,
    dtype: Dtype,
) -> Result<Outcome<'py>> {
    let values = |bytes: &[u8]| {
        Array1::from_iter(
            bytes.chunks_exact(8).map(|one| T::from_f64(bytemuck::pod_read_unaligned(one))),
        )
    };
    let layer = |(shape, weights, bias): &Packed| {
        let weights = values(weights);
        Dense {
            weights: Array2::from_shape_fn(*shape, |(i, j)| weights[i * shape[1] + j]),
            bias: values(bias),
        }
    };
    let start = settings.start.as_ref().map(|layers| Vec::from_iter(layers.iter().map(layer)));
    let mut call = Call::new(py, "train", [x, y])?;
    let columns = y.shape().get(1).copied().unwrap_or(1);
    let staged = [call.input(x, dtype)?, call.input(y, dtype)?.reshape(&[y.shape()[0], columns])?];

    let (queue, slot, steps) =
        (Arc::clone(&call.queue), Arc::new(Mutex::new(None)), settings.steps);
    let lent = Arc::clone(&slot);
    call.run(move |device| {
        // The score at the end must not read memory that another thread may have changed.
        let [x, y] = [
            staged[0].view::<T, 2>(device)?.to_tensor()?,
            staged[1].view::<T, 2>(device)?.to_tensor()?,
        ];
        let mut training = Training::new(&x, &y, &settings.layers)
            .seed(settings.seed)
            .standardize(settings.standardize);
        training = training.optimizer(settings.optimizer.parse()?).loss(settings.loss.parse()?);
        training = training
            .activation(settings.activation.parse()?)
            .precision(settings.precision.parse()?);
        training = settings.rate.into_iter().fold(training, Training::rate);
        training = settings.batch.into_iter().fold(training, Training::batch);
        let trainer =
            start.iter().fold(training, |training, layers| training.start(layers)).trainer()?;
        *lock(&lent) = Some((trainer, x, y));
        Ok(())
    })?;
    queue.wait(py)?;
    let Some((mut trainer, x, y)) = lock(&slot).take() else {
        return value_error("train: it waits for its losses, so it cannot be traced");
    };
    let mut signals = Ok(());
    py.detach(|| {
        trainer.run_while(steps, |_| {
            signals = Python::attach(|py| py.check_signals());
            signals.is_ok()
        })
    })?;
    signals?;
    let (layers, Score { loss, accuracy, .. }) =
        py.detach(|| trainer.layers().and_then(|layers| Ok((layers, trainer.score(&x, &y)?))))?;
    let bytes = |values: Vec<T>| PyBytes::new(py, bytemuck::cast_slice(&values));
    let layers = layers.into_iter().map(|Dense { weights, bias }| {
        [bytes(weights.into_iter().collect()), bytes(bias.to_vec())]
    });
    Ok((
        T::NAME,
        layers.collect(),
        PyBytes::new(py, bytemuck::cast_slice(trainer.losses())),
        loss,
        accuracy,
    ))
}
