//! `activation(A W + bias)`.

mod kernels;
pub(crate) mod plan;
pub(crate) mod shapes;

pub(super) use kernels::Kernels;

use super::{Activation, MatmulElement};
use crate::{Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::matmul::Pointwise;
use kernels::Operands;
use plan::Plan;

/// The product `activation(A W + bias)` of A `[m, k]`, W `[k, n]` and a bias `[n]`.
///
/// ```
/// use inbounds::ndarray::array;
/// use inbounds::ops::Matmul;
///
/// let device = inbounds::Device::open_default()?;
/// let x = device.upload(&array![[1.0, 2.0, 3.0]])?;
/// let weights = device.upload(&array![[1.0, 0.0, 0.0], [1.0, 1.0, 1.0]])?; // [out, in]
/// let mut y = device.zeros([1, 2])?;
/// Matmul::new(&x, weights.view().transposed()).run_into(&mut y)?;
/// assert_eq!(y.download()?, array![[1.0, 6.0]]);
/// # Ok::<(), inbounds::Error>(())
/// ```
///
/// Products and sums are fused multiply-adds in `T`. The same call on the same kind of device gives
/// the same bits every time.
///
/// When the result is too small to fill the device, the inner axis is split, and the partial sums go
/// through a workspace of at most 32 MiB that the device keeps. No other memory is taken.
#[derive(Clone, Copy, Debug)]
#[must_use = "call `run` or `run_into`"]
pub struct Matmul<'a, T: MatmulElement> {
    a: TensorView<'a, T, 2>,
    w: TensorView<'a, T, 2>,
    bias: Option<TensorView<'a, T, 1>>,
    activation: Activation,
}

impl<'a, T: MatmulElement> Matmul<'a, T> {
    /// `a` times `w`, with no bias or activation.
    pub fn new(a: impl Into<TensorView<'a, T, 2>>, w: impl Into<TensorView<'a, T, 2>>) -> Self {
        Self { a: a.into(), w: w.into(), bias: None, activation: Activation::None }
    }

    /// Adds `bias` to each row.
    pub fn bias(self, bias: impl Into<TensorView<'a, T, 1>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Applies `activation` last.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Queues the product into a new tensor.
    pub fn run(self) -> Result<Tensor<T, 2>> {
        let shape = self.check()?;
        let mut out = self.a.device().unwritten(shape).map_err(|error| error.within("matmul"))?;
        self.run_into(&mut out)?;
        Ok(out)
    }

    /// Queues the product into `out`, whose old contents are not read.
    pub fn run_into<'o>(self, out: impl Into<TensorViewMut<'o, T, 2>>) -> Result<()> {
        run_with_plan(self, out.into(), None)
    }

    /// The result's shape, if the inputs fit together.
    fn check(&self) -> Result<[usize; 2]> {
        let Self { a, w, bias, .. } = self;
        let holds =
            |name, device| a.device().check_holds(name, device).map_err(|e| e.within("matmul"));
        holds("W", w.device())?;
        bias.map_or(Ok(()), |bias| holds("the bias", bias.device()))?;
        let how = ["`a.transposed()`", "`w.transposed()`", "`.transposed()` on each view"];
        shapes::check_shapes(a.shape(), w.shape(), bias.map(|bias| bias.shape()[0]), how)
    }
}

/// [`Matmul::run_into`], with `plan` in place of the usual choice of tile and split.
pub fn run_with_plan<T: MatmulElement>(
    product: Matmul<'_, T>,
    mut out: TensorViewMut<'_, T, 2>,
    plan: Option<Plan>,
) -> Result<()> {
    let Matmul { a, w, bias, activation } = product;
    let (shape @ [rows, cols], device, inner) = (product.check()?, a.device(), a.shape()[1]);
    device.check_holds("the output", out.device()).map_err(|error| error.within("matmul"))?;
    if out.shape() != shape {
        let (a, w, out) = (a.shape(), w.shape(), out.shape());
        let message = format!("matmul: {a:?} times {w:?} is {shape:?}, but the output is {out:?}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if shape.contains(&0) {
        return Ok(());
    }

    let pointwise = match activation {
        Activation::None | Activation::Softmax => Pointwise::Identity,
        Activation::Relu => Pointwise::Relu,
        Activation::Tanh => Pointwise::Tanh,
        Activation::Sigmoid => Pointwise::Sigmoid,
        Activation::Gelu => Pointwise::Gelu,
    };
    let plan = plan.unwrap_or_else(|| Plan::choose::<T>([rows, cols, inner], device.info()));
    let (gemm, (splits, depth)) = (T::TILES[plan.tile].launch, plan.parts(inner));
    if splits == 1 {
        gemm(Operands { a, w, bias, pointwise, depth }, out.view_mut().insert_axis(0)?)?;
    } else {
        device.with_workspace([splits, rows, cols], |mut parts| {
            gemm(
                Operands { a, w, bias: None, pointwise: Pointwise::Identity, depth },
                parts.view_mut(),
            )?;
            T::sum_splits(parts.view(), bias, pointwise, out.view_mut())
        })?;
    }
    if activation == Activation::Softmax { T::softmax(out) } else { Ok(()) }
}
