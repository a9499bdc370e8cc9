//! Uploads and downloads, between any `ndarray` view and any view of a tensor.

use crate::backend::host_memory::free_host_memory_below;
use crate::backend::{PIECE_BYTES, Rows};
use crate::{Bytes, Device, Element, Error, ErrorKind, Layout, Result, copy};
use crate::{Tensor, TensorView, TensorViewMut};
use ndarray::{Array, ArrayRef, ArrayView, ArrayViewMut, Axis, Dim, Dimension};

/// The bytes that one thread copies on the host at a time.
const GRAIN_BYTES: usize = 256 << 10;

type Shape<const N: usize> = Dim<[usize; N]>;

impl Device {
    /// Copies any `ndarray` array or view to a new tensor.
    pub fn upload<T: Element, const N: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; N]>>,
    ) -> Result<Tensor<T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let mut tensor = self.unwritten(shape_of(array))?;
        tensor.view_mut().upload(array)?;
        Ok(tensor)
    }

    /// Like [`upload`](Self::upload), to a tensor made by [`zeros_pitched`](Self::zeros_pitched).
    pub fn upload_pitched<T: Element, const N: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; N]>>,
        pitch: Option<Bytes>,
    ) -> Result<Tensor<T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let mut tensor = self.zeros_pitched(shape_of(array), pitch)?;
        tensor.view_mut().upload(array)?;
        Ok(tensor)
    }
}

impl<T: Element, const N: usize> Tensor<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Waits for all queued work and copies the tensor to the host, without any padding.
    ///
    /// Like [`Device::sync`], it returns a kernel's fault.
    pub fn download(&self) -> Result<Array<T, Dim<[usize; N]>>> {
        self.view().download()
    }
}

impl<T: Element, const N: usize> TensorView<'_, T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Waits for all queued work and copies the view to a new row-major array.
    ///
    /// Like [`Device::sync`], it returns a kernel's fault. A view that is not contiguous rows at one
    /// pitch passes through a tensor of its size.
    pub fn download(self) -> Result<Array<T, Dim<[usize; N]>>> {
        let len = self.layout().len();
        let bytes = len.saturating_mul(size_of::<T>());
        let fits = free_host_memory_below(bytes).is_none();
        let elements =
            fits.then(|| bytemuck::try_zeroed_vec(len).ok()).flatten().ok_or_else(|| {
                let message =
                    format!("download: out of host memory for {len} elements of {}", T::NAME);
                Error::new(ErrorKind::OutOfMemory, message)
            })?;
        let mut array = Array::from_shape_vec(dimension(self.shape()), elements)
            .expect("one element for each index");
        self.download_into(&mut array)?;
        Ok(array)
    }

    /// Like [`download`](Self::download), into any array or view of the same shape.
    pub fn download_into(self, array: &mut ArrayRef<T, Dim<[usize; N]>>) -> Result<()> {
        check_shapes("download", self.shape(), shape_of(array))?;
        self.device().queue().check_running("a download")?;
        let split = ArrayViewMut::<T, _>::split_at;
        let Some((pieces, mut parts)) = cut::<T, _, N>(self.layout(), array.view_mut(), split)
        else {
            return self.to_tensor()?.view().download_into(array);
        };
        self.device().sync()?;
        self.buffer().download(&pieces, &mut |number, bytes| {
            let part = parts[number].view_mut();
            let piece = ArrayView::from_shape(part.raw_dim(), bytemuck::cast_slice(bytes));
            assign(part, piece.expect("a piece has its part's elements"));
        })
    }
}

impl<T: Element, const N: usize> TensorViewMut<'_, T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Overwrites the view, and nothing around it, with any array or view of the same shape.
    ///
    /// It takes its turn after the work queued so far. A view that is not contiguous rows at one pitch
    /// passes through a tensor of its size.
    pub fn upload(&mut self, array: &ArrayRef<T, Dim<[usize; N]>>) -> Result<()> {
        check_shapes("upload", self.shape(), shape_of(array))?;
        self.device().queue().check_running("an upload")?;
        let split = ArrayView::<T, _>::split_at;
        let Some((pieces, parts)) = cut::<T, _, N>(self.layout(), array.view(), split) else {
            return copy(&self.device().upload(array)?, self.view_mut());
        };
        self.view().buffer().upload(&pieces, &mut |number, bytes| {
            let part = parts[number].view();
            let piece = ArrayViewMut::from_shape(part.raw_dim(), bytemuck::cast_slice_mut(bytes));
            assign(piece.expect("a piece has its part's elements"), part);
        })
    }
}

fn shape_of<T, const N: usize>(array: &ArrayRef<T, Shape<N>>) -> [usize; N]
where
    Shape<N>: Dimension,
{
    std::array::from_fn(|axis| array.shape()[axis])
}

pub(super) fn dimension<const N: usize>(extents: [usize; N]) -> Shape<N>
where
    Shape<N>: Dimension,
{
    let mut shape = Shape::<N>::default();
    (0..N).for_each(|axis| shape[axis] = extents[axis]);
    shape
}

pub(super) fn check_shapes<const N: usize>(
    action: &str,
    view: [usize; N],
    array: [usize; N],
) -> Result<()> {
    if view == array {
        return Ok(());
    }
    let message = format!(
        "{action}: the view is {view:?} and the array is {array:?}: they must have one shape"
    );
    Err(Error::new(ErrorKind::Shape, message))
}

/// Cuts `layout` into pieces and the host's `array` into their parts, unless the layout is not [`Rows`].
fn cut<T, A, const N: usize>(
    layout: Layout<N>,
    array: A,
    split: impl Fn(A, Axis, usize) -> (A, A),
) -> Option<(Vec<Rows>, Vec<A>)> {
    let (mut pieces, mut parts) = (Vec::new(), Vec::new());
    let mut pending = if layout.is_empty() { Vec::new() } else { vec![(layout, array)] };
    while let Some((layout, array)) = pending.pop() {
        let rows = Rows::of::<T, N>(layout)?;
        if rows.bytes() <= PIECE_BYTES {
            pieces.push(rows);
            parts.push(array);
            continue;
        }
        let (axis, extent) = layout.shape().into_iter().enumerate().find(|&(_, len)| len > 1)?;
        let (layouts, arrays) =
            (layout.split_at(axis, extent / 2).ok()?, split(array, Axis(axis), extent / 2));
        pending.extend([(layouts.1, arrays.1), (layouts.0, arrays.0)]);
    }
    Some((pieces, parts))
}

/// Copies on all cores: one alone is slower than the bus.
fn assign<T: Element, D: Dimension>(mut to: ArrayViewMut<'_, T, D>, from: ArrayView<'_, T, D>) {
    if to.len() * size_of::<T>() <= GRAIN_BYTES {
        return to.assign(&from);
    }
    // Halving the longest axis keeps a transposition in the cache. Rows are better left whole.
    let by_rows = to.strides().last() == Some(&1) && from.strides().last() == Some(&1);
    let mut axes = to.axes().filter(|axis| axis.len > 1);
    let axis = if by_rows { axes.next() } else { axes.max_by_key(|axis| axis.len) };
    let (axis, mid) = axis.map(|axis| (axis.axis, axis.len / 2)).expect("several elements");
    let (to, from) = (to.split_at(axis, mid), from.split_at(axis, mid));
    rayon::join(|| assign(to.0, from.0), || assign(to.1, from.1));
}
