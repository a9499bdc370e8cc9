//! Checked views of global memory.

use crate::abi::{Label, RawView};
use crate::arch::{self, Space};
use crate::atomic::{AtomicRef, Relaxed};
use crate::element::{per_vector, vector_alignment};
use crate::index::{Axes, Axis};
use crate::{
    Access, Aligned, Alignment, Atomic, AtomicElement, Changeable, Element, ReadOnly, ReadWrite,
    Readable, Scattered, Strided, Writable, check,
};
use core::marker::PhantomData;

/// An array of `T` with axes `A`, to read.
pub type View<'a, T, A, L = Strided> = ViewBase<'a, T, A, ReadOnly, L>;

/// Part of this block's tile, to read and write. It comes from a [`TileMut`](crate::TileMut).
pub type ViewMut<'a, T, A, L = Strided> = ViewBase<'a, T, A, ReadWrite, L>;

/// An array that every block may use atomically.
pub type AtomicView<'a, T, A> = ViewBase<'a, T, A, Atomic, Strided>;

/// An array that every thread of every block may read and write anywhere.
///
/// Two accesses to one element, one of them a write, are a race unless a barrier or a [release and
/// acquire](crate::atomic) lies between them. A race can give a wrong or torn value, and the checking simulator reports it.
pub type ScatterView<'a, T, A, L = Strided> = ViewBase<'a, T, A, Scattered, L>;

/// The type behind [`View`], [`ViewMut`], [`AtomicView`] and [`ScatterView`].
///
/// It carries its own shape and strides, which the host has checked against the buffer.
pub struct ViewBase<'a, T, A: Axes, M, L> {
    // Invariants, for all of `'a`:
    // 1. Each index inside the shape addresses a live `T` that permits `M`. Each power of two that divides its size
    //    divides its address.
    // 2. If `M` is `ReadOnly`, nothing writes those elements.
    // 3. If `L` is `Aligned`, `RawView::aligned` would return `raw` unchanged.
    raw: RawView<A>,
    label: Label,
    #[allow(clippy::type_complexity, reason = "the pointer keeps a view in its thread")]
    marker: PhantomData<(&'a (), *mut T, M, L)>,
}

impl<T, A: Axes, M, L> Clone for ViewBase<'_, T, A, M, L> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A: Axes, M, L> Copy for ViewBase<'_, T, A, M, L> {}

impl<'a, T: Element, A: Axes, M: Access, L: Alignment> ViewBase<'a, T, A, M, L> {
    pub(crate) const SPACE: Space = if M::WRITES { Space::Global } else { Space::Constant };

