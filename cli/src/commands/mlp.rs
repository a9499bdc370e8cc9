//! `inbounds mlp`.

use crate::args::{MlpArgs, Options, Usage};
use crate::files::{Destination, Model};
use crate::number::{DType, Input, Number, choose_dtype};
use crate::session::Session;
use anyhow::{Result, anyhow, bail};
use inbounds::ops::{Layer, Mlp};
use inbounds::{Tensor, TensorView};
use inbounds_reference::{self as reference, Expected};
use ndarray::{Array1, Array2, ArrayView2, Axis};

pub(crate) fn run(args: &MlpArgs, options: &Options) -> Result<()> {
    if args.all_layers && options.output.as_ref().is_some_and(Destination::holds_one_array) {
        bail!(Usage("--all-layers gives several arrays, so -o must name an .npz file".to_owned()));
    }
    let (x, model) = match (&args.x, &args.model) {
        (Some(x), Some(model)) => (x.load()?, Model::load(model)?),
        _ => example(),
    };
    let parameters =
        model.layers.iter().flat_map(|(weights, bias)| [weights].into_iter().chain(bias));
    match choose_dtype(options.dtype, [&x].into_iter().chain(parameters)) {
        DType::Float32 => compute::<f32>(x, model, args, options),
        DType::Float64 => compute::<f64>(x, model, args, options),
    }
}

fn example() -> (Input, Model) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let layers = [[64, 100], [100, 30], [30, 10]].map(|shape| {
        (Input::random("w", &shape, 0.3, rng), Some(Input::random("b", &shape[1..], 0.3, rng)))
    });
    (Input::random("X", &[500, 64], 1.0, rng), Model { layers: layers.into() })
}

/// The input and each layer's weights and bias on the device, laid out as the files have them.
struct Uploaded<T: Number> {
    x: Tensor<T, 2>,
    layers: Vec<(Tensor<T, 2>, Option<Tensor<T, 1>>)>,
}

impl<T: Number> Uploaded<T> {
    /// The network and its input, if their shapes fit with X and the weights transposed as given.
    fn network(
        &self,
        args: &MlpArgs,
        [transpose_x, transpose_weights]: [bool; 2],
    ) -> inbounds::Result<(Mlp<'_, T>, TensorView<'_, T, 2>)> {
        let orient = |matrix, transpose| {
            let view = Tensor::view(matrix);
            if transpose { view.transposed() } else { view }
        };
        let layers = self.layers.iter().enumerate().map(|(index, (weights, bias))| {
            let layer = Layer::new(orient(weights, transpose_weights))
                .activation(args.after(index, self.layers.len()).both().0);
            bias.as_ref().map_or(layer, |bias| layer.bias(bias))
        });
        let (mlp, x) = (Mlp::new(layers)?, orient(&self.x, transpose_x));
        mlp.output_shape(x.shape())?;
        Ok((mlp, x))
    }

    /// `error`, with what it means for the files and what would fit.
    fn explain(&self, args: &MlpArgs, error: inbounds::Error) -> anyhow::Error {
        let remedies = [
            ([false, false], "Without --features-first they would fit."),
            (
                [true, true],
                "X as [features, samples] and weights as [out, in] would fit (--features-first).",
            ),
            (
                [false, true],
                "X fits as [samples, features] and the weights as [out, in]: save one or the other transposed.",
            ),
            (
                [true, false],
                "X fits as [features, samples] and the weights as [in, out]: save one or the other transposed.",
            ),
        ];
        let remedy = remedies.into_iter().find(|&(way, _)| self.network(args, way).is_ok());
        let convention = match args.features_first {
            true => "These are the files' shapes transposed, as --features-first reads them.",
            false => "X must be [samples, features] and each layer's weights [in, out].",
        };
        anyhow!(
            "{error}.\n{convention}{}",
            remedy.map_or(String::new(), |(_, text)| format!("\n{text}"))
        )
    }
}

fn compute<T: Number>(x: Input, model: Model, args: &MlpArgs, options: &Options) -> Result<()> {
    let (is_vector, sample_axis) = (x.shape().len() == 1, usize::from(args.features_first));
    let x = x.matrix::<T>("X", Some(sample_axis))?;
    let mut layers: Vec<(Array2<T>, Option<Array1<T>>)> = Vec::new();
    for (weights, bias) in model.layers {
        layers.push((
            weights.matrix("a layer's weights", None)?,
            bias.map(|b| b.vector("a bias")).transpose()?,
        ));
    }

    let session = Session::open(options, args.x.is_none())?;
    let device = &session.device;
    let mut uploaded = Uploaded { x: device.upload(&x)?, layers: Vec::new() };
    for (weights, bias) in &layers {
        uploaded
            .layers
            .push((device.upload(weights)?, bias.as_ref().map(|b| device.upload(b)).transpose()?));
    }
    let (mlp, input) =
        uploaded.network(args, [args.features_first; 2]).map_err(|e| uploaded.explain(args, e))?;
    let [samples, features] = input.shape();
    let widths: String =
        layers.iter().map(|(w, _)| format!("-{}", w.shape()[1 - sample_axis])).collect();
    let (dtype, hidden, last) = (T::NAME, args.activation, args.last);
    session.report(
        "mlp",
        format_args!("{samples} x {features}{widths}, {dtype}, {hidden} then {last}"),
    )?;

    args.last.note_if_trivial(mlp.output_shape(input.shape())?[1], "--last");

    // A check takes one layer at a time, from the input that it really had, so its bounds stay tight.
    let outputs = session.run(|| match args.all_layers || session.checks() {
        true => mlp.forward_all(input),
        false => mlp.forward(input).map(|output| vec![output]),
    })?;
    let outputs = outputs.iter().map(Tensor::download).collect::<Result<Vec<_>, _>>()?;
    if session.checks() {
        let inputs =
            [oriented(&x, args)].into_iter().chain(outputs.iter().map(|output| output.view()));
        for (index, ((input, (weights, bias)), output)) in
            inputs.zip(&layers).zip(&outputs).enumerate()
        {
            let (weights, activation) =
                (oriented(weights, args), args.after(index, layers.len()).both().1);
            let expected =
                reference::matmul(&Expected::exact(&input), &weights, bias.as_deref(), activation);
            session.check(&format!("layer {}: ", index + 1), &expected, output)?;
        }
    }

    let as_stored = |output| {
        let output = oriented(output, args).into_dyn();
        if is_vector { output.remove_axis(Axis(sample_axis)) } else { output }
    };
    let named: Vec<_> = match args.all_layers {
        true => (1..)
            .zip(&outputs)
            .map(|(number, output)| (format!("a{number}"), as_stored(output)))
            .collect(),
        false => outputs
            .last()
            .map(|output| ("result".to_owned(), as_stored(output)))
            .into_iter()
            .collect(),
    };
    session.deliver(&named)
}

/// Turns a matrix from the files' orientation to the library's, or back.
fn oriented<'a, T>(matrix: &'a Array2<T>, args: &MlpArgs) -> ArrayView2<'a, T> {
    if args.features_first { matrix.t() } else { matrix.view() }
}
