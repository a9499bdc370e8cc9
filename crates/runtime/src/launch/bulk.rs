//! The arguments of a kernel for Hopper, which travel with a tensor map.

use super::Argument;
use super::binder::{Binder, MAX_BLOCKS};
use crate::{Element, Error, ErrorKind, Layout, Result, TensorView, TensorViewMut};
use inbounds_device::ByValue;
use inbounds_device::abi::{LOAD_ROWS, MAP_WORDS, MAX_BULK_EXTENT, STORE_ROWS, Scalar, Schedule};
use inbounds_device::hopper::{BulkView, Factor, TileQueue};
use inbounds_index::Axis;
use inbounds_sim::TensorMap;

/// The strides in bytes from row to row and from matrix to matrix, if a tensor map can describe `layout`.
fn map_strides<T>(layout: Layout<3>) -> Option<[u64; 2]> {
    let (shape @ [_, rows, cols], strides @ [_, down, across]) = (layout.shape(), layout.strides());
    let bytes = |axis: usize| match shape[axis] {
        1 => Some(16),
        _ => u64::try_from(strides[axis]).ok()?.checked_mul(size_of::<T>() as u64),
    };
    let stride =
        |axis| bytes(axis).filter(|bytes| (16..1 << 40).contains(bytes) && bytes % 16 == 0);
    let fits = shape.iter().all(|extent| (1..=MAX_BULK_EXTENT).contains(extent))
        && (cols == 1 || across == 1)
        && (rows == 1 || down >= cols as isize)
        && layout.offset().wrapping_mul(size_of::<T>()).is_multiple_of(16);
    fits.then_some([stride(1)?, stride(0)?])
}

/// If `layout` suits a `BulkView`: whether its middle axis is the contiguous one, and the layout with the
/// contiguous axis last.
fn bulk_order<T>(layout: Layout<3>) -> Option<(bool, Layout<3>)> {
    let swapped = layout.permute([0, 2, 1]).ok().filter(|_| size_of::<T>() == 2);
    let mut orders = [(false, layout)].into_iter().chain(swapped.map(|swapped| (true, swapped)));
    orders.find(|&(_, layout)| map_strides::<T>(layout).is_some())
}

impl<T: Element> TensorView<'_, T, 3> {
    /// Whether it lies as a [`BulkView`] must.
    pub fn suits_bulk_copies(&self) -> bool {
        bulk_order::<T>(self.layout()).is_some()
    }
}

/// The map of `layout`, whose first element is at `address`, for loads or else for stores.
fn tensor_map<T>(address: u64, layout: Layout<3>, loads: bool) -> Option<TensorMap> {
    Some(TensorMap {
        address,
        extents: layout.transposed().shape().map(|extent| extent as u64),
        strides: map_strides::<T>(layout)?,
        element: size_of::<T>() as u64,
        box_rows: if loads { LOAD_ROWS } else { STORE_ROWS } as u64,
        rounds: loads && size_of::<T>() == 4,
    })
}

impl Binder<'_> {
    fn push_map(&mut self, map: Option<TensorMap>) -> Result<()> {
        let encoded = map.map(|map| self.device.backend().encode_map(map)).transpose()?;
        self.words.push_map(encoded.unwrap_or([0; MAP_WORDS]));
        Ok(())
    }
}

impl<T: Factor, P: Axis, R: Axis, K: Axis> Argument<BulkView<'_, T, (P, R, K)>>
    for TensorView<'_, T, 3>
{
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        let address = binder.view::<T, (P, R, K), 3>(self, false)?.address;
        let (transposed, layout) = bulk_order::<T>(self.layout()).ok_or_else(|| {
            let axes = if size_of::<T>() == 2 { "last or middle" } else { "last" };
            let message = format!(
                "`{}` must be contiguous along its {axes} axis, start on a 16-byte boundary, and have \
                 1 to 2^30 rows, columns and matrices that follow one another at multiples of 16 \
                 bytes, but it is {} with {}",
                binder.name(),
                T::NAME,
                self.layout()
            );
            Error::new(ErrorKind::Alignment, message)
        })?;
        binder.words.push(transposed.into());
        binder.push_map(tensor_map::<T>(address, layout, true))
    }
}

impl<T: Factor, S: Axis, M: Axis, N: Axis, const ROWS: usize, const COLS: usize>
    Argument<TileQueue<'_, T, (S, M, N), ROWS, COLS>> for TensorViewMut<'_, T, 3>
{
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        let raw = binder.view::<T, (S, M, N), 3>(self.view(), false)?;
        let (name, shape @ [matrices, rows, cols]) = (binder.name(), self.shape());
        let counts = [matrices, rows.div_ceil(2 * ROWS), cols.div_ceil(COLS)];
        let tile_pairs = counts.into_iter().fold(1, usize::saturating_mul);
        if tile_pairs > MAX_BLOCKS || shape.iter().any(|&extent| extent > MAX_BULK_EXTENT) {
            let message = format!(
                "`{name}` is {shape:?}, and a `TileQueue` has axes of at most 2^30, and under 2^32 tiles"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        // The fewest pairs that need no more turns: the GPU spends the power that they save on its clock.
        let turns = tile_pairs.div_ceil((binder.device.info().multiprocessors / 2).max(1));
        let pairs = tile_pairs.div_ceil(turns.max(1));
        binder.require_blocks(2 * pairs, || {
            format!("`{name}` is {shape:?}, for {} blocks", 2 * pairs)
        })?;
        ByValue(Schedule::new(counts, pairs)).encode(&mut binder.words);
        // A bulk store writes whole pieces of 16 bytes.
        let aligned = raw.aligned(size_of::<T>());
        let map = aligned.and_then(|_| tensor_map::<T>(raw.address, self.layout(), false));
        binder.words.push(map.is_some().into());
        binder.push_map(map)
    }
}
