//! Arrays in shared memory whose length is known only at run time.

use crate::abi::{FaultCode, Label};
use crate::element::{unit, vector_alignment};
use crate::shared::offset;
use crate::{Element, Shared, SharedData, arch, check};
use core::marker::PhantomData;

/// An array in shared memory whose length the launch gives. It starts with arbitrary contents.
#[doc(alias("__shared__", "dynamic_shared_memory"))]
pub struct SharedSlice<'a, X> {
    // Invariants, for all of `'a`:
    // 1. For each `i` below `len`, `address + i * stride` meets the invariants of a `Shared<X>`.
    // 2. If `X` is an element, the items have no gaps and start on 16 bytes.
    address: u32,
    stride: u32,
    len: usize,
    label: Label,
    marker: PhantomData<Shared<'a, X>>,
}

impl<X> Clone for SharedSlice<'_, X> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<X> Copy for SharedSlice<'_, X> {}

impl<'a, X: SharedData> SharedSlice<'a, X> {
    /// # Safety
    /// `len` items from `address` must be this block's shared memory, aligned to 16 bytes.
    #[inline(always)]
    pub(crate) unsafe fn from_address(address: u32, len: usize, label: Label) -> Self {
        // Only items of no size can be more. A narrow length takes one comparison, not two.
        let len = arch::opaque_count(len as u32) as usize;
        Self { address, stride: X::BYTES as u32, len, label, marker: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn label(&self) -> Label {
        self.label
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> u32 {
        self.address
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The first `len` items. Faults unless there are so many. With a constant `len`, later checks can fall away.
    #[inline(always)]
    #[track_caller]
    pub fn first(&self, len: usize) -> Self {
        check::start(len, self.len, self.label);
        Self { len, ..*self }
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Item `index`. Faults past the length.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: usize) -> Shared<'a, X> {
        check::index(index, self.len, self.label);
        // SAFETY: invariant 1.
        unsafe {
            Shared::from_address(offset(self.address, index, self.stride as usize), self.label)
        }
    }
}

impl<'a, T: Element> SharedSlice<'a, T> {
    /// The first bytes as an `X`, whose elements are no smaller, so that two phases of a kernel can use one memory.
    /// Faults unless it fits.
    #[inline(always)]
    #[track_caller]
    pub fn reuse_as<X: SharedData>(&self) -> Shared<'a, X> {
        const {
            assert!(
                unit::<X::Element>() >= unit::<T>(),
                "its elements must be no smaller, nor less aligned"
            )
        };
        check::start(X::BYTES.div_ceil(size_of::<T>()), self.len, self.label);
        // SAFETY: by invariant 2 those bytes are the slice's, and start on 16.
        unsafe { Shared::from_address(self.address, self.label) }
    }

    /// The `N` elements from `start` on, at most 32, for one check. Faults unless all lie inside.
    #[inline(always)]
    #[track_caller]
    pub fn get_array<const N: usize>(&self, start: usize) -> [T; N] {
        const { assert!(0 < N && N <= 32, "from 1 to 32 elements move at once") };
        if start >= (self.len as u32).saturating_sub(N as u32 - 1) as usize {
            arch::fault(FaultCode::OutOfBounds, self.label, start.saturating_add(N - 1), self.len)
        }
        let (first, mut values) = (offset(self.address, start, size_of::<T>()), [T::zeroed(); N]);
        seq_macro::seq!(I in 0..32 {
            if let Some(value) = values.get_mut(I) {
                // SAFETY: the element lies inside, where invariant 2 puts it.
                *value = unsafe { Shared::<T>::from_address(offset(first, I, size_of::<T>()), self.label) }.get();
            }
        });
        values
    }

    /// `len` runs of `N` elements, which begin at `start`, `start + step` and so on.
    ///
    /// `N` is a power of two. Faults unless `start` and `step` are multiples of `N` and all the runs
    /// lie inside. After that a run costs one addition.
    #[inline(always)]
    #[track_caller]
    pub fn runs<const N: usize>(
        &self,
        start: usize,
        step: usize,
        len: usize,
    ) -> SharedSlice<'a, [T; N]> {
        const { vector_alignment::<T, N>() };
        check::multiple(start, N, self.label);
        check::multiple(step, N, self.label);
        // No slice is this long, and the sum below cannot wrap.
        let narrow = |value: usize| value.min(u32::MAX as usize) as u32;
        let (start, step) = (narrow(start), narrow(step));
        if len > 0 {
            let last = start as usize + step as usize * narrow(len - 1) as usize;
            check::index(last | (N - 1), self.len, self.label);
        }
        let len = arch::opaque_count(narrow(len));
        // The last run lies inside, so the others do. By invariant 2 each is aligned to its size.
        let bytes = |elements: u32| elements.wrapping_mul(size_of::<T>() as u32);
        let address = self.address.wrapping_add(bytes(start));
        SharedSlice {
            address,
            stride: bytes(step),
            len: len as usize,
            label: self.label,
            marker: PhantomData,
        }
    }
}
