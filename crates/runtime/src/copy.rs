//! Copies between any two layouts.

use crate::tensor::{Untyped, UntypedMut};
use crate::{Element, Error, ErrorKind, Layout, Result, Tensor, TensorView, TensorViewMut};
use inbounds_device::ByValue;
use inbounds_device::abi::unit_of;
use inbounds_kernels_copy::plan::{self, Pair, Staged};
use inbounds_kernels_copy::{
    RANK as MAX_RANK, Wide, copy_direct, copy_flat, copy_rows, copy_staged, instances,
    split_planes, transpose_narrow, transpose_quads, transpose_ragged, transpose_small,
};

/// Queues a copy of each element of `from` to the same index of `to`, bit for bit.
///
/// ```
/// use inbounds_runtime::ndarray::array;
///
/// let device = inbounds_runtime::Device::open_default()?;
/// let from = device.upload(&array![[1u8, 2, 3], [4, 5, 6]])?;
/// let mut to = device.zeros([3, 3])?;
/// inbounds_runtime::copy(from.view().transposed().flip(0)?, to.view_mut().slice(1, 1..)?)?;
/// assert_eq!(to.download()?, array![[0, 3, 6], [0, 2, 5], [0, 1, 4]]);
/// # Ok::<(), inbounds_runtime::Error>(())
/// ```
///
/// The views may have any layouts, but must have one shape: [`TensorView::broadcast`] repeats a
/// smaller source. It is one launch, and takes no memory. For two parts of one tensor, see
/// [`Tensor::split_as`].
pub fn copy<'f, 't, T: Element, const N: usize>(
    from: impl Into<TensorView<'f, T, N>>,
    to: impl Into<TensorViewMut<'t, T, N>>,
) -> Result<()> {
    let (from, to) = (from.into(), to.into());
    let queued = from.check_pairs_with(to.view()).and_then(|()| launch(from, to));
    queued.map_err(|error| error.within("copy"))
}

impl<T: Element, const N: usize> TensorView<'_, T, N> {
    /// Queues a [`copy`] into a new row-major tensor.
    pub fn to_tensor(self) -> Result<Tensor<T, N>> {
        let mut tensor =
            self.device().unwritten(self.shape()).map_err(|error| error.within("copy"))?;
        copy(self, &mut tensor)?;
        Ok(tensor)
    }

    /// Refuses a destination that is in another queue or has another shape, in the words of [`copy`], for an
    /// elementwise operation from this view.
    pub fn check_pairs_with<U: Element>(self, destination: TensorView<'_, U, N>) -> Result<()> {
        self.device().check_holds("the destination", destination.device())?;
        let (from, to) = (self.layout(), destination.shape());
        if from.shape() == to {
            return Ok(());
        }
        let advice = if from.transposed().shape() == to {
            ". `.transposed()` on either would fit"
        } else if from.broadcast(to).is_ok() {
            ". `.broadcast(..)` on the source would fit"
        } else {
            ""
        };
        let from = from.shape();
        let message = format!(
            "the source is {from:?} and the destination is {to:?}: they must have one shape{advice}"
        );
        Err(Error::new(ErrorKind::Shape, message))
    }
}

fn long_axes<const N: usize>(layout: Layout<N>) -> impl Iterator<Item = usize> {
    (0..N).filter(move |&axis| layout.shape()[axis] > 1)
}

/// `layout` in the widest words that divide an `E`, which make the last axis.
fn in_words<E, const N: usize>(layout: Layout<N>) -> Result<Layout<MAX_RANK>> {
    let words = size_of::<E>() / unit_of(size_of::<E>());
    let (mut shape, mut strides) = ([1; MAX_RANK], [1; MAX_RANK]);
    for (place, axis) in long_axes(layout).enumerate() {
        (shape[place], strides[place]) =
            (layout.shape()[axis], layout.strides()[axis] * words as isize);
    }
    shape[MAX_RANK - 1] = words;
    Ok(Layout::strided(shape, strides, layout.offset() * words)?)
}

