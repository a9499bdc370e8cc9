//! Lines: views of one axis. A thread that takes its elements as a line pays for the other axes once.

use crate::abi::RawView;
use crate::arch::{self, Space};
use crate::atomic::{AtomicRef, Relaxed};
use crate::element::{VECTOR_BYTES, per_vector};
use crate::index::{Axes, Axis};
use crate::{
    Access, Aligned, Alignment, AtomicElement, AtomicView, Element, Readable, Strided, ViewBase,
    Writable, unroll,
};

impl<'a, T: Element, A: Axes, M: Access, L: Alignment> ViewBase<'a, T, A, M, L> {
    /// The elements from `start` to the edge, along axis number `axis`, as a view with the axis `X`.
    ///
    /// It is empty if `start` is outside the shape or there is no such axis.
    #[inline(always)]
    pub fn line<X: Axis>(&self, start: A, axis: usize) -> ViewBase<'a, T, X, M, Strided> {
        // Converted once: the conversion is the user's code, and could give another answer each time.
        let (raw, start) = (self.raw(), start.to_array());
        let inside = self.contains_positions(start);
        let (mut len, mut stride) = (0, 0);
        // Indexing by `axis` would move the arrays out of registers.
        unroll!(other in 0..A::RANK => if other == axis {
            len = raw.shape.as_ref()[other].wrapping_sub(start.as_ref()[other]);
            stride = raw.strides.as_ref()[other];
        });
        let shape = [if inside { len } else { 0 }];
        let line = RawView { address: raw.address_of(start), shape, strides: [stride] };
        // SAFETY: the line is empty, or starts inside `self` and ends at its edge.
        unsafe { ViewBase::from_raw(line, self.label()) }
    }
}

impl<'a, T: Element, A: Axis, B: Axis, M: Access, L: Alignment> ViewBase<'a, T, (A, B), M, L> {
    /// From every `STEP`th row from `start` down, the neighbours that make one `W`, as a view with the axis `X`.
    ///
    /// That moves small elements a word at a time. It is `None` unless the first word lies inside and is contiguous, and
    /// each is aligned to its size.
    #[inline(always)]
    pub fn word_line<W: Element, X: Axis, const STEP: usize>(
        &self,
        start: (A, B),
    ) -> Option<ViewBase<'a, W, X, M, Strided>> {
        const {
            let (word, size) = (size_of::<W>(), size_of::<T>());
            assert!(
                word.is_power_of_two() && word.is_multiple_of(size),
                "a word is 2^n bytes of whole elements"
            );
            assert!(STEP != 0, "a step must be at least 1");
        }
        let (raw @ RawView { shape: [rows, cols], strides: [down, across], .. }, [row, col]) =
            (self.raw(), start.to_array());
        let (address, stride) = (raw.address_of([row, col]), down.wrapping_mul(STEP));
        let fits = (row < rows)
            & (cols.saturating_sub(col) >= size_of::<W>() / size_of::<T>())
            & (across == size_of::<T>())
            & (address as usize | stride).is_multiple_of(size_of::<W>());
        let line =
            RawView { address, shape: [rows.wrapping_sub(row).div_ceil(STEP)], strides: [stride] };
        // SAFETY: each word is elements of `self` with no gap between them, and is aligned. Any bits are a valid element.
        fits.then(|| unsafe { ViewBase::from_raw(line, self.label()) })
    }
}

