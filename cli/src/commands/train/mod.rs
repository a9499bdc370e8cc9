//! `inbounds train`.

mod args;
mod data;
mod model;

pub(crate) use args::TrainArgs;

use super::product::{describe, field, in_reference};
use crate::args::Options;
use crate::output::{note, warn};
use crate::progress;
use crate::session::Session;
use crate::sudden_end::{self, Interrupted};
use anyhow::{Result, bail, ensure};
use data::Set;
use inbounds::ops::train::{Dense, Loss, Score, Trainer, Training};
use inbounds::ops::{Precision, TrainElement};
use inbounds_io::{DType, Field, Input, Model, OutputFile, Scalar, Usage, unify};
use inbounds_maps::plot;
use inbounds_reference::train as reference;
use ndarray::{Array2, s};
use std::time::Instant;

/// The example's layers, unless others are given.
const EXAMPLE: [usize; 3] = [16, 16, 1];

pub(crate) fn run(args: &TrainArgs, options: &Options) -> Result<()> {
    if options.output.as_ref().is_some_and(|output| output.holds_one_array()) {
        bail!(Usage(
            "a model is several arrays, so -o must name an .npz or .safetensors file".to_owned()
        ));
    }
    if options.dtype == Some(DType::Float16) {
        bail!(Usage(
            "--dtype is float16, and train computes in float32 or float64: see --precision"
                .to_owned()
        ));
    }
    options.check_output(&[])?;
    args.plot.iter().try_for_each(OutputFile::check_writable)?;
    let mut sets = vec![match (&args.x, &args.y) {
        (Some(x), Some(y)) => data::load(x, y, options.text())?,
        _ => data::example()?,
    }];
    if let [x, y] = &args.test[..] {
        sets.push(data::load(x, y, options.text())?);
    }
    let mut start = args.model.as_deref().map(Model::load).transpose()?;

    // Labels are often integers, which should not widen the rest.
    let layers = start.iter_mut().flat_map(|model| &mut model.layers);
    let mut inputs = Vec::from_iter(sets.iter_mut().map(|[x, _]| x));
    inputs.extend(layers.flat_map(|(weights, bias)| [weights].into_iter().chain(bias)));
    let dtype = unify(options.dtype, field(args.precision, Field::Real), &mut inputs)?;
    sets.iter_mut().try_for_each(|[_, y]| y.convert(dtype))?;
    match dtype {
        DType::Float32 => compute::<f32>(&sets, start.as_ref(), args, options),
        _ => compute::<f64>(&sets, start.as_ref(), args, options),
    }
}

/// `sets` are X and Y for training, and then any for the test.
fn compute<T: TrainElement + Scalar>(
    sets: &[[Input; 2]],
    start: Option<&Model>,
    args: &TrainArgs,
    options: &Options,
) -> Result<()> {
    // 1. Check all that is given, before the first step.
    let sets = sets
        .iter()
        .enumerate()
        .map(|(at, set)| Set::<T>::new(set, at > 0, args))
        .collect::<Result<Vec<_>>>()?;
    let (samples, features) = sets[0].x.dim();
    for test in &sets[1..] {
        ensure!(
            test.x.ncols() == features,
            "X has {features} features, and that of --test has {}",
            test.x.ncols()
        );
        ensure!(!test.x.is_empty(), "--test has no sample");
    }
    let start = start.map(|model| model::layers(model, args)).transpose()?;
    let widths = match (&args.layers[..], &start) {
        ([], Some(layers)) => layers.iter().map(|layer| layer.weights.ncols()).collect(),
        ([], None) => EXAMPLE.to_vec(),
        (widths, _) => widths.to_vec(),
    };
    let session = Session::open(options, args.x.is_none(), &[])?;
    let tensors = sets.iter().map(|set| set.upload(&session.device)).collect::<Result<Vec<_>>>()?;
    let (batch, rate) = (
        args.batch.map_or(samples, |batch| samples.min(batch)),
        args.rate.unwrap_or(args.optimizer.default_rate()),
    );
    let mut training =
        settings(&tensors[0], &widths, args).optimizer(args.optimizer).rate(rate).batch(batch);
    training = start
        .iter()
        .fold(training.seed(args.seed).standardize(args.standardize), |training, layers| {
            training.start(layers)
        });
    let mut trainer =
        training.trainer().map_err(|error| sets[0].explain(error, Some(&widths), args.loss))?;
    for (set, [x, y]) in sets.iter().zip(&tensors).skip(1) {
        trainer.score(x, y).map_err(|error| set.explain(error, None, args.loss))?;
    }
    let outputs = widths[widths.len() - 1];
    if let Some([_, high]) = sets[0].classes().filter(|classes| classes[1] + 1 < outputs) {
        note(format_args!(
            "the labels end at {high}, and the last of --layers gives {outputs} outputs"
        ));
    }
    sudden_end::put_off_interrupt();
    let (shown, dtype) = (
        String::from_iter(widths.iter().map(|width| format!("-{width}"))),
        describe(T::DTYPE, args.precision, &session.device),
    );
    session.report(
        "train",
        format_args!(
            "{samples} x {features}{shown}, {dtype}, {}, {} loss",
            args.activation, args.loss
        ),
    )?;
    session.report(
        "steps",
        format_args!(
            "{} of {batch} samples, by {} at a rate of {rate}",
            args.steps, args.optimizer
        ),
    )?;
    if session.checks() {
        check(&session, &sets[0], &trainer.layers()?, &widths, args)?;
    }
    if options.output.is_none() && !session.is_example() {
        note("with no -o the model is not saved");
    }

    // 2. Train, score and save.
    let taken = take_steps(&session, &mut trainer, args.steps)?;
    if let [first, .., last] = *trainer.losses()
        && last > 10.0 * first
    {
        let resumed = if start.is_some() {
            ", or repeat the options that --model was trained with"
        } else {
            ""
        };
        warn(format_args!(
            "the loss has risen from {} to {}: lower the rate{resumed}",
            shown_loss(first),
            shown_loss(last)
        ));
    }
    for (label, [x, y]) in ["result", "test"].into_iter().zip(&tensors) {
        let (Score { loss, accuracy, .. }, count) = (trainer.score(x, y)?, x.shape()[0]);
        let right = accuracy.map(|share| {
            format!(", accuracy {:.2}% ({:.0} of {count})", 100.0 * share, share * count as f64)
        });
        session.report(
            label,
            format_args!("loss {}{}", shown_loss(loss), right.unwrap_or_default()),
        )?;
    }
    if let Some(destination) = &options.output {
        model::save(&trainer.layers()?, destination, args)?;
    }
    if let Some(file) = &args.plot {
        plot::save(file, &[vec![inbounds_maps::loss_curve(trainer.losses())]])?;
    }
    ensure!(
        taken == args.steps,
        Interrupted(format!("interrupted after {taken} of {} steps", args.steps))
    );
    Ok(())
}

