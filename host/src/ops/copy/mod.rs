//! Copies between any two layouts.
//!
//! `pair` simplifies the layouts, `plan` picks the kernel, `tile` cuts the work into blocks, and
//! `stage` lays a tile out in shared memory.

pub(super) mod pair;
pub(super) mod plan;
mod stage;
mod tile;

use crate::{Element, Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use inbounds_device::ByValue;
use inbounds_kernels::copy::{
    Wide, copy_direct, copy_flat, copy_rows, copy_staged, direct, transpose_ragged,
};
use pair::Pair;
use plan::needs_staging;
use stage::Staged;

/// Queues a copy of each element of `from` to the same index of `to`, bit for bit.
///
/// ```
/// use inbounds::ndarray::array;
///
/// let device = inbounds::Device::open_default()?;
/// let from = device.upload(&array![[1u8, 2, 3], [4, 5, 6]])?;
/// let mut to = device.zeros([3, 3])?;
/// inbounds::ops::copy(from.view().transposed().flip(0)?, to.view_mut().slice(1, 1..)?)?;
/// assert_eq!(to.download()?, array![[0, 3, 6], [0, 2, 5], [0, 1, 4]]);
/// # Ok::<(), inbounds::Error>(())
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
    let queued = pair_of(from, to.view())
        .and_then(|pair| pair.map_or(Ok(()), |pair| launch(&pair.widened(), from, to)));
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
}

/// The simplified layouts of two views that must have one device and shape, unless they are empty.
pub(super) fn pair_of<T: Element, const N: usize>(
    from: TensorView<'_, T, N>,
    to: TensorView<'_, T, N>,
) -> Result<Option<Pair>> {
    from.device().check_holds("the destination", to.device())?;
    let (from, to) = (from.layout(), to.layout());
    if from.shape() != to.shape() {
        let advice = if from.transposed().shape() == to.shape() {
            ". `.transposed()` on either would fit"
        } else if from.broadcast(to.shape()).is_ok() {
            ". `.broadcast(..)` on the source would fit"
        } else {
            ""
        };
        let (from, to) = (from.shape(), to.shape());
        let message = format!(
            "the source is {from:?} and the destination is {to:?}: they must have one shape{advice}"
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok((!to.is_empty()).then(|| Pair::new(from, to, size_of::<T>())))
}

fn launch<T: Element, const N: usize>(
    pair: &Pair,
    from: TensorView<'_, T, N>,
    to: TensorViewMut<'_, T, N>,
) -> Result<()> {
    let device = from.device();
    macro_rules! launch {
        ($kernel:expr, $plan:expr, $($rest:expr),+) => {
            device.launch($kernel, ($plan.from.read(from)?, $plan.to.write(to)?, $($rest),+))
        };
    }
    if let Some([source, target]) = plan::flat(pair) {
        return device.launch(copy_flat, (from.recast(source)?, to.recast(target)?));
    }
    if let Some(([source, target], rows_last)) = plan::ragged(pair) {
        let (source, target) = (from.recast(source)?, to.recast(target)?);
        return device.launch(transpose_ragged, (source, source, target, rows_last));
    }
    if needs_staging(pair) {
        let plan = Staged::new(pair);
        let (passes, len) = (ByValue(plan.passes), plan.stage_len);
        return match (pair.element, plan.packed) {
            (1, 1) => launch!(copy_staged::<u8, u8, 1, 32>, plan, passes, len),
            (1, _) => launch!(copy_staged::<u32, u8, 4, 32>, plan, passes, len),
            (2, 1) => launch!(copy_staged::<u16, u16, 1, 22>, plan, passes, len),
            (2, _) => launch!(copy_staged::<u32, u16, 2, 32>, plan, passes, len),
            (4, 2) => launch!(copy_staged::<u64, u32, 2, 16>, plan, passes, len),
            (4, _) => launch!(copy_staged::<u32, u32, 1, 32>, plan, passes, len),
            (8, _) => launch!(copy_staged::<u64, u64, 1, 16>, plan, passes, len),
            _ => launch!(copy_staged::<Wide, Wide, 1, 8>, plan, passes, len),
        };
    }
    macro_rules! direct {
        ($type:ty) => {{
            const STEPS: usize = direct::steps(size_of::<$type>());
            let plan = plan::direct(pair, STEPS);
            launch!(copy_direct::<$type, STEPS>, plan, plan.how)
        }};
    }
    match pair.element {
        1 if let Some(plan) = plan::rows(pair) => launch!(copy_rows::<u8, 16>, plan, plan.how),
        2 if let Some(plan) = plan::rows(pair) => launch!(copy_rows::<u16, 8>, plan, plan.how),
        1 => direct!(u8),
        2 => direct!(u16),
        4 => direct!(u32),
        8 => direct!(u64),
        _ => direct!(Wide),
    }
}
