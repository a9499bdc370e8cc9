//! Copies an operand to shared memory, a slice at a time, in the order in which it lies.

use super::{Operand, SharedMatrix};
use crate::abi::RawView;
use crate::arch::{self, Caller, Space};
use crate::element::VECTOR_BYTES;
use crate::index::Axis;
use crate::{SharedSlice, View, block, check, loops, thread, unroll};
use core::marker::PhantomData;

/// Walks along the first `LINES` rows of a matrix, copying `DEPTH` columns after another to shared memory. Whatever
/// lies outside the matrix arrives as zero. For the right side of a product, transpose before and after.
///
/// All `THREADS` threads of the block make the same calls, and finish them as [`pipeline`](crate::pipeline) says.
/// Each copies 16 bytes at a time if one axis is contiguous, and the start and the other stride are multiples of
/// 16 bytes. Else, and at an edge that cuts such a piece, it copies an element at a time, which for 16-bit ones is slow. All three sizes are powers of two.
#[derive(Clone, Copy)]
pub struct SliceStream<'a, T, const LINES: usize, const DEPTH: usize, const THREADS: usize> {
    /// The address of the next slice's corner. It may lie outside the matrix.
    corner: u64,
    /// In bytes, wrapping: from a run of neighbours to the next, and within one.
    strides: [usize; 2],
    /// The rows that there are, and the columns from the corner on.
    lines: u32,
    depth_left: usize,
    /// Whether a run is part of a column.
    by_columns: bool,
    /// Whether runs are contiguous, and start on 16 bytes.
    is_aligned: bool,
    marker: PhantomData<View<'a, T, crate::index::Row>>,
}

impl<'a, T: Operand, const LINES: usize, const DEPTH: usize, const THREADS: usize>
    SliceStream<'a, T, LINES, DEPTH, THREADS>
{
    /// The bytes from row to row, or from column to column. The padding leaves fragments no bank conflict.
    const PITCHES: [usize; 2] = {
        let size = size_of::<T>();
        [
            DEPTH * size + if size == 2 { 16 } else { 4 * size },
            LINES * size + if size == 2 { 16 } else { 32 },
        ]
    };
    /// The elements in one copy, and the copies in a slice.
    const WIDTH: usize = VECTOR_BYTES / size_of::<T>();
    const COPIES: usize = LINES * DEPTH / Self::WIDTH;

    /// The elements of shared memory that a slice takes.
    pub const LEN: usize = {
        let (by_rows, by_columns) = (LINES * Self::PITCHES[0], DEPTH * Self::PITCHES[1]);
        (if by_rows > by_columns { by_rows } else { by_columns }) / size_of::<T>()
    };

    /// Starts at the first column of `matrix`. Panics unless the block has `THREADS` threads.
    #[inline(always)]
    #[track_caller]
    pub fn new<A: Axis, B: Axis>(matrix: View<'a, T, (A, B)>) -> Self {
        const {
            assert!(
                LINES.is_power_of_two() && DEPTH.is_power_of_two() && THREADS.is_power_of_two()
            );
            assert!(LINES >= 8 && DEPTH >= 8, "a slice is at least 8 by 8");
            let longest = THREADS * Self::WIDTH;
            assert!(LINES <= longest && DEPTH <= longest, "the block must cover a side at once");
        }
        assert!(block::size() == THREADS, "a stream needs the kernel's own number of threads");
        let RawView { address, shape: [rows, cols], strides: [down, across] } = matrix.raw();
        let size = |stride: usize| (stride as isize).unsigned_abs().wrapping_sub(1);
        let by_columns = size(down) < size(across);
        // The stride of an axis with one position is arbitrary.
        let strides =
            if by_columns { [across, down] } else { [if rows > 1 { down } else { 0 }, across] };
        let is_aligned = strides[1] == size_of::<T>()
            && (address as usize | strides[0]).is_multiple_of(VECTOR_BYTES);
        let lines = arch::opaque_count(rows.min(LINES) as u32);
        Self {
            corner: address,
            strides,
            lines,
            depth_left: cols,
            by_columns,
            is_aligned,
            marker: PhantomData,
        }
    }

    /// The address of the slice at `start` in `room`.
    #[inline(always)]
    #[track_caller]
    fn place(room: SharedSlice<T>, start: usize) -> u32 {
        check::multiple(start, Self::WIDTH);
        check::index(start.saturating_add(Self::LEN - 1), room.len());
        room.address() + (start * size_of::<T>()) as u32
    }

    /// The slice that [`copy_next`](Self::copy_next) puts at `start` in `room`, on the same terms.
    #[inline(always)]
    #[track_caller]
    pub fn slice<'r>(
        &self,
        room: SharedSlice<'r, T>,
        start: usize,
    ) -> SharedMatrix<'r, T, LINES, DEPTH> {
        let pitches = [Self::PITCHES[0] as u32, Self::PITCHES[1] as u32];
        // SAFETY: `LEN` elements from a multiple of 16 bytes are inside `room`, and hold either order.
        unsafe { SharedMatrix::from_parts(Self::place(room, start), pitches, self.by_columns) }
    }

    /// Runs `body`, of which the GPU has a copy for each order of storage. No fragment that it loads from this
    /// stream's slices then takes a branch. `body` must hold no barrier.
    #[inline(always)]
    #[allow(clippy::if_same_then_else, reason = "each arm knows the order")]
    pub fn specialise(&self, body: impl FnOnce()) {
        if cfg!(target_arch = "nvptx64") && self.by_columns { body() } else { body() }
    }

    /// Starts to copy the next slice, if there is one, into the [`LEN`](Self::LEN) elements from `start` in `room`.
    /// Faults unless they lie inside, and start on 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn copy_next(&mut self, room: SharedSlice<T>, start: usize) {
        self.prepare_next(room, start).start();
    }

    /// The part of [`copy_next`](Self::copy_next) that has branches. The rest can then stand among products, and hide
    /// behind them.
    #[inline(always)]
    #[track_caller]
    pub fn prepare_next<'r>(
        &mut self,
        room: SharedSlice<'r, T>,
        start: usize,
    ) -> SliceCopy<'a, 'r, T, LINES, DEPTH, THREADS> {
        let (to, caller, thread) =
            (Self::place(room, start), Caller::here(), thread::index() as u32);
        let (size, width, depth) =
            (size_of::<T>() as u32, Self::WIDTH as u32, self.depth_left.min(DEPTH) as u32);
        let depth = arch::opaque_count(depth);
        // The runs that there are and their length, and the same in a whole slice.
        let ([runs, len], log_len, pitch) = match self.by_columns {
            true => ([depth, self.lines], LINES.ilog2(), Self::PITCHES[1] as u32),
            false => ([self.lines, depth], DEPTH.ilog2(), Self::PITCHES[0] as u32),
        };
        let Self { corner, strides: [between, within], .. } = *self;
        // For the element of this number: its run, its place in that, and where it goes.
        let locate = |number: u32| {
            let (run, along) = (number >> log_len, number & ((1 << log_len) - 1));
            (run, along, to + run * pitch + along * size)
        };
        let source = |run: u32, bytes: usize| {
            corner.wrapping_add((run as usize).wrapping_mul(between).wrapping_add(bytes) as u64)
        };

        let is_whole = self.is_aligned && len.is_multiple_of(width);
        if !is_whole && depth > 0 {
            core::hint::cold_path();
            if const { arch::COPIES_PARTS && size_of::<T>() == 2 } && self.is_aligned {
                for vector in loops::every(thread as usize, THREADS, Self::COPIES) {
                    let (run, along, to) = locate(vector as u32 * width);
                    let read = if run < runs { len.saturating_sub(along).min(width) } else { 0 };
                    let from = source(run, (along * size) as usize);
                    // SAFETY: the place is in the slice, and what is read is in the matrix. Both start on 16 bytes.
                    unsafe { arch::start_partial_copy(to, from, read * size, caller) };
                }
            } else {
                for element in loops::every(thread as usize, THREADS, LINES * DEPTH) {
                    let (run, along, to) = locate(element as u32);
                    let from = source(run, (along as usize).wrapping_mul(within));
                    // SAFETY: the place is in the slice. The element is read only if it is in the matrix.
                    unsafe { copy_element::<T>(to, from, run < runs && along < len, caller) };
                }
            }
        }

        let across = if self.by_columns { between } else { within };
        self.corner = corner.wrapping_add(DEPTH.wrapping_mul(across) as u64);
        self.depth_left -= depth as usize;
        let ((first, along, to), step) =
            (locate(thread * width), (THREADS as u32 * width) >> log_len);
        SliceCopy {
            is_due: is_whole
                && depth > 0
                && (Self::COPIES >= THREADS || thread < Self::COPIES as u32),
            to: [to, step * pitch],
            from: [
                source(first, (along * size) as usize),
                (step as usize).wrapping_mul(between) as u64,
            ],
            runs: [if along < len { runs.saturating_sub(first) } else { 0 }, step],
            marker: PhantomData,
        }
    }
}

