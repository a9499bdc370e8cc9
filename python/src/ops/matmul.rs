//! `matmul` and `mlp`.

use super::{Any, C32, C64, compute_type, field, scalar};
use crate::call::Call;
use crate::dtype::instance;
use crate::error::{Result, type_error, value_error};
use crate::operand::Operand;
use crate::staged::{RANK, Staged};
use inbounds::__internal::{MatmulBias, check_matmul_shapes};
use inbounds::ops::{Activation, Layer, Matmul, MatmulElement, Mlp, Precision, ProductElement};
use inbounds::{Device, bf16, f16};
use inbounds_io::Field;
use pyo3::prelude::*;

struct Product {
    /// A, W and the result.
    arrays: [Staged; 3],
    /// For the columns, and for the rows.
    biases: [Option<Staged>; 2],
    /// `alpha` and `beta`.
    scales: [C64; 2],
    conjugates: [bool; 2],
    activation: Activation,
    precision: Precision,
}

fn multiply<T: ProductElement>(device: &Device, given: &Product) -> inbounds::Result<()> {
    let Product {
        arrays: [a, w, out],
        biases: [bias, row_bias],
        scales: [alpha, beta],
        conjugates,
        ..
    } = given;
    let mut product = Matmul::batched(a.view::<T, RANK>(device)?, w.view::<T, RANK>(device)?);
    product = product
        .alpha(scalar(*alpha))
        .beta(scalar(*beta))
        .activation(given.activation)
        .precision(given.precision);
    if let Some(bias) = bias {
        product = product.bias(bias.view(device)?);
    }
    if let Some(bias) = row_bias {
        product = product.row_bias(bias.view(device)?);
    }
    product = if conjugates[0] { product.conjugate_a() } else { product };
    product = if conjugates[1] { product.conjugate_w() } else { product };
    product.run_into(out.view_mut(device)?)
}

fn check_rank(operation: &str, operand: &Operand<'_>, rank: usize) -> Result<()> {
    if operand.rank != rank {
        let (name, shape, axes) =
            (&operand.name, operand.shape(), ["a vector", "a matrix"][rank - 1]);
        return value_error(format!("{operation}: `{name}` is {shape:?}, and must be {axes}"));
    }
    Ok(())
}

/// `activation(alpha a @ w + beta out + bias)`, into `out` or a new array, which it returns.
///
/// Vectors and batches go as in `numpy.matmul`. `bias` has an element for each column of the result, or `row_bias` for
/// each row. `activation` is "none", "relu", "tanh", "sigmoid", "gelu" or "softmax". `precision` is "exact", or
/// computes in float32 on the tensor cores: "split" as accurately, "tf32" and "bf16" less so.
#[pyfunction]
#[pyo3(signature = (
    a, w, out=None, *, bias=None, row_bias=None, activation="none", precision="exact", alpha=C64::ONE, beta=C64::ZERO,
    conjugate_a=false, conjugate_w=false, dtype=None
))]
#[pyo3(
    text_signature = "(a, w, out=None, *, bias=None, row_bias=None, activation='none', precision='exact', alpha=1, \
                         beta=0, conjugate_a=False, conjugate_w=False, dtype=None)"
)]
#[allow(clippy::too_many_arguments, reason = "they are keywords")]
pub(crate) fn matmul<'py>(
    a: &Any<'py>,
    w: &Any<'py>,
    out: Option<&Any<'py>>,
    bias: Option<&Any<'py>>,
    row_bias: Option<&Any<'py>>,
    activation: Option<&str>,
    precision: &str,
    alpha: C64,
    beta: C64,
    conjugate_a: bool,
    conjugate_w: bool,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    let (py, activation, precision) =
        (a.py(), activation.unwrap_or("none").parse()?, precision.parse()?);
    let (a, w, out) =
        (Operand::read("a", a)?, Operand::read("w", w)?, Operand::optional("out", out)?);
    let biases = [Operand::optional("bias", bias)?, Operand::optional("row_bias", row_bias)?];
    let inputs = [&a, &w].into_iter().chain(biases.iter().flatten());
    let is_real = alpha.im == 0.0 && beta.im == 0.0;
    let dtype = compute_type(
        dtype,
        field(precision, if is_real { Field::Product } else { Field::Complex }),
        inputs.clone(),
    )?;
    let work = instance!(multiply, "matmul", dtype, [bf16, f16, f32, f64, C32, C64])?;
    if !is_real && !dtype.is_complex() {
        return type_error(format!("matmul: alpha or beta is complex, and the type is {dtype}"));
    }
    if beta != C64::ZERO && out.is_none() {
        return value_error("matmul: beta scales what `out` holds, and there is no `out`");
    }

    biases.iter().flatten().try_for_each(|bias| check_rank("matmul", bias, 1))?;
    let bias = match biases.each_ref().map(|bias| Some(bias.as_ref()?.layout.len())) {
        [Some(_), Some(_)] => {
            return value_error("matmul: give `bias` or `row_bias`, and not both");
        }
        [columns, rows] => columns.map(MatmulBias::Columns).or(rows.map(MatmulBias::Rows)),
    };
    let inner = |operand: &Operand<'_>, from_end: usize| operand.layout.shape()[RANK - from_end];
    if a.rank.min(w.rank) == 0
        || a.rank.min(w.rank) == 1 && inner(&a, 1) != inner(&w, w.rank.min(2))
    {
        let (a, w) = (a.shape(), w.shape());
        return value_error(format!(
            "matmul: `a` is {a:?} and `w` is {w:?}: they need an inner axis of one extent"
        ));
    }
    if w.rank == 1 && activation == Activation::Softmax {
        return value_error(
            "matmul: a softmax goes along the columns of `w`, and this vector is one: pass (w, a.mT)",
        );
    }
    // A vector is a row on the left and a column on the right, and the result lacks that axis.
    let (mut a_shape, mut w_shape) = (a.shape(), w.shape());
    a_shape.splice(..0, (a.rank == 1).then_some(1));
    w_shape.extend((w.rank == 1).then_some(1));
    let full = check_matmul_shapes(&a_shape, &w_shape, bias, ["a.mT", "w.mT", "a.mT and w.mT"])?;
    let (batch, &[rows, cols]) = full.split_last_chunk().expect("a product has rows and columns");
    let shape = batch
        .iter()
        .copied()
        .chain((a.rank > 1).then_some(rows))
        .chain((w.rank > 1).then_some(cols));

    let mut call = Call::new(py, "matmul", inputs.chain(&out))?;
    let (result, out) =
        call.result(out.as_ref(), dtype, &Vec::from_iter(shape), beta != C64::ZERO)?;
    let arrays =
        [call.input(&a, dtype)?, call.input(&w, dtype)?.reshape(&w_shape)?, out.reshape(&full)?];
    let [bias, row_bias] =
        biases.each_ref().map(|bias| bias.as_ref().map(|bias| call.input(bias, dtype)).transpose());
    let (biases, scales, conjugates) =
        ([bias?, row_bias?], [alpha, beta], [conjugate_a, conjugate_w]);
    let product = Product { arrays, biases, scales, conjugates, activation, precision };
    call.run(move |device| work(device, &product)).map(|()| result)
}

