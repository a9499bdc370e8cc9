//! `activation(alpha A W + beta C + bias)`.
//!
//! A call goes from this builder through `batch`, which leaves one batch axis, to a `job`. That asks `plan` for a
//! tile and a split, and the tile's `engine` feeds and launches it.

mod batch;
mod cost;
mod engine;
mod feed;
mod job;
mod kernels;
pub(crate) mod plan;
mod precision;
pub(crate) mod shapes;
mod small;
mod unit;

pub(super) use kernels::Kernels;
pub use precision::Precision;

use super::{Activation, ProductElement};
use crate::{DeviceInfo, Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use batch::MAX_RANK;
use bytemuck::Zeroable;
use job::Terms;
use plan::Plan;
use shapes::Bias;

/// The product `activation(alpha A W + beta C + bias)` of A `[m, k]` and W `[k, n]`, or of
/// [batches](Self::batched) of them.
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
/// Sums, the bias and the activation are worked out in at least `f32`, and rounded to `T` once. `bf16`, `f16` and
/// `f64` run on the tensor cores where those are faster, and so can `f32`: see [`Precision`]. The same call on the
/// same kind of device gives the same bits every time.
///
/// The device keeps a workspace, until [`release_workspace`](crate::Device::release_workspace). It holds:
/// - at most 32 MiB of partial sums, when the result is too small to fill the device;
/// - for a 16-bit type or a precision other than `Exact`, copies of the operands of up to about twice their size.
#[derive(Clone, Copy, Debug)]
#[must_use = "call `run` or `run_into`"]
pub struct Matmul<'a, T: ProductElement, const N: usize = 2> {
    a: TensorView<'a, T, N>,
    /// With axes of extent 1 before its own `w_rank`.
    w: TensorView<'a, T, N>,
    w_rank: usize,
    terms: Terms<'a, T>,
}

impl<'a, T: ProductElement> Matmul<'a, T> {
    /// `a` times `w`, with no bias or activation.
    pub fn new(a: impl Into<TensorView<'a, T, 2>>, w: impl Into<TensorView<'a, T, 2>>) -> Self {
        Self::batched(a, w)
    }
}

impl<'a, T: ProductElement, const N: usize> Matmul<'a, T, N> {
    /// The products of the matrices in the last two axes. The axes before them broadcast, as in `numpy.matmul`.
    ///
    /// `a` has up to 6 axes, and `w` from 2 to as many as `a`.
    pub fn batched<const W: usize>(
        a: impl Into<TensorView<'a, T, N>>,
        w: impl Into<TensorView<'a, T, W>>,
    ) -> Self {
        const { assert!(2 <= W && W <= N, "W has from 2 axes to as many as A: use `insert_axis(0)`") };
        const { assert!(N <= MAX_RANK, "a product has at most 6 axes") };
        let w = w.into();
        let w = w.broadcast(batch::padded(w.shape())).expect("axes of extent 1 always fit");
        Self { a: a.into(), w, w_rank: W, terms: Terms::default() }
    }

    /// Adds `bias`, `[n]`, to each row. It replaces any earlier bias.
    pub fn bias(mut self, bias: impl Into<TensorView<'a, T, 1>>) -> Self {
        (self.terms.column_bias, self.terms.row_bias) = (Some(bias.into()), None);
        self
    }

    /// Adds `bias`, `[m]`, to each column. It replaces any earlier bias.
    pub fn row_bias(mut self, bias: impl Into<TensorView<'a, T, 1>>) -> Self {
        (self.terms.column_bias, self.terms.row_bias) = (None, Some(bias.into()));
        self
    }

    /// Scales `A W` by `alpha`.
    pub fn alpha(mut self, alpha: T::Scalar) -> Self {
        self.terms.scales[0] = bytemuck::cast(alpha);
        self
    }

    /// Adds `beta` times what the output of [`run_into`](Self::run_into) holds. With 0, the default, that is not read.
    pub fn beta(mut self, beta: T::Scalar) -> Self {
        self.terms.scales[1] = bytemuck::cast(beta);
        self
    }

