//! The arguments of a kernel for Hopper, which travel with a tensor map.

use super::Argument;
use super::binder::{Array, Binder, MAX_BLOCKS};
use crate::{Element, Error, ErrorKind, Layout, Result, TensorView, TensorViewMut};
use inbounds_device::ByValue;
use inbounds_device::abi::{LOAD_ROWS, MAP_WORDS, MAX_BULK_EXTENT, STORE_ROWS, Scalar, Schedule};
use inbounds_device::hopper::{BulkView, Factor, TileQueue};
use inbounds_index::{Axes, Axis};
use inbounds_sim::TensorMap;

/// The strides in bytes from row to row and from matrix to matrix, if a tensor map can describe `layout`.
fn map_strides(layout: Layout<3>, size: usize) -> Option<[u64; 2]> {
    let (shape @ [_, rows, cols], strides @ [_, down, across]) = (layout.shape(), layout.strides());
    let bytes = |axis: usize| match shape[axis] {
        1 => Some(16),
        _ => u64::try_from(strides[axis]).ok()?.checked_mul(size as u64),
    };
    let stride =
        |axis| bytes(axis).filter(|bytes| (16..1 << 40).contains(bytes) && bytes % 16 == 0);
    let fits = shape.iter().all(|extent| (1..=MAX_BULK_EXTENT).contains(extent))
        && (cols == 1 || across == 1)
        && (rows == 1 || down >= cols as isize)
        && layout.offset().wrapping_mul(size).is_multiple_of(16);
    fits.then_some([stride(1)?, stride(0)?])
}

/// If `layout` suits a `BulkView`: whether its middle axis is the contiguous one, and the layout with the
/// contiguous axis last.
fn bulk_order(layout: Layout<3>, size: usize) -> Option<(bool, Layout<3>)> {
    let swapped = layout.permute([0, 2, 1]).ok().filter(|_| size == 2);
    let mut orders = [(false, layout)].into_iter().chain(swapped.map(|swapped| (true, swapped)));
    orders.find(|&(_, layout)| map_strides(layout, size).is_some())
}

impl<T: Element> TensorView<'_, T, 3> {
    /// Whether it lies as a [`BulkView`] must.
    pub fn suits_bulk_copies(&self) -> bool {
        bulk_order(self.layout(), size_of::<T>()).is_some()
    }
}

/// The map of `layout`, whose first element is at `address`, for loads or else for stores.
fn tensor_map(address: u64, layout: Layout<3>, size: usize, loads: bool) -> Option<TensorMap> {
    Some(TensorMap {
        address,
        extents: layout.transposed().shape().map(|extent| extent as u64),
        strides: map_strides(layout, size)?,
        element: size as u64,
        box_rows: if loads { LOAD_ROWS } else { STORE_ROWS } as u64,
        rounds: loads && size == 4,
    })
}

impl Binder<'_> {
    fn push_map(&mut self, map: Option<TensorMap>) -> Result<()> {
        let encoded = map.map(|map| self.device.backend().encode_map(map)).transpose()?;
        self.words.push_map(encoded.unwrap_or([0; MAP_WORDS]));
        Ok(())
    }

    pub(super) fn bulk<A: Axes<Array = [usize; 3]>>(
        &mut self,
        array: Array<'_, A, 3>,
    ) -> Result<()> {
        let (address, (element, size)) = (self.view(array, false)?.address, array.element);
        let (transposed, layout) = bulk_order(array.layout, size).ok_or_else(|| {
            let axes = if size == 2 { "last or middle" } else { "last" };
            let message = format!(
                "`{}` must be contiguous along its {axes} axis, start on a 16-byte boundary, and have \
                 1 to 2^30 rows, columns and matrices that follow one another at multiples of 16 \
                 bytes, but it is {element} with {}",
                self.name(),
                array.layout
            );
            Error::new(ErrorKind::Alignment, message)
        })?;
        self.words.push(transposed.into());
        self.push_map(tensor_map(address, layout, size, true))
    }

    pub(super) fn tile_queue<A: Axes<Array = [usize; 3]>>(
        &mut self,
        array: Array<'_, A, 3>,
        [tile_rows, tile_cols]: [usize; 2],
    ) -> Result<()> {
        let (raw, size) = (self.view(array, false)?, array.element.1);
        let (name, shape @ [matrices, rows, cols]) = (self.name(), array.layout.shape());
        let counts = [matrices, rows.div_ceil(2 * tile_rows), cols.div_ceil(tile_cols)];
        let tile_pairs = counts.into_iter().fold(1, usize::saturating_mul);
        if tile_pairs > MAX_BLOCKS || shape.iter().any(|&extent| extent > MAX_BULK_EXTENT) {
            let message = format!(
                "`{name}` is {shape:?}, and a `TileQueue` has axes of at most 2^30, and under 2^32 tiles"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        // The fewest pairs that need no more turns: the GPU spends the power that they save on its clock.
        let turns = tile_pairs.div_ceil((self.device.info().multiprocessors / 2).max(1));
        let pairs = tile_pairs.div_ceil(turns.max(1));
        self.require_blocks(2 * pairs, || {
            format!("`{name}` is {shape:?}, for {} blocks", 2 * pairs)
        })?;
        ByValue(Schedule::new(counts, pairs)).encode(&mut self.words);
        // A bulk store writes whole pieces of 16 bytes.
        let aligned = raw.aligned(size);
        let map = aligned.and_then(|_| tensor_map(raw.address, array.layout, size, false));
        self.words.push(map.is_some().into());
        self.push_map(map)
    }
}

impl<T: Factor, P: Axis, R: Axis, K: Axis> Argument<BulkView<'_, T, (P, R, K)>>
    for TensorView<'_, T, 3>
{
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        binder.bulk(self.along::<(P, R, K)>())
    }
}

impl<T: Factor, S: Axis, M: Axis, N: Axis, const ROWS: usize, const COLS: usize>
    Argument<TileQueue<'_, T, (S, M, N), ROWS, COLS>> for TensorViewMut<'_, T, 3>
{
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        binder.tile_queue(self.view().along::<(S, M, N)>(), [ROWS, COLS])
    }
}
