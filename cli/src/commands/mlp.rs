//! `inbounds mlp`.

use super::product::{describe, field, in_reference, note_if_trivial, note_overflow};
use crate::args::{MlpArgs, Options};
use crate::example;
use crate::session::Session;
use anyhow::{Result, anyhow, bail};
use inbounds::ops::{Layer, MatmulElement, Mlp};
use inbounds::{Tensor, TensorView};
use inbounds_io::{Array, DType, Destination, Field, Input, Model, Scalar, Usage, unify};
use inbounds_reference::{self as reference, Arithmetic, Expected};
use ndarray::{ArrayRef2, ArrayView1, ArrayView2, Axis};

/// `f16`, `f32` or `f64`.
trait Number: MatmulElement + Scalar + Into<f64> {}

impl<T: MatmulElement + Scalar + Into<f64>> Number for T {}

pub(crate) fn run(args: &MlpArgs, options: &Options) -> Result<()> {
    if args.all_layers && options.output.as_ref().is_some_and(Destination::holds_one_array) {
        bail!(Usage(
            "--all-layers gives several arrays, so -o must name an .npz or .safetensors file"
                .to_owned()
        ));
    }
    let (mut x, mut model) = match (&args.x, &args.model) {
        (Some(x), Some(model)) => (x.load(options.text())?, Model::load(model)?),
        _ => example()?,
    };
    if model.from_pytorch && !args.features_first {
        model.layers.iter_mut().for_each(|(weights, _)| weights.array.transpose());
    }
    let parameters =
        model.layers.iter_mut().flat_map(|(weights, bias)| [weights].into_iter().chain(bias));
    match unify(
        options.dtype,
        field(args.precision, Field::Real),
        &mut [&mut x].into_iter().chain(parameters).collect::<Vec<_>>(),
    )? {
        DType::Float16 => compute::<inbounds::f16>(&x, &model, args, options),
        DType::Float32 => compute::<f32>(&x, &model, args, options),
        _ => compute::<f64>(&x, &model, args, options),
    }
}

fn example() -> Result<(Input, Model)> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut layers = Vec::new();
    for shape in [[64, 100], [100, 30], [30, 10]] {
        layers.push((
            example::random("w", &shape, 0.3, rng)?,
            Some(example::random("b", &shape[1..], 0.3, rng)?),
        ));
    }
    Ok((example::random("X", &[500, 64], 1.0, rng)?, Model { layers, from_pytorch: false }))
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
                .activation(args.after(index, self.layers.len()))
                .precision(args.precision);
            bias.as_ref().map_or(layer, |bias| layer.bias(bias))
        });
        let (mlp, x) = (Mlp::new(layers)?, orient(&self.x, transpose_x));
        mlp.output_shape(x.shape())?;
        Ok((mlp, x))
    }

    /// `error`, with what it means for the files and what would fit.
    fn explain(&self, args: &MlpArgs, model: &Model, error: inbounds::Error) -> anyhow::Error {
        if model.from_pytorch {
            let remedy = match (
                self.network(args, [!args.features_first, args.features_first]),
                args.features_first,
            ) {
                (Err(_), _) => "",
                (Ok(_), false) => "\nX as [features, samples] would fit (--features-first).",
                (Ok(_), true) => "\nWithout --features-first they would fit.",
            };
            return anyhow!(
                "{error}.\nThe weights are shown as [in, out], which is PyTorch's shape transposed.{remedy}"
            );
        }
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

fn compute<T: Number>(
    samples: &Input,
    model: &Model,
    args: &MlpArgs,
    options: &Options,
) -> Result<()> {
    let (is_vector, sample_axis) = (samples.shape().len() == 1, usize::from(args.features_first));
    let mut x = samples.matrix::<T>("X", Some(sample_axis))?;
    let mut layers: Vec<(ArrayView2<'_, T>, Option<ArrayView1<'_, T>>)> = Vec::new();
    for (weights, bias) in &model.layers {
        layers.push((
            weights.matrix("a layer's weights", None)?,
            bias.as_ref().map(|b| b.vector("a bias")).transpose()?,
        ));
    }
    samples.turn_vector(&mut x, 1 - sample_axis, layers[0].0.shape()[sample_axis]);

    let last_width = layers[layers.len() - 1].0.shape()[1 - sample_axis];
    let session = Session::open(options, args.x.is_none(), &[x.shape()[sample_axis], last_width])?;
    let device = &session.device;
    let mut uploaded = Uploaded { x: device.upload(&x)?, layers: Vec::new() };
    for (weights, bias) in &layers {
        uploaded
            .layers
            .push((device.upload(weights)?, bias.as_ref().map(|b| device.upload(b)).transpose()?));
    }
    let (mlp, input) = uploaded
        .network(args, [args.features_first; 2])
        .map_err(|e| uploaded.explain(args, model, e))?;
    let [samples, features] = input.shape();
    let widths: String =
        layers.iter().map(|(w, _)| format!("-{}", w.shape()[1 - sample_axis])).collect();
    let precision = args.precision;
    let (dtype, hidden, last) = (describe(T::DTYPE, precision, device), args.activation, args.last);
    session.report(
        "mlp",
        format_args!("{samples} x {features}{widths}, {dtype}, {hidden} then {last}"),
    )?;

    note_if_trivial(args.last, last_width, "--last");

    // A check takes one layer at a time, from the input that it really had, so its bounds stay tight.
    let outputs = session.run(|| match args.all_layers || session.checks() {
        true => mlp.forward_all(input),
        false => mlp.forward(input).map(|output| vec![output]),
    })?;
    let outputs = outputs.iter().map(Tensor::download).collect::<Result<Vec<_>, _>>()?;
    note_overflow(&outputs[outputs.len() - 1]);
    if session.checks() {
        let inputs =
            [oriented(&x, args)].into_iter().chain(outputs.iter().map(|output| output.view()));
        for (index, ((input, (weights, bias)), output)) in
            inputs.zip(&layers).zip(&outputs).enumerate()
        {
            let (weights, activation) =
                (oriented(weights, args), in_reference(args.after(index, layers.len()))?);
            let (input, arithmetic) = (Expected::exact(&input), Arithmetic::of(T::NAME, precision));
            let expected =
                reference::matmul(&input, &weights, bias.as_deref(), activation, arithmetic);
            session.check(&format!("layer {}: ", index + 1), &expected, output)?;
        }
    }

    let mut named = Vec::new();
    for (number, output) in
        (1..).zip(&outputs).filter(|&(number, _)| args.all_layers || number == outputs.len())
    {
        let output = oriented(output, args).into_dyn();
        let output = if is_vector { output.remove_axis(Axis(sample_axis)) } else { output };
        let name = if args.all_layers { format!("a{number}") } else { "result".to_owned() };
        named.push((name, Array::from_view(output)?));
    }
    session.deliver(&named)
}

/// Turns a matrix from the files' orientation to the library's, or back.
fn oriented<'a, T>(matrix: &'a ArrayRef2<T>, args: &MlpArgs) -> ArrayView2<'a, T> {
    if args.features_first { matrix.t() } else { matrix.view() }
}
