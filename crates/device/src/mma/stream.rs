//! Copies an operand to shared memory, a slice at a time, in the order in which it lies.

use super::{Operand, SharedMatrix};
use crate::abi::{Label, RawView};
use crate::arch::{self, Caller};
use crate::element::VECTOR_BYTES;
use crate::index::Axis;
use crate::pipeline::copy_element;
use crate::{SharedSlice, View, block, check, loops, thread, unroll};
use core::marker::PhantomData;

/// Walks along the first `LINES` rows of a matrix, copying `DEPTH` columns after another to shared memory. Whatever
/// lies outside the matrix arrives as zero. For the right side of a product, transpose before and after.
///
/// All `THREADS` threads of the block make the same calls, and finish them as [`pipeline`](crate::pipeline) says.
/// Each copies 16 bytes at a time if one axis is contiguous, and the start and the other stride are multiples of
/// 16 bytes. Else it copies an element at a time, which for 16-bit ones is slow. So is a slice whose edge cuts such a
/// piece. All three sizes are powers of two.
#[doc(alias = "cp.async")]
#[derive(Clone, Copy)]
pub struct SliceStream<'a, T, const LINES: usize, const DEPTH: usize, const THREADS: usize> {
    /// The address of this thread's first piece of 16 bytes in the next slice. It may lie outside the matrix.
    from: u64,
    /// The bytes from the start of a slice in shared memory to that piece.
    offset: u32,
    /// How many of this thread's pieces of a slice of full depth lie in the matrix.
    pieces: u32,
    /// In bytes, wrapping: from one of those pieces to the next, and from slice to slice.
    steps: [u64; 2],
    /// Those of the matrix. They take no register if they are a kernel's arguments.
    strides: [usize; 2],
    /// The rows that there are, and the columns from the next slice on.
    lines: u32,
    depth_left: u32,
    /// Whether a run is part of a column.
    by_columns: bool,
    /// Whether runs are contiguous, and start on 16 bytes.
    is_aligned: bool,
    /// Whether, besides, no edge cuts a piece of a slice of full depth.
    is_plain: bool,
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

    /// Starts at the first column of `matrix`. Panics unless the block has `THREADS` threads, and faults on
    /// 2^32 columns or more.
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
        check::index(cols, 1 << 32, Label::NONE);
        let size = |stride: usize| (stride as isize).unsigned_abs().wrapping_sub(1);
        let by_columns = size(down) < size(across);
        let (order, lines) = (Self::order(by_columns), arch::opaque_count(rows.min(LINES) as u32));
        let [between, within] = order.strides([down, across], lines);
        let is_aligned =
            within == size_of::<T>() && (address as usize | between).is_multiple_of(VECTOR_BYTES);
        let (run, along) = order.locate((thread::index() * Self::WIDTH) as u32);
        let extents @ [_, len] = order.extents(lines, DEPTH as u32);
        Self {
            from: address.wrapping_add(distance(run, along, [between, size_of::<T>()])),
            offset: arch::opaque_count(run * order.pitch + along * size_of::<T>() as u32),
            pieces: arch::opaque_count(order.pieces(run, along, extents)),
            steps: [(between << order.log_step) as u64, DEPTH.wrapping_mul(across) as u64],
            strides: [down, across],
            lines,
            depth_left: arch::opaque_count(cols as u32),
            by_columns,
            is_aligned,
            is_plain: is_aligned && len.is_multiple_of(Self::WIDTH as u32),
            marker: PhantomData,
        }
    }

    #[inline(always)]
    fn order(by_columns: bool) -> Order {
        let log_len = if by_columns { LINES.ilog2() } else { DEPTH.ilog2() };
        let pitch = if by_columns { Self::PITCHES[1] } else { Self::PITCHES[0] } as u32;
        Order { by_columns, log_len, log_step: (THREADS * Self::WIDTH).ilog2() - log_len, pitch }
    }

    /// The address of the slice at `start` in `shared`.
    #[inline(always)]
    #[track_caller]
    fn place(shared: SharedSlice<T>, start: usize) -> u32 {
        check::multiple(start, Self::WIDTH, shared.label());
        check::index(start.saturating_add(Self::LEN - 1), shared.len(), shared.label());
        shared.address() + (start * size_of::<T>()) as u32
    }

    /// The slice that [`copy_next`](Self::copy_next) puts at `start` in `shared`, on the same terms.
    #[inline(always)]
    #[track_caller]
    pub fn slice<'r>(
        &self,
        shared: SharedSlice<'r, T>,
        start: usize,
    ) -> SharedMatrix<'r, T, LINES, DEPTH> {
        let pitches = [Self::PITCHES[0] as u32, Self::PITCHES[1] as u32];
        // SAFETY: `LEN` elements from a multiple of 16 bytes are inside `shared`, and hold either order.
        unsafe {
            SharedMatrix::from_parts(
                Self::place(shared, start),
                pitches,
                self.by_columns,
                shared.label(),
            )
        }
    }

    /// Starts to copy the next slice, if there is one, into the [`LEN`](Self::LEN) elements from `start` in `shared`.
    /// Faults unless they lie inside, and start on 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn copy_next(&mut self, shared: SharedSlice<T>, start: usize) {
        self.prepare_next(shared, start).start();
    }

    /// The part of [`copy_next`](Self::copy_next) that has branches. The rest can then stand among products, and hide
    /// behind them.
    #[inline(always)]
    #[track_caller]
    pub fn prepare_next<'r>(
        &mut self,
        shared: SharedSlice<'r, T>,
        start: usize,
    ) -> SliceCopy<'a, 'r, T, LINES, DEPTH, THREADS> {
        let (to, Self { from, by_columns, steps: [step, advance], .. }) =
            (Self::place(shared, start), *self);
        let pieces = match self.is_plain && self.depth_left >= DEPTH as u32 {
            true => Some(self.pieces),
            // SAFETY: `place` has checked that a slice fits there.
            false => unsafe { self.copy_edge_slice(to) },
        };
        self.from = from.wrapping_add(advance);
        self.depth_left = self.depth_left.saturating_sub(DEPTH as u32);
        SliceCopy {
            is_active: pieces.is_some()
                && (Self::COPIES >= THREADS || thread::index() < Self::COPIES),
            to: to + self.offset,
            from,
            step,
            by_columns,
            pieces: pieces.unwrap_or(0),
            marker: PhantomData,
        }
    }

    /// For a slice that is short or not aligned. If it is made of whole pieces, returns how many of this thread's lie in
    /// the matrix. Else starts all its copies.
    ///
    /// # Safety
    /// `to` must be a multiple of 16, and the start of `LEN` elements of shared memory.
    #[inline(always)]
    #[track_caller]
    unsafe fn copy_edge_slice(&self, to: u32) -> Option<u32> {
        if self.depth_left == 0 {
            return None;
        }
        // The anchors keep all this out of the registers of the caller's loop.
        let (order, thread) =
            (Self::order(arch::anchor(self.by_columns.into()) != 0), loops::thread_index());
        let (size, width, caller) = (size_of::<T>() as u32, Self::WIDTH as u32, Caller::here());
        let extents @ [runs, len] = order.extents(self.lines, self.depth_left.min(DEPTH as u32));
        let strides = order.strides(self.strides, self.lines);
        let ((run, along), dense) =
            (order.locate(thread as u32 * width), [strides[0], size_of::<T>()]);
        if self.is_aligned && len.is_multiple_of(width) {
            return Some(order.pieces(run, along, extents));
        }
        let corner = self.from.wrapping_sub(distance(run, along, dense));
        if const { arch::HAS_CP_ASYNC && size_of::<T>() == 2 } && self.is_aligned {
            for piece in loops::every(thread, THREADS, Self::COPIES) {
                arch::keep_rolled();
                let (run, along) = order.locate(piece as u32 * width);
                let read = if run < runs { len.saturating_sub(along).min(width) } else { 0 };
                let (to, from) = (
                    to + run * order.pitch + along * size,
                    corner.wrapping_add(distance(run, along, dense)),
                );
                // SAFETY: the place is in the slice, and what is read is in the matrix. Both start on 16 bytes.
                unsafe { arch::start_partial_copy(to, from, read * size, caller) };
            }
        } else {
            for element in loops::every(thread, THREADS, LINES * DEPTH) {
                arch::keep_rolled();
                let (run, along) = order.locate(element as u32);
                let (to, from) = (
                    to + run * order.pitch + along * size,
                    corner.wrapping_add(distance(run, along, strides)),
                );
                // SAFETY: the place is in the slice. The element is read only if it is in the matrix.
                unsafe { copy_element::<T>(to, from, run < runs && along < len, caller) };
            }
        }
        None
    }
}

