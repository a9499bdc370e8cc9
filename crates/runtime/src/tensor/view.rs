//! Borrowed parts of a tensor. The borrows are what keeps a launch's inputs and outputs apart.

use crate::device::Buffer;
use crate::{Device, Element, Error, ErrorKind, Layout, Result, Tensor};
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Part of a tensor in any layout, to read. Making one moves no data.
#[derive(Clone, Copy)]
pub struct TensorView<'a, T, const N: usize> {
    // Invariant: the buffer is on the device, and the layout fits it as elements of `T`.
    device: &'a Device,
    buffer: &'a Buffer,
    layout: Layout<N>,
    element: PhantomData<T>,
}

/// Part of a tensor in any layout that does not overlap itself, to write.
// Invariant: each element is reached by one index, and by no other live view.
pub struct TensorViewMut<'a, T, const N: usize>(TensorView<'a, T, N>);

/// The borrow of a [`TensorView`], without its type and layout.
#[derive(Clone, Copy)]
pub(crate) struct Untyped<'a> {
    pub(crate) device: &'a Device,
    buffer: &'a Buffer,
}

/// The same of a [`TensorViewMut`].
pub(crate) struct UntypedMut<'a>(Untyped<'a>);

impl<'a> Untyped<'a> {
    /// The view's bytes as elements of `W`. `layout` must reach no byte that the view did not.
    pub(crate) fn recast<W: Element, const M: usize>(
        self,
        layout: Layout<M>,
    ) -> Result<TensorView<'a, W, M>> {
        TensorView::new(self.device, self.buffer, layout)
    }
}

impl<'a> UntypedMut<'a> {
    /// As [`Untyped::recast`].
    pub(crate) fn recast<W: Element, const M: usize>(
        self,
        layout: Layout<M>,
    ) -> Result<TensorViewMut<'a, W, M>> {
        TensorViewMut::of_shared(self.0.device, self.0.buffer, layout)
    }
}

impl<'a, T: Element, const N: usize> TensorView<'a, T, N> {
    pub(crate) fn new(device: &'a Device, buffer: &'a Buffer, layout: Layout<N>) -> Result<Self> {
        layout.check_fits(buffer.bytes() / size_of::<T>())?;
        Ok(Self { device, buffer, layout, element: PhantomData })
    }

    pub(crate) fn buffer(&self) -> &'a Buffer {
        self.buffer
    }

    /// `layout` must be a transform of this view's own, and so reach no other element.
    fn with<const M: usize>(&self, layout: Layout<M>) -> TensorView<'a, T, M> {
        TensorView { device: self.device, buffer: self.buffer, layout, element: PhantomData }
    }

    fn shared(&self) -> &Self {
        self
    }

    pub(crate) fn untyped(self) -> Untyped<'a> {
        Untyped { device: self.device, buffer: self.buffer }
    }

    /// Repeats the elements to fill `shape`, by NumPy's rules.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<TensorView<'a, T, M>> {
        Ok(self.with(self.layout.broadcast(shape)?))
    }
}

impl<'a, T: Element, const N: usize> TensorViewMut<'a, T, N> {
    pub(crate) fn new(
        device: &'a Device,
        buffer: &'a mut Buffer,
        layout: Layout<N>,
    ) -> Result<Self> {
        Self::of_shared(device, buffer, layout)
    }

    /// The caller must see to it that no other view reaches these elements.
    pub(super) fn of_shared(
        device: &'a Device,
        buffer: &'a Buffer,
        layout: Layout<N>,
    ) -> Result<Self> {
        layout.check_writable()?;
        TensorView::new(device, buffer, layout).map(Self)
    }

    /// A view to read and one to write, which are checked to share no element.
    pub(crate) fn with_source<const S: usize>(
        device: &'a Device,
        buffer: &'a mut Buffer,
        source: Layout<S>,
        layout: Layout<N>,
    ) -> Result<(TensorView<'a, T, S>, Self)> {
        let from = TensorView::new(device, buffer, source).map_err(|e| e.within("the source"))?;
        let to =
            TensorView::new(device, buffer, layout).map_err(|e| e.within("the destination"))?;
        let problem = if layout.check_writable().is_err() {
            "itself, so an element could get several values"
        } else if source.may_overlap(&layout) {
            "the source: copy the source to a tensor of its own first, with `to_tensor`"
        } else {
            return Ok((from, Self(to)));
        };
        let message = format!(
            "the source has {source}, and the destination has {layout}. The destination may overlap {problem}"
        );
        Err(Error::new(ErrorKind::Layout, message))
    }

    /// As for [`TensorView::with`]; and `layout` must not be a broadcast.
    fn with<const M: usize>(&self, layout: Layout<M>) -> TensorViewMut<'a, T, M> {
        TensorViewMut(self.0.with(layout))
    }

    fn shared(&self) -> &TensorView<'a, T, N> {
        &self.0
    }

    pub(crate) fn untyped(self) -> UntypedMut<'a> {
        UntypedMut(self.0.untyped())
    }

    /// The same elements, to read.
    pub fn view(&self) -> TensorView<'_, T, N> {
        self.0
    }

    /// The same elements, to read for as long as they were lent.
    pub fn into_view(self) -> TensorView<'a, T, N> {
        self.0
    }

    /// The same elements for a shorter time, so that this view can be used again.
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T, N> {
        Self(self.0)
    }
}