    /// # Safety
    /// `raw` must meet the type's invariants.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(mut raw: RawView<A>, label: Label) -> Self {
        if L::ALIGNED {
            // True already; said again so that the compiler sees a constant.
            raw.strides.as_mut()[A::RANK - 1] = size_of::<T>();
        }
        Self { raw, label, marker: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn raw(&self) -> RawView<A> {
        self.raw
    }

    #[inline(always)]
    pub(crate) fn label(&self) -> Label {
        self.label
    }

    /// The extent of each axis, as in `let (Row(rows), Col(cols)) = view.shape()`.
    #[inline(always)]
    pub fn shape(&self) -> A {
        A::from_array(self.raw.shape)
    }

    /// Whether `index` lies inside the shape.
    #[inline(always)]
    pub fn contains(&self, index: A) -> bool {
        self.contains_positions(index.to_array())
    }

    #[inline(always)]
    pub(super) fn contains_positions(&self, index: A::Array) -> bool {
        let shape = self.raw.shape;
        (0..A::RANK)
            .fold(true, |inside, axis| inside & (index.as_ref()[axis] < shape.as_ref()[axis]))
    }

    /// The part that starts at `origin` and has extents `shape`, or less where an edge cuts it.
    ///
    /// Faults if `origin` is past the shape or, on an [`Aligned`] view, if the rows would start or end
    /// off a 16-byte boundary.
    #[inline(always)]
    #[track_caller]
    pub fn window(&self, origin: A, shape: A) -> Self {
        let (origin, mut shape) = (origin.to_array(), shape.to_array());
        for axis in 0..A::RANK {
            let (start, extent) = (origin.as_ref()[axis], self.raw.shape.as_ref()[axis]);
            check::start(start, extent, self.label.along::<A>(axis));
            shape.as_mut()[axis] = shape.as_ref()[axis].min(extent.wrapping_sub(start));
        }
        if L::ALIGNED {
            check::multiple(
                origin.as_ref()[A::RANK - 1],
                per_vector::<T>(),
                self.label.along::<A>(A::RANK - 1),
            );
            check::multiple(
                shape.as_ref()[A::RANK - 1],
                per_vector::<T>(),
                self.label.along::<A>(A::RANK - 1),
            );
        }
        let raw = RawView { address: self.raw.address_of(origin), shape, ..self.raw };
        // SAFETY: the window lies within `self`, and its rows are still aligned if they were.
        unsafe { Self::from_raw(raw, self.label) }
    }

    /// This view with vector access, if its elements lie as [`Aligned`] requires.
    #[inline(always)]
    pub fn aligned(&self) -> Option<ViewBase<'a, T, A, M, Aligned>> {
        let raw = if L::ALIGNED { self.raw } else { self.raw.aligned(size_of::<T>())? };
        // SAFETY: the elements are the same, and invariant 3 held or has just been checked.
        Some(unsafe { ViewBase::from_raw(raw, self.label) })
    }

    /// The same bits as elements of `U`, which has the size of `T`.
    #[inline(always)]
    pub fn cast<U: Element>(&self) -> ViewBase<'a, U, A, M, L> {
        const {
            assert!(
                size_of::<U>() == size_of::<T>(),
                "in a kernel, a cast keeps the element's size"
            )
        };
        // SAFETY: the invariants depend only on the size, and any bits are a valid element.
        unsafe { ViewBase::from_raw(self.raw, self.label) }
    }

    /// The address of `N` neighbours along the last axis, all checked to lie inside the shape.
    #[inline(always)]
    #[track_caller]
    fn checked_address<const N: usize>(&self, index: A) -> u64 {
        let (index, shape) = (index.to_array(), self.raw.shape);
        for axis in 0..A::RANK - 1 {
            check::index(index.as_ref()[axis], shape.as_ref()[axis], self.label.along::<A>(axis));
        }
        check::vector::<N>(
            index.as_ref()[A::RANK - 1],
            shape.as_ref()[A::RANK - 1],
            self.label.along::<A>(A::RANK - 1),
        );
        self.raw.address_of(index)
    }
}

impl<T: Element, A: Axes, M: Readable, L: Alignment> ViewBase<'_, T, A, M, L> {
    /// The element at `index`. Faults outside the shape.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, index: A) -> T {
        // SAFETY: the index is inside the shape, so invariants 1 and 2 apply.
        unsafe { arch::load(Self::SPACE, self.checked_address::<1>(index)) }
    }

    /// The element at `index`, or `None` outside the shape. An index that has gone below 0 is outside.
    #[inline(always)]
    #[track_caller]
    pub fn try_get(&self, index: A) -> Option<T> {
        if self.contains(index) { Some(self.get(index)) } else { None }
    }
}

impl<T: Element, A: Axes, M: Readable> ViewBase<'_, T, A, M, Aligned> {
    /// `N` neighbours along the last axis, read up to 16 bytes at a time.
    ///
    /// `N` is a power of two. Faults unless the last position is a multiple of `N` and all lie inside.
    #[doc(alias = "float4")]
    #[inline(always)]
    #[track_caller]
    pub fn get_vector<const N: usize>(&self, index: A) -> [T; N] {
        const { vector_alignment::<T, N>() };
        // SAFETY: all `N` are inside the shape. By invariant 3 they are contiguous, and start a
        // multiple of their size past a 16-byte boundary.
        unsafe { arch::load(Self::SPACE, self.checked_address::<N>(index)) }
    }
}

