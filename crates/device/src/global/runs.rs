//! Many elements of a line at once, 16 bytes at a time wherever they lie so.

use crate::abi::RawView;
use crate::arch::{self, Caller, Space};
use crate::element::VECTOR_BYTES;
use crate::index::Axis;
use crate::{Access, Alignment, Element, Readable, ViewBase, Writable, unroll};
use bytemuck::cast;

/// Where a thread's runs lie. Both counts are cut short at sizes that keep all positions in 32 bits.
struct Runs {
    address: u64,
    stride: usize,
    /// The elements of the line from the first run on.
    len: u32,
    step: u32,
    /// Whether each run is 16 aligned bytes, and lies wholly inside or outside.
    are_vectors: bool,
}

impl Runs {
    #[inline(always)]
    fn has(&self, run: usize, place: usize) -> bool {
        run as u32 * self.step + (place as u32) < self.len
    }

    #[inline(always)]
    fn address_of(&self, run: usize, place: usize, stride: usize) -> u64 {
        self.address.wrapping_add((run * self.step as usize + place).wrapping_mul(stride) as u64)
    }
}

impl<T: Element, X: Axis, M: Access, L: Alignment> ViewBase<'_, T, X, M, L> {
    #[inline(always)]
    #[track_caller]
    fn runs<const N: usize, const RUNS: usize>(&self, first: X, step: usize) -> Runs {
        const {
            assert!(
                0 < N && N <= 32 && 0 < RUNS && RUNS <= 32,
                "from 1 to 32 runs of 1 to 32 elements move at once"
            )
        };
        assert!(step <= 1 << 24, "runs are at most 2^24 elements apart");
        let (first, raw @ RawView { shape: [len], strides: [stride], .. }) =
            (first.into(), self.raw());
        let (address, len) = (raw.address_of([first]), len.saturating_sub(first));
        let len = arch::opaque_count(len.min(1 << 30) as u32);
        let is_aligned =
            stride == size_of::<T>() && (address as usize).is_multiple_of(VECTOR_BYTES);
        let is_whole = (len as usize).is_multiple_of(N) || len as usize >= (RUNS - 1) * step + N;
        let are_vectors =
            size_of::<[T; N]>() == VECTOR_BYTES && step.is_multiple_of(N) && is_aligned && is_whole;
        Runs { address, stride, len, step: step as u32, are_vectors }
    }
}

impl<T: Element, X: Axis, M: Readable, L: Alignment> ViewBase<'_, T, X, M, L> {
    /// `RUNS` runs of `N` neighbours, which start at `first`, `first + step` and so on, with `fill` in place of any past the
    /// end. Panics if `step` is over 2^24.
    ///
    /// All loads are in flight at once. A run of 16 bytes is one load if the line is contiguous, the runs start on
    /// 16 bytes, and the end cuts none of them. So a kernel takes any size and layout, and the usual ones at full speed.
    #[doc(alias = "BlockLoad")]
    #[inline(always)]
    #[track_caller]
    pub fn get_runs<const N: usize, const RUNS: usize>(
        &self,
        first: X,
        step: usize,
        fill: T,
    ) -> [[T; N]; RUNS] {
        let (runs, at) = (self.runs::<N, RUNS>(first, step), Caller::here());
        let mut values = [[fill; N]; RUNS];
        if const { size_of::<[T; N]>() == VECTOR_BYTES } && runs.are_vectors {
            unroll!(i in 0..RUNS => {
                let from = runs.address_of(i, 0, size_of::<T>());
                // SAFETY: a run that starts inside is 16 aligned bytes of the line.
                values[i] = cast(unsafe { arch::load_vector_if(runs.has(i, 0), Self::SPACE, from, cast(values[i]), at) });
            });
        } else {
            unroll!(i in 0..RUNS => {
                let mut from = runs.address_of(i, 0, runs.stride);
                unroll!(j in 0..N => {
                    if runs.has(i, j) {
                        // SAFETY: the element is in the line.
                        values[i][j] = unsafe { arch::load_at(Self::SPACE, from, at) };
                    }
                    from = arch::opaque(from.wrapping_add(runs.stride as u64));
                });
            });
        }
        values
    }
}

impl<T: Element, X: Axis, M: Writable, L: Alignment> ViewBase<'_, T, X, M, L> {
    /// Writes the elements that [`get_runs`](Self::get_runs) would read, and drops any past the end.
    #[doc(alias = "BlockStore")]
    #[inline(always)]
    #[track_caller]
    pub fn set_runs<const N: usize, const RUNS: usize>(
        &self,
        first: X,
        step: usize,
        values: [[T; N]; RUNS],
    ) {
        let (runs, at) = (self.runs::<N, RUNS>(first, step), Caller::here());
        if const { size_of::<[T; N]>() == VECTOR_BYTES } && runs.are_vectors {
            unroll!(i in 0..RUNS => if runs.has(i, 0) {
                // SAFETY: a run that starts inside is 16 aligned bytes of the line.
                unsafe { arch::store_at(Space::Global, runs.address_of(i, 0, size_of::<T>()), values[i], at) };
            });
        } else {
            unroll!(i in 0..RUNS => {
                let mut to = runs.address_of(i, 0, runs.stride);
                unroll!(j in 0..N => {
                    if runs.has(i, j) {
                        // SAFETY: the element is in the line.
                        unsafe { arch::store_at(Space::Global, to, values[i][j], at) };
                    }
                    to = arch::opaque(to.wrapping_add(runs.stride as u64));
                });
            });
        }
    }
}