/// How a slice is cut into *runs* of neighbours: its rows, or its columns.
#[derive(Clone, Copy)]
struct Order {
    by_columns: bool,
    /// Of the length of a run, and of the runs from one of a thread's pieces to its next.
    log_len: u32,
    log_step: u32,
    /// The bytes from run to run in shared memory.
    pitch: u32,
}

impl Order {
    /// The run of the slice's element of this `number`, and its place in that.
    #[inline(always)]
    fn locate(self, number: u32) -> (u32, u32) {
        (number >> self.log_len, number & ((1 << self.log_len) - 1))
    }

    /// The bytes from a run to the next and within one, in a matrix of these strides and `lines`.
    #[inline(always)]
    fn strides(self, [down, across]: [usize; 2], lines: u32) -> [usize; 2] {
        // The stride of an axis with one position is arbitrary.
        if self.by_columns { [across, down] } else { [if lines > 1 { down } else { 0 }, across] }
    }

    /// The runs of a part of the matrix, and their length.
    #[inline(always)]
    fn extents(self, lines: u32, depth: u32) -> [u32; 2] {
        if self.by_columns { [depth, lines] } else { [lines, depth] }
    }

    /// How many of a thread's pieces start in a part of these extents, given the place of its first.
    #[inline(always)]
    fn pieces(self, run: u32, along: u32, [runs, len]: [u32; 2]) -> u32 {
        if along < len && run < runs { ((runs - run - 1) >> self.log_step) + 1 } else { 0 }
    }
}

