//! `activation(A W + bias)`.

mod engine;
mod feed;
mod kernels;
pub(crate) mod plan;
mod precision;
pub(crate) mod shapes;

pub(super) use kernels::Kernels;
pub use precision::Precision;

use super::{Activation, MatmulElement};
use crate::{DeviceInfo, Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use engine::{AnyEngine, Job};
use inbounds_device::abi::MAX_BULK_EXTENT;
use inbounds_kernels::matmul::Pointwise;
use plan::Plan;

/// A shorter inner axis leaves the tensor cores nothing to gain, and its copy would be mostly padding.
const LEAST_TENSOR_DEPTH: usize = 16;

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
/// Sums, the bias and the activation are worked out in `f32`, or in `f64` for `f64`, and rounded to `T` once.
/// `bf16` and `f16` run on the tensor cores of a Hopper GPU, and so can `f32`: see [`Precision`]. The same
/// call on the same kind of device gives the same bits every time.
///
/// The device keeps a workspace, until [`release_workspace`](crate::Device::release_workspace). It holds:
/// - at most 32 MiB of partial sums, when the result is too small to fill the device;
/// - unless the product is `Exact` in `f32` or `f64`, copies of the operands of up to about twice their size.
#[derive(Clone, Copy, Debug)]
#[must_use = "call `run` or `run_into`"]
pub struct Matmul<'a, T: MatmulElement> {
    a: TensorView<'a, T, 2>,
    w: TensorView<'a, T, 2>,
    bias: Option<TensorView<'a, T, 1>>,
    activation: Activation,
    precision: Precision,
}

impl<'a, T: MatmulElement> Matmul<'a, T> {
    /// `a` times `w`, with no bias or activation.
    pub fn new(a: impl Into<TensorView<'a, T, 2>>, w: impl Into<TensorView<'a, T, 2>>) -> Self {
        Self {
            a: a.into(),
            w: w.into(),
            bias: None,
            activation: Activation::None,
            precision: Precision::Exact,
        }
    }

    /// Adds `bias` to each row.
    pub fn bias(self, bias: impl Into<TensorView<'a, T, 1>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Applies `activation` last.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Multiplies at `precision`. For any `T` but `f32`, running at another than `Exact` is an error.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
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
    let Matmul { a, w, bias, activation, precision } = product;
    let (shape @ [rows, cols], device, inner) = (product.check()?, a.device(), a.shape()[1]);
    device.check_holds("the output", out.device()).map_err(|error| error.within("matmul"))?;
    if out.shape() != shape {
        let (a, w, out) = (a.shape(), w.shape(), out.shape());
        let message = format!("matmul: {a:?} times {w:?} is {shape:?}, but the output is {out:?}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let engine = engine::<T>([rows, cols, inner], precision, device.info())?;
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
    let plan = plan.unwrap_or_else(|| Plan::cheapest(engine, [rows, cols, inner], device.info()));
    let queued = engine.run(Job { a, w, bias, pointwise }, plan, out.view_mut());
    queued.map_err(|error| error.within("matmul"))?;
    if activation == Activation::Softmax { T::softmax(out) } else { Ok(()) }
}

/// The way to multiply `[rows, inner]` by `[inner, cols]`.
fn engine<T: MatmulElement>(
    size @ [.., inner]: [usize; 3],
    precision: Precision,
    device: &DeviceInfo,
) -> Result<&'static dyn AnyEngine<T>> {
    let fits = inner >= LEAST_TENSOR_DEPTH && size.iter().all(|&extent| extent <= MAX_BULK_EXTENT);
    T::engine(precision, device.hopper && fits).ok_or_else(|| {
        let message = format!(
            "matmul: precision {precision} is for float32, and these tensors are {}: leave it at exact",
            T::NAME
        );
        Error::new(ErrorKind::Value, message)
    })
}

/// The rows and columns of each tile that a large product could take.
pub fn tile_shapes<T: MatmulElement>(precision: Precision, device: &DeviceInfo) -> Vec<[usize; 2]> {
    let costs = T::engine(precision, device.hopper).into_iter().flat_map(|engine| engine.costs());
    costs.map(|cost| cost.shape).collect()
}
