//! The end of a pipeline that multiplies.

use super::pipeline::Cursor;
use super::{BulkView, Factor, Outgoing, PANEL_BYTES, Pipeline, ROW_BYTES, Sums};
use crate::abi::Label;
use crate::abi::{STORE_ROWS, WgmmaOperands};
use crate::index::Axes;
use crate::{arch, check, unroll, warp};
use core::marker::PhantomData;
use core::ops::Range;

/// The instructions that make up the product of two slices.
const STEPS: usize = 4;

/// A thread of a warpgroup that multiplies 64 rows of each tile. All 128 make each call together.
#[doc(alias = "warpgroup")]
pub struct Consumer<'a, T, const ROWS: usize, const COLS: usize, const STAGES: usize> {
    ring: Pipeline<'a, T, ROWS, COLS, STAGES>,
    /// Counted from the first consumer warp.
    warp: u32,
    next: Cursor<STAGES>,
    oldest: Cursor<STAGES>,
    /// How many it has stored.
    boxes: u32,
}

/// `LINES` rows of A or columns of W in shared memory, 128 bytes deep, in the 128-byte swizzle.
#[doc(alias = "swizzle")]
#[derive(Clone, Copy)]
pub struct Slice<'a, T, const LINES: usize> {
    // Invariant: `LINES` / 64 panels of a stage start here.
    address: u32,
    transposed: bool,
    marker: PhantomData<(&'a (), *const T)>,
}

/// What a warpgroup may multiply of one stage, until it releases that.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Stage<'a, T, const COLS: usize> {
    /// The warpgroup's rows of A.
    pub a: Slice<'a, T, 64>,
    /// The tile's columns of W.
    pub w: Slice<'a, T, COLS>,
}

impl<T, const LINES: usize> Slice<'_, T, LINES> {
    /// The matrix descriptor of one step, which is 32 bytes of a row, or 16 rows if `transposed`.
    #[inline(always)]
    fn descriptor(&self, step: usize, transposed: bool) -> u64 {
        const PANEL_STRIDE: u32 = (PANEL_BYTES as u32 / 16) << 16;
        const ATOM_STRIDE: u64 = (8 * ROW_BYTES as u64 / 16) << 32;
        const SWIZZLE_128: u64 = 1 << 62;
        let offset = step * if transposed { 16 * ROW_BYTES } else { ROW_BYTES / STEPS };
        let start = arch::opaque_count(PANEL_STRIDE | ((self.address & 0x3ffff) / 16));
        SWIZZLE_128 | ATOM_STRIDE | u64::from(start + offset as u32 / 16)
    }
}