impl<T: Element, A: Axes, M: Writable, L: Alignment> ViewBase<'_, T, A, M, L> {
    /// Writes the element at `index`. Faults outside the shape.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: A, value: T) {
        // SAFETY: the index is inside the shape, so invariant 1 applies.
        unsafe { arch::store(Space::Global, self.checked_address::<1>(index), value) }
    }
}

impl<T: Element, A: Axes, M: Writable> ViewBase<'_, T, A, M, Aligned> {
    /// Writes `N` neighbours along the last axis, on the terms of [`get_vector`](Self::get_vector).
    #[doc(alias = "float4")]
    #[inline(always)]
    #[track_caller]
    pub fn set_vector<const N: usize>(&self, index: A, values: [T; N]) {
        const { vector_alignment::<T, N>() };
        // SAFETY: as in `get_vector`.
        unsafe { arch::store(Space::Global, self.checked_address::<N>(index), values) }
    }
}

impl<'a, T: AtomicElement, A: Axes, M: Changeable, L: Alignment> ViewBase<'a, T, A, M, L> {
    /// The element at `index`, to use [atomically](crate::atomic). Faults outside the shape.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(&self, index: A) -> AtomicRef<'a, T> {
        // SAFETY: the index is inside the shape, so invariant 1 applies.
        unsafe { AtomicRef::new(Space::Global, self.checked_address::<1>(index)) }
    }
}

impl<T: AtomicElement, A: Axes> AtomicView<'_, T, A> {
    /// Short for `atomic(index).fetch_add(value, Relaxed)`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(&self, index: A, value: T) -> T {
        self.atomic(index).fetch_add(value, Relaxed)
    }

    /// Short for `atomic(index).store(value, Relaxed)`. Of several stores to one element, any may be the last.
    #[inline(always)]
    #[track_caller]
    pub fn store(&self, index: A, value: T) {
        self.atomic(index).store(value, Relaxed);
    }
}

impl<'a, T: Element, A: Axis, B: Axis, M: Access, L: Alignment> ViewBase<'a, T, (A, B), M, L> {
    /// The same matrix with its axes swapped.
    #[inline(always)]
    pub fn transposed(&self) -> ViewBase<'a, T, (B, A), M, Strided> {
        let RawView { address, shape: [rows, cols], strides: [down, across] } = self.raw;
        let raw = RawView { address, shape: [cols, rows], strides: [across, down] };
        // SAFETY: the elements are the same, and the result claims no alignment.
        unsafe { ViewBase::from_raw(raw, self.label) }
    }
}

macro_rules! drop_first_axis {
    ($($rest:ident),+ => $inner:ty) => {
        impl<'a, T: Element, A: Axis, $($rest: Axis,)+ M: Access, L: Alignment>
            ViewBase<'a, T, (A, $($rest),+), M, L>
        {
            /// The part at `position` of the first axis, without that axis. Faults past its extent.
            #[inline(always)]
            #[track_caller]
            pub fn at(&self, position: A) -> ViewBase<'a, T, $inner, M, L> {
                let RawView { address, shape: [extent, shape @ ..], strides: [stride, strides @ ..] } =
                    self.raw;
                let position: usize = position.into();
                check::index(position, extent, self.label.along::<A>(0));
                let address = address.wrapping_add(position.wrapping_mul(stride) as u64);
                // SAFETY: the part lies within `self`, and its rows are rows of `self`.
                unsafe { ViewBase::from_raw(RawView { address, shape, strides }, self.label) }
            }
        }
    };
}

drop_first_axis!(B => B);
drop_first_axis!(B, C => (B, C));
drop_first_axis!(B, C, D => (B, C, D));
drop_first_axis!(B, C, D, E => (B, C, D, E));
drop_first_axis!(B, C, D, E, F => (B, C, D, E, F));
