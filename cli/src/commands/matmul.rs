//! `inbounds matmul`.

use super::product::{Number, describe, field, in_reference, note_if_trivial, note_overflow};
use crate::args::{MatmulArgs, Options, Transpose};
use crate::example;
use crate::session::Session;
use anyhow::Result;
use inbounds::__internal::check_matmul_shapes;
use inbounds::ops::{Activation, Matmul};
use inbounds_io::{Array, DType, Input, unify};
use inbounds_reference::{self as reference, Arithmetic, Expected};
use ndarray::Axis;

struct Inputs {
    a: Input,
    w: Input,
    bias: Option<Input>,
}

pub(crate) fn run(args: &MatmulArgs, options: &Options) -> Result<()> {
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
    match unify(options.dtype, field(args.precision), &mut all)? {
        DType::Float16 => compute::<inbounds::f16>(&inputs, args, options),
        DType::Float32 => compute::<f32>(&inputs, args, options),
        _ => compute::<f64>(&inputs, args, options),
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

/// The options that transpose A, W or both once more than `given` does.
fn transpose_advice(given: Option<Transpose>) -> [&'static str; 3] {
    let [none, a, w, both] = [
        "leave out --transpose",
        "use --transpose a instead",
        "use --transpose w instead",
        "use --transpose both instead",
    ];
    match given {
        None => ["--transpose a", "--transpose w", "--transpose both"],
        Some(Transpose::A) => [none, both, w],
        Some(Transpose::W) => [both, none, a],
        Some(Transpose::Both) => [w, a, none],
    }
}

fn compute<T: Number>(inputs: &Inputs, args: &MatmulArgs, options: &Options) -> Result<()> {
    let is_example = args.a.is_none();
    let activation =
        args.activation.unwrap_or(if is_example { Activation::Relu } else { Activation::None });
    // As in NumPy, a vector is a row on the left and a column on the right, and its axis is dropped.
    let is_vector = [&inputs.a, &inputs.w].map(|input| input.shape().len() == 1);
    let (mut a, mut w) = (inputs.a.matrix::<T>("A", Some(0))?, inputs.w.matrix::<T>("W", Some(1))?);
    let bias = inputs.bias.as_ref().map(|bias| bias.vector::<T>("the bias")).transpose()?;
    for ((matrix, which), is_vector) in
        [(&mut a, Transpose::A), (&mut w, Transpose::W)].into_iter().zip(is_vector)
    {
        if !is_vector
            && args.transpose.is_some_and(|asked| asked == which || asked == Transpose::Both)
        {
            matrix.swap_axes(0, 1);
        }
    }
    if args.transpose.is_none() {
        inputs.w.turn_vector(&mut w, 0, a.ncols());
        inputs.a.turn_vector(&mut a, 1, w.nrows());
    }
    let (a_shape, w_shape, bias_len) =
        (a.dim().into(), w.dim().into(), bias.as_ref().map(|bias| bias.len()));
    let shape = check_matmul_shapes(a_shape, w_shape, bias_len, transpose_advice(args.transpose))?;

    let session = Session::open(options, is_example, &shape)?;
    let plus_bias = bias_len.map_or(String::new(), |len| format!(" + B [{len}]"));
    let shapes = format!("A {a_shape:?} x W {w_shape:?}{plus_bias} = {shape:?}");
    let precision = args.precision;
    let computed = describe::<T>(precision, &session.device);
    session.report("matmul", format_args!("{shapes}, {computed}, activation {activation}"))?;

    note_if_trivial(activation, shape[1], "--activation");

    let device = &session.device;
    let (on_a, on_w) = (device.upload(&a)?, device.upload(&w)?);
    let on_bias = bias.as_ref().map(|bias| device.upload(bias)).transpose()?;
    let product = Matmul::new(&on_a, &on_w).activation(activation).precision(precision);
    let product = on_bias.as_ref().map_or(product, |bias| product.bias(bias));
    let result = session.run(|| product.run())?.download()?;
    note_overflow(&result);
    if session.checks() {
        let (a, arithmetic) = (Expected::exact(&a), Arithmetic::of(T::NAME, precision));
        let expected =
            reference::matmul(&a, &w, bias.as_deref(), in_reference(activation)?, arithmetic);
        session.check("", &expected, &result)?;
    }

    let mut result = result.view().into_dyn();
    for axis in [1, 0] {
        if is_vector[axis] {
            result = result.remove_axis(Axis(axis));
        }
    }
    session.deliver(&[("result".to_owned(), Array::from_view(result)?)])
}
