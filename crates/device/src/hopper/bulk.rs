//! An operand that bulk copies read.

use super::Factor;
use crate::abi::Label;
use crate::abi::MAX_BULK_EXTENT;
use crate::arch::Map;
use crate::check;
use crate::element::VECTOR_BYTES;
use crate::index::Axes;
use core::marker::PhantomData;

/// A stack of matrices for a [`Producer`](super::Producer) to load. Its axes are the stack's, the rows of
/// A or the columns of W, and the inner axis.
///
/// The host passes `tensor.view()`. It must not be empty, and no axis may be longer than 2^30. The inner
/// axis must be contiguous or, for 16-bit elements, the middle one. The first element and the other strides
/// must be positive multiples of 16 bytes.
#[doc(alias("TMA", "CUtensorMap"))]
pub struct BulkView<'a, T, A> {
    // Invariant: for all of `'a`, `map` describes elements that nothing writes, in boxes of one panel.
    map: Map,
    shape: [usize; 3],
    transposed: bool,
    marker: PhantomData<(&'a (), *const T, A)>,
}

impl<T, A> Clone for BulkView<'_, T, A> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A> Copy for BulkView<'_, T, A> {}

impl<T: Factor, A: Axes<Array = [usize; 3]>> BulkView<'_, T, A> {
    /// # Safety
    /// `map` must meet the type's invariant.
    #[inline(always)]
    pub(crate) unsafe fn new(map: Map, shape: [usize; 3], transposed: bool) -> Self {
        // SAFETY: the caller's promise.
        unsafe { crate::arch::prefetch_map(map) };
        Self { map, shape, transposed: transposed && size_of::<T>() == 2, marker: PhantomData }
    }

    /// The extent of each axis.
    #[inline(always)]
    pub fn shape(&self) -> A {
        A::from_array(self.shape)
    }

    /// Whether the middle axis is the contiguous one.
    #[inline(always)]
    pub(super) fn is_transposed(&self) -> bool {
        self.transposed
    }

    /// The positions of `corner`, checked to suit a bulk copy.
    #[inline(always)]
    #[track_caller]
    pub(super) fn checked(corner: A) -> [usize; 3] {
        let corner @ [_, row, k] = corner.to_array();
        check::multiple(row, VECTOR_BYTES / size_of::<T>(), Label::NONE);
        check::multiple(k, VECTOR_BYTES / size_of::<T>(), Label::NONE);
        corner
    }

    /// The map, and the coordinates in it of the panel that starts `rows` past a checked corner.
    #[inline(always)]
    pub(super) fn panel(&self, [matrix, row, k]: [usize; 3], rows: usize) -> (Map, [u32; 3]) {
        // No axis is longer, so what lay outside still does.
        let limit = |position: usize| position.min(MAX_BULK_EXTENT) as u32;
        let [matrix, row, k] = [limit(matrix), limit(row) + rows as u32, limit(k)];
        (self.map, if self.transposed { [row, k, matrix] } else { [k, row, matrix] })
    }
}