/// What is left of a copy that a [`SliceStream`] has prepared: this thread's pieces of 16 bytes.
#[derive(Clone, Copy)]
#[must_use = "call `start`"]
pub struct SliceCopy<'a, 'r, T, const LINES: usize, const DEPTH: usize, const THREADS: usize> {
    // Invariant, if `is_due`: piece `i` lies at `to[0] + i * to[1]` in a slice that lives for `'r`. If
    // `i * runs[1] < runs[0]`, it comes from `from[0] + i * from[1]` in a matrix that nothing writes for `'a`. Both
    // addresses are multiples of 16.
    is_due: bool,
    to: [u32; 2],
    from: [u64; 2],
    runs: [u32; 2],
    marker: PhantomData<(View<'a, T, crate::index::Row>, SharedSlice<'r, T>)>,
}

impl<T: Operand, const LINES: usize, const DEPTH: usize, const THREADS: usize>
    SliceCopy<'_, '_, T, LINES, DEPTH, THREADS>
{
    /// Starts it, with no branch.
    #[inline(always)]
    #[track_caller]
    pub fn start(self) {
        let Self {
            is_due, to: [to, to_step], from: [mut from, from_step], runs: [runs, step], ..
        } = self;
        let caller = Caller::here();
        unroll!(i in 0..SliceStream::<T, LINES, DEPTH, THREADS>::COPIES.div_ceil(THREADS) => {
            let (to, read) = (to + i as u32 * to_step, i as u32 * step < runs);
            // SAFETY: the invariant.
            unsafe { arch::start_vector_copy_if(is_due, to, from, read, caller) };
            from = arch::opaque(from.wrapping_add(from_step));
        });
    }
}

/// # Safety
/// As for `arch::start_copy`, of one `T`.
#[inline(always)]
unsafe fn copy_element<T: Operand>(to: u32, from: u64, read: bool, caller: Caller) {
    // SAFETY: the caller's promise.
    unsafe {
        if const { size_of::<T>() == 2 } {
            let value = if read { arch::load(Space::Constant, from) } else { T::zeroed() };
            arch::store_shared(to, value, caller);
        } else {
            arch::start_copy(to, from, size_of::<T>(), read, caller);
        }
    }
}
