//! The end of a pipeline that loads.

use super::pipeline::Cursor;
use super::{BulkView, Factor, PANEL_BYTES, Pipeline};
use crate::abi::LOAD_ROWS;
use crate::index::Axes;
use crate::{arch, block};

/// The one thread of a block that fills a [`Pipeline`].
pub struct Producer<'a, T, const ROWS: usize, const COLS: usize, const STAGES: usize> {
    ring: Pipeline<'a, T, ROWS, COLS, STAGES>,
    next: Cursor<STAGES>,
}

impl<'a, T: Factor, const ROWS: usize, const COLS: usize, const STAGES: usize>
    Producer<'a, T, ROWS, COLS, STAGES>
{
    #[inline(always)]
    pub(super) fn new(ring: Pipeline<'a, T, ROWS, COLS, STAGES>) -> Self {
        Self { ring, next: Cursor::default() }
    }

    /// Waits until the next stage is free in both blocks, and returns it.
    #[inline(always)]
    #[track_caller]
    pub(super) fn acquire(&mut self) -> u32 {
        let Cursor { stage, parity } = self.next.advance();
        // SAFETY: `start` set up the barrier. On the first lap this phase counts as ended.
        unsafe { arch::mbarrier_wait::<false>(self.ring.empty_barrier(stage), parity ^ 1) };
        stage
    }

    /// Waits for a free stage, and starts to fill it with the slices of `a` and `w` that have these
    /// corners. What lies outside a matrix arrives as zero.
    ///
    /// Each block of a pair loads half of W's slice for both, so they must agree on `w_corner`. Faults
    /// unless the last two positions of each corner are multiples of 16 bytes.
    #[doc(alias("cp.async.bulk.tensor", "multicast"))]
    #[inline(always)]
    #[track_caller]
    pub fn load<A: Axes<Array = [usize; 3]>, W: Axes<Array = [usize; 3]>>(
        &mut self,
        a: BulkView<T, A>,
        a_corner: A,
        w: BulkView<T, W>,
        w_corner: W,
    ) {
        let (a_corner, w_corner) =
            (BulkView::<T, A>::checked(a_corner), BulkView::<T, W>::checked(w_corner));
        let caller = arch::Caller::here();
        let stage = self.acquire();
        let (full_barrier, [a_slice, w_slice]) =
            (self.ring.full_barrier(stage), self.ring.slices(stage));
        let (bytes, panels) = (Pipeline::<T, ROWS, COLS, STAGES>::STAGE_BYTES, COLS / LOAD_ROWS);
        // SAFETY: only this thread arrives, once in each phase.
        unsafe { arch::mbarrier_arrive_expect_tx(full_barrier, bytes as u32) };
        for panel in 0..ROWS / LOAD_ROWS {
            let (map, corner) = a.panel(a_corner, panel * LOAD_ROWS);
            let to = a_slice + (panel * PANEL_BYTES) as u32;
            // SAFETY: the corner is checked, the box is part of the stage, and `run` waits for it.
            unsafe { arch::tma_load(map, corner, to, full_barrier, caller) };
        }
        // The blocks take turns at an odd panel.
        let rank = block::index() % 2;
        let takes_odd = panels % 2 == 1 && stage as usize % 2 == rank;
        for mine in 0..panels / 2 + usize::from(takes_odd) {
            let panel = if mine < panels / 2 { rank * (panels / 2) + mine } else { panels - 1 };
            let (map, corner) = w.panel(w_corner, panel * LOAD_ROWS);
            let to = w_slice + (panel * PANEL_BYTES) as u32;
            // SAFETY: as above. By term 3 of `start`, the partner waits for this slice too.
            unsafe { arch::tma_load_multicast(map, corner, to, full_barrier, caller) };
        }
    }
}