/// The bytes that `layout` has as elements of `T`, as elements of `U`.
fn cast_layout<T: Element, U: Element, const N: usize>(layout: Layout<N>) -> Result<Layout<N>> {
    let [from, to] = [size_of::<T>(), size_of::<U>()].map(|size| size as i128);
    if from == to {
        return Ok(layout);
    }
    let convert =
        |count: i128| isize::try_from(count * from / to).ok().filter(|_| count * from % to == 0);
    let converted = || {
        let (mut shape, mut strides) = (layout.shape(), layout.strides());
        let ((cols, outer), (step, steps)) = (shape.split_last_mut()?, strides.split_last_mut()?);
        for (stride, &mut extent) in steps.iter_mut().zip(outer) {
            *stride = if extent > 1 { convert(*stride as i128)? } else { 0 };
        }
        (*cols, *step) = (convert(*cols as i128).filter(|_| *step == 1 || *cols <= 1)? as usize, 1);
        Layout::strided(shape, strides, convert(layout.offset() as i128)? as usize).ok()
    };
    converted().ok_or_else(|| {
        let message = format!(
            "cast: {} has {from} bytes and {} has {to}, so the last axis must be contiguous, and each row must start \
             and end on a multiple of {to} bytes, but the view has {layout}",
            T::NAME,
            U::NAME
        );
        Error::new(ErrorKind::Layout, message)
    })
}

/// What both kinds of view offer. Each transform consumes the view, so a mutable one stays unique.
macro_rules! view_methods {
    ($view:ident) => {
        impl<'a, T: Element, const N: usize> $view<'a, T, N> {
            /// The device that holds the tensor.
            pub fn device(&self) -> &'a Device {
                self.shared().device
            }

            /// Where the elements lie in the tensor's memory.
            pub fn layout(&self) -> Layout<N> {
                self.shared().layout
            }

            /// The extent of each axis.
            pub fn shape(&self) -> [usize; N] {
                self.layout().shape()
            }

            /// Keeps the positions in `range` along `axis`.
            pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
                Ok(self.with(self.layout().slice(axis, range)?))
            }

            /// Keeps every `step`-th position along `axis`, from the first.
            pub fn step_by(self, axis: usize, step: usize) -> Result<Self> {
                Ok(self.with(self.layout().step_by(axis, step)?))
            }

            /// Reverses `axis`.
            pub fn flip(self, axis: usize) -> Result<Self> {
                Ok(self.with(self.layout().flip(axis)?))
            }

            /// Reorders the axes: axis `i` of the result is axis `order[i]` of `self`.
            pub fn permute(self, order: [usize; N]) -> Result<Self> {
                Ok(self.with(self.layout().permute(order)?))
            }

            /// Reverses the order of the axes.
            #[must_use]
            pub fn transposed(self) -> Self {
                self.with(self.layout().transposed())
            }

            /// Splits `axis` into the positions before `mid` and those from it on.
            pub fn split_at(self, axis: usize, mid: usize) -> Result<(Self, Self)> {
                let (before, after) = self.layout().split_at(axis, mid)?;
                Ok((self.with(before), self.with(after)))
            }

            /// Fixes `axis` at `position` and drops it. `M` is `N - 1`.
            pub fn select<const M: usize>(
                self,
                axis: usize,
                position: usize,
            ) -> Result<$view<'a, T, M>> {
                Ok(self.with(self.layout().select(axis, position)?))
            }

            /// The same elements in row-major order with another shape, as [`Layout::reshape`] gives them.
            pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<$view<'a, T, M>> {
                Ok(self.with(self.layout().reshape(shape)?))
            }

            /// The elements whose last two indices are equal, with one axis for both. `M` is `N - 1`.
            pub fn diagonal<const M: usize>(self) -> Result<$view<'a, T, M>> {
                Ok(self.with(self.layout().diagonal()?))
            }

            /// The same bits as elements of `U`.
            ///
            /// If those have another size, the last axis changes its extent: `[n, 4]` of `f32` becomes `[n, 1]` of a struct of
            /// four. It is then an error unless that axis is contiguous, and each row starts and ends on a whole `U`.
            pub fn cast<U: Element>(self) -> Result<$view<'a, U, N>> {
                let layout = cast_layout::<T, U, N>(self.layout())?;
                self.untyped().recast(layout)
            }

            /// Adds an axis of extent 1, which becomes axis `axis`. `M` is `N + 1`.
            pub fn insert_axis<const M: usize>(self, axis: usize) -> Result<$view<'a, T, M>> {
                Ok(self.with(self.layout().insert_axis(axis)?))
            }
        }

        impl<T: Element, const N: usize> fmt::Debug for $view<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({}, {})", stringify!($view), T::NAME, self.layout())
            }
        }
    };
}

view_methods!(TensorView);
view_methods!(TensorViewMut);

impl<'a, T: Element, const N: usize> From<&'a Tensor<T, N>> for TensorView<'a, T, N> {
    fn from(tensor: &'a Tensor<T, N>) -> Self {
        tensor.view()
    }
}

impl<'a, T: Element, const N: usize> From<&'a mut Tensor<T, N>> for TensorViewMut<'a, T, N> {
    fn from(tensor: &'a mut Tensor<T, N>) -> Self {
        tensor.view_mut()
    }
}
