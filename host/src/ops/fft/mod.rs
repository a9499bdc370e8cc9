//! The discrete Fourier transform.

mod bluestein;
mod kernels;
mod lines;

pub(crate) use kernels::Kernels;

use super::FftElement;
use super::copy;
use crate::{Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use std::cmp::Reverse;

/// The most points along the axis.
const MAX_LEN: usize = 1 << 29;

/// The FFT along one axis of a real or complex array, by NumPy's conventions.
///
/// ```
/// use inbounds::{Complex, ndarray::array, ops::Fft};
///
/// let device = inbounds::Device::open_default()?;
/// let x = device.upload(&array![[1.0f32, 0.0, -1.0, 0.0], [1.0, 1.0, 1.0, 1.0]])?;
/// let spectrum = Fft::new(&x).one_sided(true).run()?.download()?;
/// assert_eq!(spectrum, array![[0.0, 2.0, 0.0], [4.0, 0.0, 0.0]].mapv(Complex::from));
/// # Ok::<(), inbounds::Error>(())
/// ```
///
/// Point `k` is the sum of `x[n] exp(-2 pi j k n / len)`. Any length works, and those made of 2, 3, 5 and 7 are the fast ones.
/// NaN in one line reaches no other.
#[derive(Clone, Copy, Debug)]
#[must_use = "an `Fft` does nothing until `run` is called"]
#[doc(alias("cufft", "rfft", "ifft"))]
pub struct Fft<'a, T: FftElement, const N: usize> {
    x: TensorView<'a, T, N>,
    axis: usize,
    is_inverse: bool,
    is_one_sided: bool,
}

impl<'a, T: FftElement, const N: usize> Fft<'a, T, N> {
    /// The forward transform along the last axis.
    pub fn new(x: impl Into<TensorView<'a, T, N>>) -> Self {
        Self { x: x.into(), axis: N.saturating_sub(1), is_inverse: false, is_one_sided: false }
    }

    /// The axis to transform, counted from 0.
    pub fn axis(self, axis: usize) -> Self {
        Self { axis, ..self }
    }

    /// Whether the exponent's sign is +, and the result is divided by the length.
    pub fn inverse(self, is_inverse: bool) -> Self {
        Self { is_inverse, ..self }
    }

    /// Whether the result has only its first `len / 2 + 1` points, as `rfft` gives. For real input the others mirror them.
    /// It saves no time.
    pub fn one_sided(self, is_one_sided: bool) -> Self {
        Self { is_one_sided, ..self }
    }

    /// The shape of the result.
    pub fn shape(&self) -> Result<[usize; N]> {
        let (mut shape, axis) = (self.x.shape(), self.axis);
        let (kind, problem) = match shape.get(axis) {
            None => (ErrorKind::Shape, format!("has no axis {axis}")),
            Some(0) => (ErrorKind::Shape, format!("has no point along axis {axis}, and needs one")),
            Some(&len) if len > MAX_LEN => (
                ErrorKind::Limit,
                format!("is past the limit of {MAX_LEN} points along axis {axis}"),
            ),
            Some(&len) => {
                shape[axis] = if self.is_one_sided { len / 2 + 1 } else { len };
                return Ok(shape);
            }
        };
        Err(Error::new(kind, format!("fft: the input is {shape:?}, so it {problem}")))
    }

    /// Queues the transform into a new row-major tensor.
    pub fn run(self) -> Result<Tensor<T::Spectrum, N>> {
        let mut out =
            self.x.device().unwritten(self.shape()?).map_err(|error| error.within("fft"))?;
        self.run_into(&mut out).map(|()| out)
    }

    /// Queues the transform into `out`, which may have any layout.
    pub fn run_into<'o>(self, out: impl Into<TensorViewMut<'o, T::Spectrum, N>>) -> Result<()> {
        let (out, shape) = (out.into(), self.shape()?);
        self.queue(out, shape).map_err(|error| error.within("fft"))
    }

    fn queue(self, out: TensorViewMut<'_, T::Spectrum, N>, shape: [usize; N]) -> Result<()> {
        self.x.device().check_holds("the output", out.device())?;
        if out.shape() != shape {
            let message = format!("the output is {:?}, and the result is {shape:?}", out.shape());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if out.layout().is_empty() {
            return Ok(());
        }
        let (strides, mut order) = (out.layout().strides(), std::array::from_fn(|axis| axis));
        order.sort_by_key(|&axis| (axis == self.axis, Reverse(strides[axis].unsigned_abs())));
        merged(self.x.permute(order)?, self.is_inverse, out.permute(order)?)
    }
}

/// Transforms along the last axis, once the others are merged into two.
fn merged<T: FftElement, const N: usize>(
    x: TensorView<'_, T, N>,
    is_inverse: bool,
    mut out: TensorViewMut<'_, T::Spectrum, N>,
) -> Result<()> {
    let (shape, kept) = (x.shape(), out.shape()[N - 1]);
    let (batch, len) = (&shape[..N - 1], shape[N - 1]);
    for (outer, inner) in (0..N).map(|split| batch.split_at(split)) {
        let (outer, inner) = (outer.iter().product(), inner.iter().product());
        let (Ok(x), Ok(out)) =
            (x.reshape([outer, inner, len]), out.view_mut().reshape([outer, inner, kept]))
        else {
            continue;
        };
        return if !lines::has_small_factors(len) {
            bluestein::run(x, is_inverse, out)
        } else if kept == len {
            lines::run(x.insert_axis(0)?, lines::Terms::of(is_inverse, len), out.insert_axis(0)?)
        } else {
            let whole = Fft::new(x).inverse(is_inverse).run()?;
            copy(whole.view().slice(2, ..kept)?, out)
        };
    }
    let axes = (0..N - 1).filter(|&axis| shape[axis] > 1);
    let axis = axes.min_by_key(|&axis| shape[axis]).expect("two axes always merge");
    (0..shape[axis]).try_for_each(|i| {
        merged(x.slice(axis, i..=i)?, is_inverse, out.view_mut().slice(axis, i..=i)?)
    })
}
