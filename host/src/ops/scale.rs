//! Multiplies a view by a number.

use super::{ScaleElement, copy};
use crate::{Complex, Element, Layout, Result, TensorView, TensorViewMut};
use inbounds_kernels::copy::plan::{self, Pair, needs_staging};
use inbounds_kernels::copy::{instances, scale as kernels};
use std::cmp::Reverse;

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
    let Some(pair) = pair_of(values.view(), values.view()) else { return Ok(()) };
    T::launch(&pair, None, values, factor).map_err(|error| error.within("scale"))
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
    from.check_pairs_with(to.view()).map_err(|error| error.within("scale"))?;
    match pair_of(from, to.view()) {
        None => Ok(()),
        Some(pair) if needs_staging(&pair) => {
            copy(from, to.view_mut()).and_then(|()| scale(to, factor))
        }
        Some(pair) => {
            T::launch(&pair, Some(from), to, factor).map_err(|error| error.within("scale"))
        }
    }
}

/// The simplified layouts of two views of one shape, unless they are empty.
fn pair_of<T: Element, const N: usize>(
    from: TensorView<'_, T, N>,
    to: TensorView<'_, T, N>,
) -> Option<Pair> {
    (!to.layout().is_empty()).then(|| Pair::new(from.layout(), to.layout(), size_of::<T>()))
}

/// The flips and the order of axes that make the strides of `to` positive and falling, as those of its [`Pair`] are.
fn straightening<const N: usize>(to: Layout<N>) -> (impl Iterator<Item = usize>, [usize; N]) {
    let (strides, mut order) = (to.strides(), std::array::from_fn(|axis| axis));
    order.sort_unstable_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
    ((0..N).filter(move |&axis| strides[axis] < 0), order)
}

/// `view` in the layout and tiles of one side of a plan, for a destination whose layout is `to`.
macro_rules! tiled {
    ($view:expr, $side:expr, $to:expr) => {{
        let (mut flips, order) = straightening($to);
        let straight = flips.try_fold($view, |view, axis| view.flip(axis))?.permute(order)?;
        straight.reshape($side.layout.shape())?.tiles($side.tile)
    }};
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
        impl Kernels for $type {
            fn launch<const RANK: usize>(
                pair: &Pair,
                from: Option<TensorView<'_, Self, RANK>>,
                to: TensorViewMut<'_, Self, RANK>,
                factor: Self,
            ) -> Result<()> {
                let (device, layout) = (to.device(), to.layout());
                let [queued] = if let Some(from) = from {
                    instances::scale_into!(T: $type => {
                        let plan = plan::direct(pair, STEPS);
                        let (from, to) = (tiled!(from, plan.from, layout), tiled!(to, plan.to, layout));
                        device.launch(kernels::scale_into::<T, STEPS>, (from, to, plan.how, factor))
                    })
                } else if let Some(plan) = plan::rows(pair) {
                    instances::scale_rows!(T: $type => {
                        device.launch(kernels::scale_rows::<T, N>, (tiled!(to, plan.to, layout), plan.how, factor))
                    })
                } else {
                    instances::scale_direct!(T: $type => {
                        let plan = plan::direct(pair, STEPS);
                        let arguments = (tiled!(to, plan.to, layout), plan.how, factor);
                        device.launch(kernels::scale_direct::<T, STEPS>, arguments)
                    })
                };
                queued
            }
        }
    )+};
}

kernels!(f32, f64, Complex<f32>, Complex<f64>);