impl<'a, T: Element, X: Axis, M: Access, L: Alignment> ViewBase<'a, T, X, M, L> {
    /// Every `step`-th element, from the first. Panics if `step` is 0.
    ///
    /// It divides by `step`, which costs least when that is a constant or written as `1 << n`.
    #[inline(always)]
    #[track_caller]
    pub fn step_by(&self, step: usize) -> ViewBase<'a, T, X, M, Strided> {
        let RawView { address, shape: [len], strides: [stride] } = self.raw();
        assert!(step != 0, "a step must be at least 1");
        let (shape, strides) = ([len.div_ceil(step)], [stride.wrapping_mul(step)]);
        // SAFETY: element `i` is element `i * step` of `self`, which is below `len`.
        unsafe { ViewBase::from_raw(RawView { address, shape, strides }, self.label()) }
    }

    /// How many elements lie from the view's first to the next multiple of `BYTES` in memory, if it is
    /// contiguous and long enough. `BYTES` is a power of two up to 256.
    #[inline(always)]
    pub fn distance_to_boundary<const BYTES: usize>(&self) -> usize {
        const { assert!(BYTES.is_power_of_two() && BYTES <= 256, "a buffer is aligned to 256 bytes") };
        // The size is a power of two times an odd number, whose 63rd power is its inverse modulo 256.
        let (power, inverse) = const {
            let power = 1 << (size_of::<T>() | BYTES).trailing_zeros();
            (power, (size_of::<T>() / power).wrapping_pow(63))
        };
        ((self.raw().address as usize).wrapping_neg() / power).wrapping_mul(inverse)
            % (BYTES / power)
    }

    /// Splits the view into a head, the longest middle that allows vector access, and a tail.
    ///
    /// If the elements are contiguous, head and tail are under 16 elements each, and for numbers under 16 bytes. If not, all is head.
    #[inline(always)]
    #[allow(clippy::type_complexity, reason = "the three parts, as `slice::align_to` gives them")]
    pub fn split_aligned(&self) -> (Self, ViewBase<'a, T, X, M, Aligned>, Self) {
        let RawView { address, shape: [len], strides: [stride] } = self.raw();
        let size = size_of::<T>();
        let to_boundary = self.distance_to_boundary::<VECTOR_BYTES>();
        let head = if stride == size { to_boundary.min(len) } else { len };
        let tail = (len - head) % per_vector::<T>();
        let part = |start: usize, len: usize| {
            let address = address.wrapping_add((start * size) as u64);
            RawView { address, shape: [len], strides: [stride] }
        };
        let mut middle = part(head, len - head - tail);
        // This moves only an empty middle.
        middle.address &= !(VECTOR_BYTES as u64 - 1);
        // SAFETY: the parts lie within `self`: middle and tail are empty unless it is contiguous. The
        // middle starts and ends on a boundary. If `L` is `Aligned`, head and tail are empty and on one.
        unsafe {
            let (head, tail) = (part(0, head), part(len - tail, tail));
            let label = self.label();
            (
                Self::from_raw(head, label),
                ViewBase::from_raw(middle, label),
                Self::from_raw(tail, label),
            )
        }
    }
}

/// Runs `body` with the number and the address of each of a line's first `N` elements that there are.
/// It takes no closure, as that would hide the caller's line from the simulator.
macro_rules! for_first {
    ($line:expr, |$number:ident, $address:ident| $body:expr) => {
        const { assert!(N <= 32, "at most 32 elements move at once") };
        let RawView { address: mut next, shape: [len], strides: [stride] } = $line.raw();
        let count = arch::opaque_count(len.min(N) as u32);
        seq_macro::seq!(I in 0..32 {
            let ($number, $address): (usize, _) = (I, next);
            if $number < N && ($number as u32) < count {
                $body;
            }
            next = arch::opaque(next.wrapping_add(stride as u64));
        });
        let _ = next;
    };
}

impl<T: Element, X: Axis, M: Readable, L: Alignment> ViewBase<'_, T, X, M, L> {
    /// The first `N` elements, at most 32, with zeros in place of any past the end.
    ///
    /// The loads do not wait for one another, and cost about half of what `contains` and `get` would.
    #[inline(always)]
    #[track_caller]
    pub fn get_first<const N: usize>(&self) -> [T; N] {
        let mut values = [T::zeroed(); N];
        // SAFETY: each address is that of an element of the view.
        for_first!(self, |i, address| values[i] = unsafe { arch::load(Self::SPACE, address) });
        values
    }
}

impl<T: Element, X: Axis, M: Writable, L: Alignment> ViewBase<'_, T, X, M, L> {
    /// Writes the first `N` elements, at most 32, or as many as there are.
    #[inline(always)]
    #[track_caller]
    pub fn set_first<const N: usize>(&self, values: [T; N]) {
        // SAFETY: each address is that of an element of the view.
        for_first!(self, |i, address| unsafe { arch::store(Space::Global, address, values[i]) });
    }
}

impl<T: AtomicElement, X: Axis> AtomicView<'_, T, X> {
    /// [`store`](Self::store)s the first `N` elements, at most 32, or as many as there are.
    #[inline(always)]
    #[track_caller]
    pub fn store_first<const N: usize>(&self, values: [T; N]) {
        // SAFETY: each address is that of an element of the view.
        for_first!(self, |i, address| unsafe { AtomicRef::new(Space::Global, address) }
            .store(values[i], Relaxed));
    }
}
