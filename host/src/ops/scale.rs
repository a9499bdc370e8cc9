//! Multiplies a view by a number.

use super::ScaleElement;
use super::copy::pair::Pair;
use super::copy::plan::{self, needs_staging};
use super::copy::{copy, pair_of};
use crate::{Complex, Element, Result, TensorView, TensorViewMut};
use inbounds_kernels::copy::direct;
use inbounds_kernels::scale as kernels;

/// Queues the multiplication of each element of `values` by `factor`, in place.
///
/// ```
/// use inbounds::{Bytes, ndarray::array};
///
/// let device = inbounds::Device::open_default()?;
/// let mut image = device.upload_pitched(&array![[1.0, 2.0], [3.0, 4.0]], Some(Bytes(512)))?;
/// inbounds::ops::scale(image.view_mut().slice(1, 1..)?, 10.0f32)?;
/// assert_eq!(image.download()?, array![[1.0, 20.0], [3.0, 40.0]]);
/// # Ok::<(), inbounds::Error>(())
/// ```
///
/// The view may have any layout, and nothing outside it is read or written. Each result has the bits
/// of `value * factor` on the host, except for the payload of a NaN that is complex or that the
/// product itself makes.
pub fn scale<'a, T: ScaleElement, const N: usize>(
    values: impl Into<TensorViewMut<'a, T, N>>,
    factor: T,
) -> Result<()> {
    let values = values.into();
    let queued = pair_of(values.view(), values.view())
        .and_then(|pair| pair.map_or(Ok(()), |pair| T::launch(&pair, None, values, factor)));
    queued.map_err(|error| error.within("scale"))
}

/// Like [`scale`], but leaves `from` as it is and writes the products to `to`, of the same shape.
///
/// If the two run along different axes, it is a [`copy`] and then a [`scale`], and takes twice as long.
pub fn scale_into<'f, 't, T: ScaleElement, const N: usize>(
    from: impl Into<TensorView<'f, T, N>>,
    factor: T,
    to: impl Into<TensorViewMut<'t, T, N>>,
) -> Result<()> {
    let (from, mut to) = (from.into(), to.into());
    match pair_of(from, to.view()).map_err(|error| error.within("scale"))? {
        None => Ok(()),
        Some(pair) if needs_staging(&pair) => {
            copy(from, to.view_mut()).and_then(|()| scale(to, factor))
        }
        Some(pair) => {
            T::launch(&pair, Some(from), to, factor).map_err(|error| error.within("scale"))
        }
    }
}

/// The element types that have scale kernels.
pub(crate) trait Kernels: Element {
    /// Scales `from`, or else `to` itself, into `to`.
    fn launch<const N: usize>(
        pair: &Pair,
        from: Option<TensorView<'_, Self, N>>,
        to: TensorViewMut<'_, Self, N>,
        factor: Self,
    ) -> Result<()>;
}

macro_rules! kernels {
    ($($type:ty),+) => {$(
        #[allow(private_interfaces, reason = "no other crate can name the trait")]
        impl Kernels for $type {
            fn launch<const N: usize>(
                pair: &Pair,
                from: Option<TensorView<'_, Self, N>>,
                to: TensorViewMut<'_, Self, N>,
                factor: Self,
            ) -> Result<()> {
                const STEPS: usize = direct::steps(size_of::<$type>());
                const VECTOR: usize = 16 / size_of::<$type>();
                let device = to.device();
                if let Some(from) = from {
                    let plan = plan::direct(pair, STEPS);
                    let arguments = (plan.from.read(from)?, plan.to.write(to)?, plan.how, factor);
                    device.launch(kernels::scale_into::<Self, STEPS>, arguments)
                } else if let Some(plan) = plan::rows(pair) {
                    let arguments = (plan.to.write(to)?, plan.how, factor);
                    device.launch(kernels::scale_rows::<Self, VECTOR>, arguments)
                } else {
                    let plan = plan::direct(pair, STEPS / 2);
                    let arguments = (plan.to.write(to)?, plan.how, factor);
                    device.launch(kernels::scale_direct::<Self, { STEPS / 2 }>, arguments)
                }
            }
        }
    )+};
}

kernels!(f32, f64, Complex<f32>, Complex<f64>);
