//! `inbounds matmul`.

mod bias;
mod operands;

use super::product::{describe, field, in_reference, note_if_trivial, note_overflow};
use crate::args::{BiasAxis, MatmulArgs, Options};
use crate::example;
use crate::session::Session;
use anyhow::{Result, ensure};
use inbounds::ops::{Activation, Matmul, ProductElement};
use inbounds_io::{Array, DType, Field, Input, Scalar, unify, with_unified};
use inbounds_reference::{Arithmetic, Bias, Comparison, Product};
use ndarray::ArrayRefD;
use operands::{Operands, padded};

struct Inputs {
    a: Input,
    w: Input,
    bias: Option<Input>,
}

pub(crate) fn run(args: &MatmulArgs, options: &Options) -> Result<()> {
    operands::check_headers(args)?;
    let mut inputs = match (&args.a, &args.w) {
        (Some(a), Some(w)) => Inputs {
            a: a.load(options.text())?,
            w: w.load(options.text())?,
            bias: args.bias.as_ref().map(|bias| bias.load(options.text())).transpose()?,
        },
        _ => example()?,
    };
    let mut all: Vec<_> =
        [&mut inputs.a, &mut inputs.w].into_iter().chain(&mut inputs.bias).collect();
    match unify(options.dtype, field(args.precision, Field::Product), &mut all)? {
        DType::Float16 => compute::<inbounds::f16>(&inputs, args, options),
        dtype => with_unified!(dtype, compute(&inputs, args, options)),
    }
}

fn example() -> Result<Inputs> {
    let rng = &mut fastrand::Rng::with_seed(1);
    Ok(Inputs {
        a: example::random("A", &[256, 384], 1.0, rng)?,
        w: example::random("W", &[384, 200], 0.1, rng)?,
        bias: Some(example::random("B", &[200], 1.0, rng)?),
    })
}

/// The activation that is asked for, or the default, if `dtype` can take it.
fn activation(args: &MatmulArgs, dtype: DType) -> Result<Activation> {
    let is_real_example = args.a.is_none() && !dtype.is_complex();
    let default = if is_real_example { Activation::Relu } else { Activation::None };
    let activation = args.activation.unwrap_or(default);
    ensure!(
        activation == Activation::None || !dtype.is_complex(),
        "matmul: {activation} is for real numbers, and this product is {dtype}: leave out --activation"
    );
    Ok(activation)
}

fn compute<T: ProductElement + Scalar>(
    inputs: &Inputs,
    args: &MatmulArgs,
    options: &Options,
) -> Result<()> {
    let (activation, precision) = (activation(args, T::DTYPE)?, args.precision);
    let operands = Operands::<T>::fit(inputs, args)?;
    let session = Session::open(options, args.a.is_none(), &operands.result_shape())?;
    let computed = describe(T::DTYPE, precision, &session.device);
    session.report("matmul", format_args!("{operands}, {computed}, activation {activation}"))?;
    note_if_trivial(activation, operands.columns(), "--activation");

    let device = &session.device;
    let (a, w) = (device.upload(&padded(&operands.a))?, device.upload(&padded(&operands.w))?);
    let bias = operands.bias.map(|(bias, axis)| device.upload(&bias).map(|bias| (bias, axis)));
    let bias = bias.transpose()?;
    let product = Matmul::batched(a.view(), w.view()).activation(activation).precision(precision);
    let [conjugate_a, conjugate_w] = operands.conjugate;
    let product = if conjugate_a { product.conjugate_a() } else { product };
    let product = if conjugate_w { product.conjugate_w() } else { product };
    let product = match &bias {
        Some((bias, BiasAxis::Columns)) => product.bias(bias),
        Some((bias, BiasAxis::Rows)) => product.row_bias(bias),
        None => product,
    };
    let result = session.run(|| product.run())?.download()?;

    let result = result.into_shape_with_order(&*operands.shape)?;
    note_overflow(&result);
    if session.checks() {
        let arithmetic = Arithmetic::of(T::NAME, precision);
        session.judge("", compare(&operands, activation, arithmetic, &result)?)?;
    }
    let result = Array::from_view(result.view())?.reshaped(operands.result_shape());
    session.deliver(&[("result".to_owned(), result)])
}

/// How `result` differs from the reference's product of `operands`.
fn compare<T: Scalar>(
    operands: &Operands<'_, T>,
    activation: Activation,
    arithmetic: Arithmetic,
    result: &ArrayRefD<T>,
) -> Result<Comparison> {
    let widen = |element: T| element.value().complex();
    let product = Product {
        conjugate: operands.conjugate,
        bias: operands.bias.map(|(bias, axis)| match axis {
            BiasAxis::Columns => Bias::Columns(bias.mapv(widen)),
            BiasAxis::Rows => Bias::Rows(bias.mapv(widen)),
        }),
        activation: in_reference(activation)?,
        ..Product::new(operands.a.mapv(widen), operands.w.mapv(widen))
    };
    Ok(product.expected(arithmetic).compare(&result.mapv(widen)))
}