impl<'a, T: Factor, const ROWS: usize, const COLS: usize, const STAGES: usize>
    Consumer<'a, T, ROWS, COLS, STAGES>
{
    #[inline(always)]
    pub(super) fn new(ring: Pipeline<'a, T, ROWS, COLS, STAGES>, warp: u32) -> Self {
        Self { ring, warp, next: Cursor::default(), oldest: Cursor::default(), boxes: 0 }
    }

    /// The row and column in a tile of this thread's first sum. [`Sums`] says where the rest lie.
    #[inline(always)]
    #[track_caller]
    pub fn place(&self) -> [usize; 2] {
        [self.warp as usize * STORE_ROWS + warp::lane() / 4, warp::lane() % 4 * 2]
    }

    /// Waits for the next stage, which must have been loaded from views that lie as `a` and `w` do, or
    /// its products are wrong.
    #[inline(always)]
    #[track_caller]
    pub fn take<A: Axes<Array = [usize; 3]>, W: Axes<Array = [usize; 3]>>(
        &mut self,
        a: BulkView<T, A>,
        w: BulkView<T, W>,
    ) -> Stage<'a, T, COLS> {
        let Cursor { stage, parity } = self.next.advance();
        // SAFETY: `start` set up the barrier, and by its term 2 the whole warp is here.
        unsafe { arch::mbarrier_wait::<true>(self.ring.full_barrier(stage), parity) };
        let ([a_slice, w_slice], marker) = (self.ring.slices(stage), PhantomData);
        let address = a_slice + self.warp / 4 * PANEL_BYTES as u32;
        Stage {
            a: Slice { address, transposed: a.is_transposed(), marker },
            w: Slice { address: w_slice, transposed: w.is_transposed(), marker },
        }
    }

    /// Hands the oldest stage that it holds back to the producers. Its products must be finished.
    #[inline(always)]
    #[track_caller]
    pub fn release(&mut self) {
        let empty_barrier = self.ring.empty_barrier(self.oldest.advance().stage);
        // SAFETY: by term 4 of `start` the stage was loaded, so both producers outlast this arrival.
        unsafe { arch::mbarrier_arrive_in_block(empty_barrier, warp::lane() as u32) };
    }

    /// Starts to add the product of `a` and `w` to `sums`, as one group. `steps` says which quarters of
    /// the slices' depth to take, and faults unless it is a non-empty part of `0..4`.
    ///
    /// Products are exact. Each step's sum is cut towards zero, so a long chain of them drifts.
    #[doc(alias("wgmma", "wgmma.mma_async"))]
    #[inline(always)]
    #[track_caller]
    pub fn add_product(
        &mut self,
        sums: &mut Sums<COLS>,
        a: Slice<'a, T, 64>,
        w: Slice<'a, T, COLS>,
        steps: Range<usize>,
    ) {
        Self::multiply(sums, a, w, steps, true);
    }

    /// Like [`add_product`](Self::add_product), but replaces `sums`.
    #[inline(always)]
    #[track_caller]
    pub fn set_product(
        &mut self,
        sums: &mut Sums<COLS>,
        a: Slice<'a, T, 64>,
        w: Slice<'a, T, COLS>,
        steps: Range<usize>,
    ) {
        Self::multiply(sums, a, w, steps, false);
    }

    #[inline(always)]
    #[track_caller]
    fn multiply(
        sums: &mut Sums<COLS>,
        a: Slice<'a, T, 64>,
        w: Slice<'a, T, COLS>,
        steps: Range<usize>,
        adds: bool,
    ) {
        check::start(steps.end, STEPS, Label::NONE);
        check::index(steps.start, steps.end, Label::NONE);
        let caller = arch::Caller::here();
        // LLVM may copy an `asm!` into the arms of a branch, but not one that follows a barrier.
        warp::sync();
        macro_rules! issue {
            ($a:literal, $w:literal) => {{
                // SAFETY: by term 2 of `start`, the whole warpgroup is here.
                unsafe { arch::wgmma_fence::<$a, $w>() };
                unroll!(step in 0..STEPS => if steps.contains(&step) {
                    let descriptors = [a.descriptor(step, $a), w.descriptor(step, $w)];
                    let operands = WgmmaOperands { descriptors, adds: adds || step > steps.start };
                    // SAFETY: as above. In either order, each step lies within its slice.
                    sums.group = unsafe { arch::multiply::<T, COLS, $a, $w>(&mut sums.quads, operands, caller) };
                });
                arch::wgmma_commit();
            }};
        }
        match (a.transposed, w.transposed) {
            (false, false) => issue!(false, false),
            (false, true) => issue!(false, true),
            (true, false) => issue!(true, false),
            (true, true) => issue!(true, true),
        }
    }

    /// Waits for the products that it has started, all but the newest `PENDING` groups.
    #[doc(alias = "wgmma.wait_group")]
    #[inline(always)]
    #[track_caller]
    pub fn finish<const PENDING: usize>(&mut self) {
        arch::wgmma_wait::<PENDING>();
    }

    /// Stores what is left of `outgoing`, apart from what falls outside the matrix.
    #[inline(always)]
    #[track_caller]
    pub fn store<O: Factor, A: Axes<Array = [usize; 3]>>(
        &mut self,
        mut outgoing: Outgoing<O, A, ROWS, COLS>,
    ) {
        while outgoing.has_box() {
            self.store_some(&mut outgoing);
        }
    }

    /// Stores the next 128 bytes of each row of `outgoing`, if any are left. That takes less time than the
    /// product of a slice.
    #[inline(always)]
    #[track_caller]
    pub fn store_some<O: Factor, A: Axes<Array = [usize; 3]>>(
        &mut self,
        outgoing: &mut Outgoing<O, A, ROWS, COLS>,
    ) {
        if outgoing.has_box() {
            // SAFETY: the buffers and the number are this warp's, and `run` waits for its stores.
            unsafe { outgoing.store_box(self.ring.staging(self.warp), self.boxes, self.warp) };
            self.boxes = self.boxes.wrapping_add(1);
        }
    }
}