/// Weights, any bias, and what follows them.
type Layers = Vec<(Staged, Option<Staged>, Activation)>;

fn forward<T: MatmulElement>(
    device: &Device,
    [x, out]: &[Staged; 2],
    given: &Layers,
    precision: Precision,
) -> inbounds::Result<()> {
    let mut layers = Vec::new();
    for (weights, bias, activation) in given {
        let layer =
            Layer::new(weights.view::<T, 2>(device)?).activation(*activation).precision(precision);
        layers.push(
            bias.as_ref()
                .map_or(Ok(layer), |bias| bias.view(device).map(|bias| layer.bias(bias)))?,
        );
    }
    Mlp::new(layers)?.forward_into(x.view(device)?, out.view_mut(device)?)
}

/// Runs a multilayer perceptron on `x`, `[samples, features]`, into `out` or a new array, which it returns.
///
/// Each of `layers` is a tuple of weights `[inputs, outputs]` and a bias or `None`. `activation` follows each layer but
/// the last, and `last` that one. They and `precision` are as in `matmul`.
#[pyfunction]
#[pyo3(signature = (x, layers, out=None, *, activation="relu", last="softmax", precision="exact", dtype=None))]
pub(crate) fn mlp<'py>(
    x: &Any<'py>,
    layers: Vec<(Any<'py>, Any<'py>)>,
    out: Option<&Any<'py>>,
    activation: &str,
    last: &str,
    precision: &str,
    dtype: Option<&Any<'py>>,
) -> Result<Any<'py>> {
    let (py, activation, last, precision) =
        (x.py(), activation.parse()?, last.parse()?, precision.parse()?);
    let (x, out, mut given) = (Operand::read("x", x)?, Operand::optional("out", out)?, Vec::new());
    check_rank("mlp", &x, 2)?;
    for (number, (weights, bias)) in layers.iter().enumerate() {
        let read = |item: usize, object| -> Result<_> {
            let operand = Operand::read(format!("layers[{number}][{item}]"), object)?;
            check_rank("mlp", &operand, 2 - item).map(|()| operand)
        };
        given.push((read(0, weights)?, (!bias.is_none()).then(|| read(1, bias)).transpose()?));
    }
    let Some((weights, _)) = given.last() else {
        return value_error("mlp: a network needs at least one layer");
    };
    let inputs = [&x]
        .into_iter()
        .chain(given.iter().flat_map(|(weights, bias)| [weights].into_iter().chain(bias)));
    let dtype = compute_type(dtype, field(precision, Field::Real), inputs.clone())?;
    let work = instance!(forward, "mlp", dtype, [bf16, f16, f32, f64])?;

    let mut call = Call::new(py, "mlp", inputs.chain(&out))?;
    let (result, out) =
        call.result(out.as_ref(), dtype, &[x.shape()[0], weights.shape()[1]], false)?;
    let (ends, mut layers) = ([call.input(&x, dtype)?, out], Layers::new());
    for (weights, bias) in &given {
        let bias = bias.as_ref().map(|bias| call.input(bias, dtype)).transpose()?;
        layers.push((
            call.input(weights, dtype)?,
            bias,
            if layers.len() + 1 == given.len() { last } else { activation },
        ));
    }
    call.run(move |device| work(device, &ends, &layers, precision)).map(|()| result)
}
