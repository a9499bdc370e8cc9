//! Asynchronous copies from global to shared memory.
//!
//! A [`TileStream`] starts copies, [`commit`] closes a group of them, and [`wait`] finishes this
//! thread's older groups. A [`block::sync`] after that shows them to the other threads.
//!
//! These are `cp.async` from sm_80 on. On sm_75 each copy is done when it is started.

use crate::abi::{Label, RawView};
use crate::arch::{Caller, Space};
use crate::element::VECTOR_BYTES;
use crate::index::Axis;
use crate::{Alignment, Element, Shared, SharedArray, View, arch, block, check, thread, unroll};
use core::marker::PhantomData;

/// Whether the GPU that this code is compiled for has `cp.async`. The simulator does.
pub const IS_ASYNC: bool = arch::HAS_CP_ASYNC;

/// Makes a group of the copies that this thread has started since the last call.
#[doc(alias("cp.async.commit_group", "__pipeline_commit"))]
#[inline(always)]
#[track_caller]
pub fn commit() {
    arch::commit_copies();
}

/// Waits for this thread's groups of copies, all but the newest `PENDING`.
#[doc(alias("cp.async.wait_group", "__pipeline_wait_prior"))]
#[inline(always)]
#[track_caller]
pub fn wait<const PENDING: usize>() {
    arch::wait_copies::<PENDING>();
}

/// Walks down the first `COLS` columns of a matrix, copying one tile of rows after another to shared
/// memory. Whatever lies outside the matrix arrives as zero.
///
/// All `THREADS` threads of the block make the same calls, and each copies its share: 16 bytes at a
/// time from an [`Aligned`](crate::Aligned) view, else an element at a time, coalesced along
/// whichever axis has the smaller stride. Single elements are copied asynchronously only if they have 4, 8 or 16 bytes.
///
/// `THREADS / 8` copies, or a whole row if that is less, lie side by side. That count must divide
/// the row and `THREADS`, and the rows that the block covers at once must divide the tile's.
#[doc(alias("cp.async", "memcpy_async"))]
pub struct TileStream<'a, T, L, const COLS: usize, const THREADS: usize> {
    /// The address of this thread's first element of the next tile. It may lie outside the matrix.
    source: u64,
    /// In bytes, wrapping.
    strides: [usize; 2],
    /// The rows of the matrix from that element down, and its columns from there on, up to `COLS`.
    rows_left: isize,
    cols_left: i32,
    /// That element's place in a tile.
    row: u32,
    col: u32,
    marker: PhantomData<View<'a, T, crate::index::Row, L>>,
}

