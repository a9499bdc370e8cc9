//! An array on a device, as the work of a call gets it.

use crate::dtype::{Dtype, by_size};
use crate::queue;
use inbounds::{Device, Element, Layout, Result, TensorView, TensorViewMut};
use inbounds_runtime::__internal::Storage;
use ndarray::{ArrayView, ArrayViewMut, Axis, Ix6, ShapeBuilder};
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// The most axes. Every layout here has this many, with any of extent 1 first.
pub(crate) const RANK: usize = 6;

/// `values` after as many of `fill` as make [`RANK`].
pub(crate) fn padded<T: Copy>(values: &[T], fill: T) -> [T; RANK] {
    std::array::from_fn(|axis| {
        (axis + values.len()).checked_sub(RANK).map_or(fill, |axis| values[axis])
    })
}

/// Memory that a forked child leaves alone.
pub(crate) struct Held(ManuallyDrop<Storage>);

impl Drop for Held {
    fn drop(&mut self) {
        if !queue::is_forked() {
            // SAFETY: this is its last use.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}

/// It is used only in the work of the [`Call`](crate::call::Call) that made it, with that call's device, and written
/// only if it was made as an output.
#[derive(Clone)]
pub(crate) struct Staged {
    pub(crate) held: Arc<Held>,
    pub(crate) layout: Layout<RANK>,
    pub(crate) dtype: Dtype,
}

impl Staged {
    pub(crate) fn of(storage: Storage, layout: Layout<RANK>, dtype: Dtype) -> Self {
        Self { held: Arc::new(Held(ManuallyDrop::new(storage))), layout, dtype }
    }

    /// A new row-major array, with arbitrary contents.
    pub(crate) fn new(device: &Device, dtype: Dtype, shape: [usize; RANK]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        Ok(Self::of(Storage::new(device, layout.len(), dtype.size())?, layout, dtype))
    }

    pub(crate) fn storage(&self) -> &Storage {
        &self.held.0
    }

    /// `layout` must be a transform of its own.
    pub(crate) fn with(&self, layout: Layout<RANK>) -> Self {
        Self { layout, ..self.clone() }
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let shape = padded(shape, 1);
        Ok(self.with(if shape == self.layout.shape() {
            self.layout
        } else {
            self.layout.reshape(shape)?
        }))
    }

    fn last_axes<T, const N: usize>(&self) -> Result<Layout<N>> {
        assert_eq!(size_of::<T>(), self.dtype.size());
        let shape = self.layout.shape();
        Ok(self.layout.reshape(std::array::from_fn(|axis| shape[RANK - N + axis]))?)
    }

    /// Its last `N` axes.
    pub(crate) fn view<'a, T: Element, const N: usize>(
        &'a self,
        device: &'a Device,
    ) -> Result<TensorView<'a, T, N>> {
        // SAFETY: the call has checked the device, orders the queues, and keeps each output apart from the rest.
        unsafe { self.storage().view(device, self.last_axes::<T, N>()?) }
    }

    pub(crate) fn view_mut<'a, T: Element, const N: usize>(
        &'a self,
        device: &'a Device,
    ) -> Result<TensorViewMut<'a, T, N>> {
        // SAFETY: as in `view`, and the call has checked that an output is writable.
        unsafe { self.storage().view_mut(device, self.last_axes::<T, N>()?) }
    }

    /// Whether the two are the same elements in the same order.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.held, &other.held) && self.layout == other.layout
    }

    /// Queues a copy from `source`, which is broadcast, unless it is this array.
    pub(crate) fn assign(&self, device: &Device, source: &Self) -> Result<()> {
        fn copy<T: Element>(device: &Device, from: &Staged, to: &Staged) -> Result<()> {
            let from = from.view::<T, RANK>(device)?.broadcast(to.layout.shape())?;
            inbounds::ops::copy(from, to.view_mut(device)?)
        }
        if self.is(source) { Ok(()) } else { by_size!(self.dtype, copy(device, source, self)) }
    }

    /// Copies between this array and the host's, whose offset 0 is at the address `start`.
    ///
    /// # Safety
    /// The host's elements must be aligned and of this type. They must stay alive, and for a download be writable and
    /// not overlap one another.
    pub(crate) unsafe fn transfer(
        &self,
        device: &Device,
        start: usize,
        host: Layout<RANK>,
        uploads: bool,
    ) -> Result<()> {
        /// # Safety
        /// As above.
        unsafe fn typed<T: Element>(
            staged: &Staged,
            device: &Device,
            start: usize,
            host: Layout<RANK>,
            uploads: bool,
        ) -> Result<()> {
            let dimension = |[a, b, c, d, e, f]: [usize; RANK]| Ix6(a, b, c, d, e, f);
            let shape =
                dimension(host.shape()).strides(dimension(host.strides().map(isize::unsigned_abs)));
            let flipped = (0..RANK).filter(|&axis| host.strides()[axis] < 0).map(Axis);
            let start = std::ptr::with_exposed_provenance_mut::<T>(start);
            if uploads {
                // SAFETY: the caller's promise. With every stride forwards, the first element is the lowest.
                let mut array = unsafe { ArrayView::from_shape_ptr(shape, start) };
                flipped.for_each(|axis| array.invert_axis(axis));
                staged.view_mut::<T, RANK>(device)?.upload(&array)
            } else {
                // SAFETY: as above.
                let mut array = unsafe { ArrayViewMut::from_shape_ptr(shape, start) };
                flipped.for_each(|axis| array.invert_axis(axis));
                staged.view::<T, RANK>(device)?.download_into(&mut array)
            }
        }
        if host.is_empty() {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { by_size!(self.dtype, typed(self, device, start, host, uploads)) }
    }
}