fn settings<'a, T: TrainElement>(
    [x, y]: &'a [inbounds::Tensor<T, 2>; 2],
    widths: &'a [usize],
    args: &TrainArgs,
) -> Training<'a, T> {
    Training::new(x, y, widths)
        .activation(args.activation)
        .loss(args.loss)
        .precision(args.precision)
}

fn shown_loss(loss: f64) -> String {
    if loss == 0.0 || (1e-3..1e5).contains(&loss) {
        format!("{loss:.5}")
    } else {
        format!("{loss:.3e}")
    }
}

/// Reports the loss ten times on the way, and returns the steps that were taken before any Ctrl-C.
fn take_steps<T: TrainElement>(
    session: &Session<'_>,
    trainer: &mut Trainer<T>,
    steps: usize,
) -> Result<usize> {
    progress::step("training", Some(steps as u64));
    let (start, every, mut seen, mut outcome) = (Instant::now(), steps.div_ceil(10), 0, Ok(()));
    trainer.run_while(steps, |losses| {
        progress::advance(losses.len() - seen);
        progress::say(format!("training, at a loss of {}", shown_loss(losses[losses.len() - 1])));
        let mut due = (seen + 1..=losses.len()).filter(|step| step.is_multiple_of(every));
        outcome = due.try_for_each(|step| {
            session.report("loss", format_args!("{} in step {step}", shown_loss(losses[step - 1])))
        });
        seen = losses.len();
        outcome.is_ok() && !sudden_end::is_interrupted()
    })?;
    outcome?;
    session.report("time", format_args!("{:.3} s", start.elapsed().as_secs_f64()))?;
    Ok(seen)
}

/// Compares the gradients of the first samples at the `start` with the reference's.
fn check<T: TrainElement + Scalar>(
    session: &Session<'_>,
    set: &Set<'_, T>,
    start: &[Dense<T>],
    widths: &[usize],
    args: &TrainArgs,
) -> Result<()> {
    const SAMPLES: usize = 256;
    let [x, y] = [set.x, set.y].map(|all| all.slice_move(s![..all.nrows().min(SAMPLES), ..]));
    let tensors = [session.device.upload(&x)?, session.device.upload(&y)?];
    let found = settings(&tensors, widths, args).start(start).gradients()?.1;
    let widened = |layers: &[Dense<T>]| {
        Vec::from_iter(layers.iter().map(|layer| reference::layer(&layer.weights, &layer.bias)))
    };
    let [x, y]: [Array2<f64>; 2] = [x, y].map(|values| values.mapv(Into::into));
    let problem = reference::Problem {
        activation: in_reference(args.activation)?,
        is_squared: args.loss == Loss::Squared,
    };
    let error =
        reference::distance(&widened(&found), &problem.gradients(&widened(start), &x, &y).1);
    // A ReLU's sum can round to the other side of 0, so the bound is about the root of the precision.
    let bound = match args.precision {
        Precision::Tf32 => 0.1,
        Precision::Bf16 => 0.3,
        _ => 30.0 * T::EPSILON.into().sqrt(),
    };
    ensure!(
        error <= bound,
        "the check against the f64 reference failed: the gradients are off by {error:.1e} of their norm, and the bound is {bound:.1e}"
    );
    session.report(
        "error",
        format_args!("{error:.1e} relative, in the first gradients: within bounds"),
    )
}