    /// Takes the complex conjugate of A, with no copy. A real one is its own.
    pub fn conjugate_a(mut self) -> Self {
        self.terms.conjugates[0] = true;
        self
    }

    /// The same for W.
    pub fn conjugate_w(mut self) -> Self {
        self.terms.conjugates[1] = true;
        self
    }

    /// Applies `activation` last. For a complex `T`, running with any but `None` is an error.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.terms.activation = activation;
        self
    }

    /// Multiplies at `precision`. For any `T` but `f32`, running at another than `Exact` is an error.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.terms.precision = precision;
        self
    }

    /// Queues the product into a new tensor.
    pub fn run(self) -> Result<Tensor<T, N>> {
        let shape = self.check()?;
        if self.terms.scales[1] != Zeroable::zeroed() {
            return Err(value_error(
                "beta scales what the output holds, and `run` makes a new one: use `run_into`",
            ));
        }
        let mut out = self.a.device().unwritten(shape).map_err(|error| error.within("matmul"))?;
        self.run_into(&mut out)?;
        Ok(out)
    }

    /// Queues the product into `out`, whose old contents are read only for [`beta`](Self::beta).
    pub fn run_into<'o>(self, out: impl Into<TensorViewMut<'o, T, N>>) -> Result<()> {
        run_with_plan(self, out.into(), None)
    }

    /// W's shape as it was given.
    fn w_shape(&self) -> Vec<usize> {
        self.w.shape()[N - self.w_rank..].into()
    }

    /// The result's shape, if the inputs and the options fit together.
    fn check(&self) -> Result<[usize; N]> {
        let Self {
            a, w, terms: Terms { column_bias, row_bias, activation, precision, .. }, ..
        } = *self;
        let holds =
            |name, device| a.device().check_holds(name, device).map_err(|e| e.within("matmul"));
        holds("W", w.device())?;
        column_bias.or(row_bias).map_or(Ok(()), |bias| holds("the bias", bias.device()))?;

        let bias = column_bias.map(|bias| Bias::Columns(bias.shape()[0]));
        let bias = bias.or(row_bias.map(|bias| Bias::Rows(bias.shape()[0])));
        let how = match N {
            2 => ["`a.transposed()`", "`w.transposed()`", "`.transposed()` on each view"],
            _ => [
                "`permute` A's last two axes",
                "`permute` W's last two axes",
                "`permute` each one's last two axes",
            ],
        };
        let shape = shapes::check_shapes(&a.shape(), &w.shape()[N - self.w_rank..], bias, how)?;

        let name = T::NAME;
        if T::engines(precision).is_empty() {
            return Err(value_error(format!(
                "precision {precision} is for float32, and these tensors are {name}: leave it at exact"
            )));
        }
        if T::SOFTMAX.is_none() && activation != Activation::None {
            return Err(value_error(format!(
                "activation {activation} is for real numbers, and these tensors are {name}: leave it at none"
            )));
        }
        Ok(std::array::from_fn(|axis| shape[axis]))
    }
}

fn value_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, message.into()).within("matmul")
}

/// [`Matmul::run_into`], with `plan` in place of the usual choice of tile and split.
pub fn run_with_plan<T: ProductElement, const N: usize>(
    product: Matmul<'_, T, N>,
    out: TensorViewMut<'_, T, N>,
    plan: Option<Plan>,
) -> Result<()> {
    let (shape, Matmul { a, w, terms, .. }) = (product.check()?, product);
    a.device().check_holds("the output", out.device()).map_err(|error| error.within("matmul"))?;
    if out.shape() != shape {
        let (a, w, out) = (a.shape(), product.w_shape(), out.shape());
        let message = format!("matmul: {a:?} times {w:?} is {shape:?}, but the output is {out:?}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if shape.contains(&0) {
        return Ok(());
    }
    batch::run([a, w], terms, out, plan).map_err(|error| error.within("matmul"))
}

/// The rows and columns of each tile that a large product could take.
pub fn tile_shapes<T: ProductElement>(
    precision: Precision,
    device: &DeviceInfo,
) -> Vec<[usize; 2]> {
    plan::tiles::<T>([1 << 10; 3], precision, device).map(|tile| tile.info.shape).collect()
}
