//! The training cases.

use crate::timing::host_seconds;
use anyhow::{Context, Result, bail, ensure};
use inbounds::Device;
use inbounds::ndarray::Array2;
use inbounds::ops::train::{Dense, Training};
use inbounds_reference::Activation;
use inbounds_reference::train::{Problem, distance, layer};

/// Those of one timed run.
const STEPS: usize = 256;
const RATE: f64 = 0.0075;

/// The milliseconds of a step of `train-SAMPLESxFEATURES-WIDTH-..`, by the host's clock, and the first step's relative error.
pub(crate) fn measure(device: &Device, name: &str) -> Result<(f64, f64)> {
    let unknown =
        || format!("{name} is not a case: it should be like train-SAMPLESxFEATURES-WIDTH-WIDTH");
    let sizes: Result<Vec<usize>, _> =
        name.trim_start_matches("train-").split(['x', '-']).map(str::parse).collect();
    let sizes = sizes.with_context(unknown)?;
    let [samples, features, .., outputs] = sizes[..] else { bail!(unknown()) };
    let mut rng = fastrand::Rng::with_seed(1);
    let x = Array2::from_shape_simple_fn([samples, features], || (2.0 * rng.f64() - 1.0) as f32);
    let y = Array2::from_shape_simple_fn([samples, 1], || rng.usize(..outputs.max(2)) as f32);
    let tensors = [device.upload(&x)?, device.upload(&y)?];
    let mut trainer = Training::new(&tensors[0], &tensors[1], &sizes[2..]).rate(RATE).trainer()?;

    let widened = |layers: Vec<Dense<f32>>| {
        Vec::from_iter(layers.iter().map(|one| layer(&one.weights, &one.bias)))
    };
    let before = widened(trainer.layers()?);
    trainer.run(1)?;
    let found = Vec::from_iter(
        before
            .iter()
            .zip(widened(trainer.layers()?))
            .map(|(before, after)| (before - after) / RATE),
    );
    let problem = Problem { activation: Activation::Relu, is_squared: false };
    let error =
        distance(&found, &problem.gradients(&before, &x.mapv(f64::from), &y.mapv(f64::from)).1);
    ensure!(error < 0.01, "wrong result: the first step is off by {error:.1e} of its norm");

    let seconds = host_seconds(|| trainer.run(STEPS))?;
    let (first, last) = (trainer.losses()[0], trainer.score(&tensors[0], &tensors[1])?.loss);
    ensure!(last < first, "wrong result: the loss went from {first} to {last}");
    Ok((seconds * 1e3 / STEPS as f64, error))
}
