//! Many elements of a line at once, 16 bytes at a time wherever they lie so.

use crate::abi::RawView;
use crate::arch::{self, Caller, Space};
use crate::element::VECTOR_BYTES;
use crate::index::Axis;
use crate::{Access, Alignment, Element, Readable, ViewBase, Writable, unroll};
use bytemuck::cast;

/// Only a closure that is an argument can have an attribute.
#[inline(always)]
fn always_inlined<F>(closure: F) -> F {
    closure
}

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
    fn has(&self, run: usize) -> bool {
        run as u32 * self.step < self.len
    }

    /// The address of a run, and how many of its elements lie inside. The anchor keeps this out of the registers of the
    /// way by vectors.
    #[inline(always)]
    fn locate<const N: usize>(&self, run: usize) -> (u64, u32) {
        let start =
            if N > 1 { arch::anchor(run as u32 * self.step) } else { run as u32 * self.step };
        (
            self.address.wrapping_add((start as usize).wrapping_mul(self.stride) as u64),
            self.len.saturating_sub(start),
        )
    }

    #[inline(always)]
    fn vector_address<T>(&self, run: usize) -> u64 {
        self.address.wrapping_add((run * self.step as usize * size_of::<T>()) as u64)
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
        let one_by_one = always_inlined(
            #[inline(always)]
            |run: usize| {
                let (mut values, (mut from, inside)) = ([fill; N], runs.locate::<N>(run));
                unroll!(j in 0..N => {
                    if (j as u32) < inside {
                        // SAFETY: the element is in the line.
                        values[j] = unsafe { arch::load_at(Self::SPACE, from, at) };
                    }
                    from = arch::opaque(from.wrapping_add(runs.stride as u64));
                });
                values
            },
        );
        let mut values = [[fill; N]; RUNS];
        if const { size_of::<[T; N]>() != VECTOR_BYTES } {
            unroll!(i in 0..RUNS => values[i] = one_by_one(i));
            return values;
        }
        // Both ways end in words. Small elements would else take a register each.
        let mut words: [[u32; 4]; RUNS] = [cast([fill; N]); RUNS];
        if runs.are_vectors {
            unroll!(i in 0..RUNS => {
                let from = runs.vector_address::<T>(i);
                // SAFETY: a run that starts inside is 16 aligned bytes of the line.
                words[i] = unsafe { arch::load_vector_if(runs.has(i), Self::SPACE, from, words[i], at) };
            });
        } else {
            unroll!(i in 0..RUNS => {
                words[i] = cast(one_by_one(i));
                unroll!(j in 0..4 => words[i][j] = arch::opaque_count(words[i][j]));
            });
        }
        unroll!(i in 0..RUNS => values[i] = cast(words[i]));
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
            unroll!(i in 0..RUNS => if runs.has(i) {
                // SAFETY: a run that starts inside is 16 aligned bytes of the line.
                unsafe { arch::store_at(Space::Global, runs.vector_address::<T>(i), values[i], at) };
            });
        } else {
            unroll!(i in 0..RUNS => {
                let (mut to, inside) = runs.locate::<N>(i);
                unroll!(j in 0..N => {
                    if (j as u32) < inside {
                        // SAFETY: the element is in the line.
                        unsafe { arch::store_at(Space::Global, to, values[i][j], at) };
                    }
                    to = arch::opaque(to.wrapping_add(runs.stride as u64));
                });
            });
        }
    }
}