/// The two have one shape.
fn launch<E: Element, const RANK: usize>(
    from: TensorView<'_, E, RANK>,
    to: TensorViewMut<'_, E, RANK>,
) -> Result<()> {
    if to.layout().is_empty() {
        return Ok(());
    }
    let unit = unit_of(size_of::<E>());
    let pair = if unit == size_of::<E>() {
        Pair::new(from.layout(), to.layout(), unit)
    } else if let Some(axis) = long_axes(to.layout()).nth(MAX_RANK - 1) {
        // The words of a struct are one more axis, for which the kernels have no room.
        let mut to = to;
        return (0..to.shape()[axis])
            .try_for_each(|i| launch(from.slice(axis, i..=i)?, to.view_mut().slice(axis, i..=i)?));
    } else {
        Pair::new(in_words::<E, RANK>(from.layout())?, in_words::<E, RANK>(to.layout())?, unit)
    };
    launch_pair(&pair.widened(), from.untyped(), to.untyped())
}

/// The kernels move bits, so each takes the views as words of its own type. This is not generic, so that
/// it is compiled once for all types and ranks.
fn launch_pair(pair: &Pair, from: Untyped<'_>, to: UntypedMut<'_>) -> Result<()> {
    let device = from.device;
    macro_rules! launch {
        ($kernel:expr, $plan:expr, $($rest:expr),+) => {{
            let from = from.recast($plan.from.layout)?.tiles($plan.from.tile);
            let to = to.recast($plan.to.layout)?.tiles($plan.to.tile);
            device.launch($kernel, (from, to, $($rest),+))
        }};
    }
    if let Some([source, target]) = plan::flat(pair) {
        return device.launch(copy_flat, (from.recast(source)?, to.recast(target)?));
    }
    if let Some([source, target]) = plan::quads(pair) {
        return device.launch(transpose_quads, (from.recast(source)?, to.recast(target)?));
    }
    if let Some(([source, target], rows_last)) = plan::ragged(pair) {
        let (source, target) = (from.recast(source)?, to.recast(target)?);
        return device.launch(transpose_ragged, (source, source, target, rows_last));
    }
    if let Some((corner, [source, target])) = plan::narrow(pair) {
        instances::narrow!(=> if pair.element == size_of::<T>() {
            let corner = from.recast(corner.layout)?.tiles(corner.tile);
            return device.launch(transpose_narrow::<T, N, DEPTH, PITCH>, (corner, from.recast(source)?, to.recast(target)?));
        });
    }
    if let Some(([source, target], tile, [len, rows])) = plan::small(pair) {
        instances::small!(=> if pair.element == size_of::<T>() {
            let (source, target) = (from.recast(source)?.tiles([tile]), to.recast(target)?.tiles([tile]));
            return device.launch(transpose_small::<T>, (source, target, len, rows));
        });
    }
    if let Some((source, target, span, stage_len)) = plan::planes(pair) {
        instances::planes!(=> if pair.element == size_of::<T>() {
            let (source, tile) = (from.recast(source)?, [1, span * target.shape()[1]]);
            let arguments = (source.tiles(tile), source, to.recast(target)?, span as u32, stage_len);
            return device.launch(split_planes::<T, N, V>, arguments);
        });
    }
    if plan::needs_staging(pair) {
        let plan = Staged::new(pair);
        instances::staged!(=> if (pair.element, plan.packed) == (size_of::<T>(), N) {
            return launch!(copy_staged::<W, T, N, HELD>, plan, ByValue(plan.passes), plan.stage_len);
        });
    } else {
        instances::rows!(=> if pair.element == size_of::<T>() && let Some(plan) = plan::rows(pair) {
            return launch!(copy_rows::<T, N>, plan, plan.how);
        });
        instances::direct!(=> if pair.element == size_of::<T>() {
            let plan = plan::direct(pair, STEPS);
            return launch!(copy_direct::<T, STEPS>, plan, plan.how);
        });
    }
    unreachable!("each size of element has its kernels")
}