/// The bytes from a slice's corner to an element, wrapping.
#[inline(always)]
fn distance(run: u32, along: u32, [between, within]: [usize; 2]) -> u64 {
    (run as usize).wrapping_mul(between).wrapping_add((along as usize).wrapping_mul(within)) as u64
}

/// What is left of a copy that a [`SliceStream`] has prepared: this thread's pieces of 16 bytes.
#[derive(Clone, Copy)]
#[must_use = "call `start`"]
pub struct SliceCopy<'a, 'r, T, const LINES: usize, const DEPTH: usize, const THREADS: usize> {
    // Invariant, if `is_active`: the thread's first piece lies at `to`, in a slice that lives for `'r`, and the others a
    // step of the `Order` apart. The first `pieces` come from `from` on, `step` bytes apart, in a matrix that nothing
    // writes for `'a`. All their addresses are multiples of 16.
    is_active: bool,
    to: u32,
    from: u64,
    step: u64,
    by_columns: bool,
    pieces: u32,
    marker: PhantomData<(View<'a, T, crate::index::Row>, SharedSlice<'r, T>)>,
}

impl<'a, 'r, T: Operand, const LINES: usize, const DEPTH: usize, const THREADS: usize>
    SliceCopy<'a, 'r, T, LINES, DEPTH, THREADS>
{
    const PIECES: usize = SliceStream::<T, LINES, DEPTH, THREADS>::COPIES.div_ceil(THREADS);

    /// The bytes in shared memory from one of this thread's pieces to the next.
    #[inline(always)]
    fn shared_step(&self) -> u32 {
        let order = SliceStream::<T, LINES, DEPTH, THREADS>::order(self.by_columns);
        order.pitch << order.log_step
    }

    /// Starts it, with no branch. Drop the result before the next [`commit`](crate::pipeline::commit).
    ///
    /// Without `cp.async` the result holds the loaded pieces in registers, and stores them when it is dropped. Work
    /// between the two hides the loads' latency.
    #[inline(always)]
    #[track_caller]
    pub fn start(self) -> SliceInFlight<'a, 'r, T, LINES, DEPTH, THREADS> {
        let (mut to, mut from, caller) = (self.to, self.from, Caller::here());
        let mut held = [arch::Held::default(); 32];
        unroll!(i in 0..Self::PIECES => {
            // SAFETY: the invariant.
            held[i] = unsafe { arch::start_vector_copy_if(self.is_active, to, from, (i as u32) < self.pieces, caller) };
            (to, from) = (arch::opaque_count(to + self.shared_step()), arch::opaque(from.wrapping_add(self.step)));
        });
        SliceInFlight { copy: self, held }
    }
}

/// A [`SliceCopy`] that has started.
pub struct SliceInFlight<
    'a,
    'r,
    T: Operand,
    const LINES: usize,
    const DEPTH: usize,
    const THREADS: usize,
> {
    copy: SliceCopy<'a, 'r, T, LINES, DEPTH, THREADS>,
    held: [arch::Held; 32],
}

impl<T: Operand, const LINES: usize, const DEPTH: usize, const THREADS: usize> Drop
    for SliceInFlight<'_, '_, T, LINES, DEPTH, THREADS>
{
    #[inline(always)]
    fn drop(&mut self) {
        if const { !arch::HAS_CP_ASYNC } {
            let mut to = self.copy.to;
            unroll!(i in 0..SliceCopy::<T, LINES, DEPTH, THREADS>::PIECES => {
                // SAFETY: the copy's invariant.
                unsafe { arch::end_vector_copy_if(self.copy.is_active, to, self.held[i]) };
                to = arch::opaque_count(to + self.copy.shared_step());
            });
        }
    }
}