impl<'a, T: Element, L: Alignment, const COLS: usize, const THREADS: usize>
    TileStream<'a, T, L, COLS, THREADS>
{
    /// The elements in one copy.
    const WIDTH: usize = if L::ALIGNED && VECTOR_BYTES.is_multiple_of(size_of::<T>()) {
        VECTOR_BYTES / size_of::<T>()
    } else {
        1
    };
    /// The block covers a patch of `PATCH_ROWS` by `ACROSS` copies at once.
    const ACROSS: usize =
        if COLS / Self::WIDTH < THREADS / 8 { COLS / Self::WIDTH } else { THREADS / 8 };
    const PATCH_ROWS: usize = THREADS / Self::ACROSS;
    const PATCH_COLS: usize = Self::ACROSS * Self::WIDTH;

    /// Starts at the first row of `matrix`. Panics unless the block has `THREADS` threads.
    #[inline(always)]
    #[track_caller]
    pub fn new<A: Axis, B: Axis>(matrix: View<'a, T, (A, B), L>) -> Self {
        const {
            assert!(THREADS.is_multiple_of(Self::ACROSS) && COLS.is_multiple_of(Self::PATCH_COLS));
        }
        assert!(block::size() == THREADS, "a stream needs the kernel's own number of threads");
        let raw = matrix.raw();
        let RawView { shape: [rows, cols], strides, .. } = raw;
        let [down, across] = strides.map(|stride| (stride as isize).unsigned_abs());
        let thread = thread::index();
        let (row, copy) = if !L::ALIGNED && down < across {
            (thread % Self::PATCH_ROWS, thread / Self::PATCH_ROWS)
        } else {
            (thread / Self::ACROSS, thread % Self::ACROSS)
        };
        let col = copy * Self::WIDTH;
        Self {
            source: raw.address_of([row, col]),
            strides,
            rows_left: rows as isize - row as isize,
            cols_left: cols.min(COLS) as i32 - col as i32,
            row: row as u32,
            col: col as u32,
            marker: PhantomData,
        }
    }

    /// Starts to copy the next `ROWS` rows into `tile`, whose rows hold `COLS` elements.
    #[inline(always)]
    #[track_caller]
    pub fn copy_next<R: SharedArray<Item = T>, const ROWS: usize>(
        &mut self,
        tile: Shared<[R; ROWS]>,
    ) {
        self.copy_part(tile, 0, 1);
    }

    /// Starts share `part` of the `parts` that make up a [`copy_next`](Self::copy_next), and moves on
    /// to the next tile after the last. Spreading the parts among arithmetic keeps the copies from
    /// queueing up.
    #[inline(always)]
    #[track_caller]
    pub fn copy_part<R: SharedArray<Item = T>, const ROWS: usize>(
        &mut self,
        tile: Shared<[R; ROWS]>,
        part: usize,
        parts: usize,
    ) {
        check::index(part, parts, Label::NONE);
        let (down_count, across_count) = (ROWS / Self::PATCH_ROWS, COLS / Self::PATCH_COLS);
        let per_part = (down_count * across_count).div_ceil(parts);
        const { assert!(R::LEN == COLS && ROWS.is_multiple_of(Self::PATCH_ROWS)) };
        let caller = Caller::here();
        let (size, [down, across]) = (size_of::<T>(), self.strides);
        let corner = tile.address() + self.row * R::BYTES as u32 + self.col * size as u32;
        unroll!(i in 0..ROWS / Self::PATCH_ROWS => {
            let row = i * Self::PATCH_ROWS;
            let cols_left = if self.rows_left > row as isize { self.cols_left } else { 0 };
            unroll!(j in 0..COLS / Self::PATCH_COLS => {
                if (i * across_count + j) / per_part != part {
                    return;
                }
                let col = j * Self::PATCH_COLS;
                let to = corner + (row * R::BYTES + col * size) as u32;
                let offset = row.wrapping_mul(down).wrapping_add(col.wrapping_mul(across));
                let from = self.source.wrapping_add(offset as u64);
                let inside = cols_left > col as i32;
                // SAFETY: `new` checked that the thread index is below `THREADS`, so its place lies
                // in the patch, and the patches fill the tile exactly. If `inside`, the element at
                // `from` is in the matrix, which nothing writes. For a wide copy, the matrix's rows,
                // the tile's rows and the column's offset are all multiples of 16 bytes.
                unsafe {
                    match Self::WIDTH {
                        1 => copy_element::<T>(to, from, inside, caller),
                        _ => arch::start_copy(to, from, VECTOR_BYTES, inside, caller),
                    }
                }
            });
        });
        if part + 1 < parts {
            return;
        }
        self.source = arch::opaque(self.source.wrapping_add(ROWS.wrapping_mul(down) as u64));
        // Wrapping round to a positive count would take 2^48 calls or more.
        self.rows_left = self.rows_left.wrapping_sub(ROWS as isize);
    }
}

/// # Safety
/// As for `arch::start_copy`, of one `T`.
#[inline(always)]
pub(crate) unsafe fn copy_element<T: Element>(to: u32, from: u64, read: bool, caller: Caller) {
    // SAFETY: the caller's promise.
    unsafe {
        if const { matches!(size_of::<T>(), 4 | 8 | 16) } {
            arch::start_copy(to, from, size_of::<T>(), read, caller);
        } else {
            let value =
                if read { arch::load_at(Space::Constant, from, caller) } else { T::zeroed() };
            arch::store_shared(to, value, caller);
        }
    }
}
