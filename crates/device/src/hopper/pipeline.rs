//! The ring of stages in shared memory, its barriers, and who does what.

use super::store::STAGING_BYTES;
use super::{Consumer, Factor, Producer, ROW_BYTES, WARPGROUP};
use crate::{arch, block, loops, thread, warp};
use core::marker::PhantomData;

const BARRIER_BYTES: usize = 8;
/// With two warpgroups of consumers, these shares of a multiprocessor's registers replace 168 for all.
const PRODUCER_REGISTERS: usize = 40;
const CONSUMER_REGISTERS: usize = 232;

/// Shared memory for `STAGES` slices, each of `ROWS` rows of A and `COLS` columns of W, 128 bytes deep.
///
/// `ROWS` is 64 or 128, and `COLS` 64, 128, 192 or 256. The kernel has `128 + 2 * ROWS` threads: a warpgroup for the
/// producer, and one of consumers for each 64 rows.
///
/// The host passes nothing for it, and it must stand before any `Shared` parameter. A stage takes
/// `128 * (ROWS + COLS)` bytes and the stores `256 * ROWS`, of the 227 KiB that a block can have.
#[doc(alias = "mbarrier")]
pub struct Pipeline<'a, T, const ROWS: usize, const COLS: usize, const STAGES: usize> {
    // Invariant: for all of `'a`, `SHARED_BYTES` from this multiple of 1024 are the pipeline's alone. They
    // hold the stages, each consumer warp's buffers for stores, and two barriers for each stage.
    address: u32,
    marker: PhantomData<(&'a (), *mut T)>,
}

/// A place in the ring.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<const STAGES: usize> {
    pub(super) stage: u32,
    /// Of the number of laps.
    pub(super) parity: u32,
}

impl<const STAGES: usize> Cursor<STAGES> {
    /// Moves on, and returns where it was.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Self {
        let (before, wraps) = (*self, self.stage + 1 == STAGES as u32);
        self.stage = if wraps { 0 } else { self.stage + 1 };
        self.parity ^= u32::from(wraps);
        before
    }
}

/// A [`Pipeline`] whose barriers are set up.
#[must_use = "call `run`"]
pub struct Started<'a, T, const ROWS: usize, const COLS: usize, const STAGES: usize>(
    Pipeline<'a, T, ROWS, COLS, STAGES>,
);

impl<'a, T: Factor, const ROWS: usize, const COLS: usize, const STAGES: usize>
    Started<'a, T, ROWS, COLS, STAGES>
{
    /// Runs `produce` in thread 0, and `consume` in each thread of the consumers' warpgroups.
    ///
    /// The producer then waits until every stage is released. Nothing should follow the call: the
    /// assembler gives the consumers their extra registers only if the two roles never meet again.
    #[inline(always)]
    #[track_caller]
    pub fn run(
        self,
        produce: impl FnOnce(&mut Producer<'a, T, ROWS, COLS, STAGES>),
        consume: impl FnOnce(&mut Consumer<'a, T, ROWS, COLS, STAGES>),
    ) {
        // The shuffle shows the assembler that a warp's lanes agree, so it can use uniform registers.
        let (warp, first_consumer) =
            (warp::shuffle(warp::index() as u32, 0), WARPGROUP / warp::SIZE);
        if warp < first_consumer as u32 {
            if ROWS > 64 {
                // SAFETY: by term 1 of `start`, the whole warpgroup is here.
                unsafe { arch::shrink_registers::<PRODUCER_REGISTERS>() };
            }
            if thread::index() == 0 {
                let mut producer = Producer::new(self.0);
                produce(&mut producer);
                // The block must live while copies and its partner's arrivals can still reach it.
                for _ in loops::below(STAGES) {
                    arch::keep_rolled();
                    producer.acquire();
                }
            }
        } else {
            if ROWS > 64 {
                // SAFETY: as above.
                unsafe { arch::grow_registers::<CONSUMER_REGISTERS>() };
            }
            consume(&mut Consumer::new(self.0, warp - first_consumer as u32));
            // And while its shared memory is being read.
            arch::wgmma_wait::<0>();
            arch::tma_store_wait::<0>();
        }
    }
}

impl<'a, T: Factor, const ROWS: usize, const COLS: usize, const STAGES: usize>
    Pipeline<'a, T, ROWS, COLS, STAGES>
{
    pub(super) const STAGE_BYTES: usize = (ROWS + COLS) * ROW_BYTES;
    const CONSUMER_WARPS: usize = ROWS / 16;
    const BARRIERS: usize = STAGES * Self::STAGE_BYTES + Self::CONSUMER_WARPS * STAGING_BYTES;
    pub(crate) const SHARED_BYTES: usize = {
        assert!(
            matches!((ROWS, COLS), (64 | 128, 64 | 128 | 192 | 256)),
            "a tile is 64 or 128 by 64, 128, 192 or 256"
        );
        assert!(STAGES > 0, "a pipeline needs a stage");
        Self::BARRIERS + 2 * STAGES * BARRIER_BYTES
    };

    /// # Safety
    /// `address` must meet the type's invariant.
    #[inline(always)]
    pub(crate) unsafe fn new(address: u32) -> Self {
        Self { address, marker: PhantomData }
    }

    /// Sets up the barriers, and waits for the pair. Panics unless the block has
    /// `128 + 2 * ROWS` threads.
    ///
    /// # Safety
    /// 1. Every thread of both blocks makes this call, and then calls [`run`](Started::run).
    /// 2. The 128 threads of a warpgroup make the same calls on their [`Consumer`], in step. None of them
    ///    faults or returns unless all do, and not after a store: so a consumer uses `try_get`, not `get`.
    /// 3. The two producers of a pair load equally many slices, even if one faults.
    /// 4. No warpgroup releases more stages than it has taken.
    ///
    /// If not, the GPU may hang or stop with an illegal instruction, which ends the CUDA context.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn start(self) -> Started<'a, T, ROWS, COLS, STAGES> {
        assert!(block::size() == WARPGROUP + 2 * ROWS, "a pipeline needs 128 + 2 * ROWS threads");
        if thread::index() < STAGES {
            let stage = thread::index() as u32;
            // SAFETY: by the invariant, and nothing uses the barriers before the sync.
            unsafe {
                arch::mbarrier_init(self.full_barrier(stage), 1);
                arch::mbarrier_init(self.empty_barrier(stage), 2 * Self::CONSUMER_WARPS as u32);
            }
        }
        arch::cluster_sync();
        Started(self)
    }

    /// The addresses of a stage's slices of A and of W.
    #[inline(always)]
    pub(super) fn slices(&self, stage: u32) -> [u32; 2] {
        let a = self.address + stage * Self::STAGE_BYTES as u32;
        [a, a + (ROWS * ROW_BYTES) as u32]
    }

    /// The address of a consumer warp's buffers.
    #[inline(always)]
    pub(super) fn staging(&self, warp: u32) -> u32 {
        self.slices(STAGES as u32)[0] + warp * STAGING_BYTES as u32
    }

    /// The barrier whose phase ends when a stage's bytes have all arrived.
    #[inline(always)]
    pub(super) fn full_barrier(&self, stage: u32) -> u32 {
        self.address + Self::BARRIERS as u32 + stage * BARRIER_BYTES as u32
    }

    /// The barrier whose phase ends when each consumer warp of both blocks has released a stage.
    #[inline(always)]
    pub(super) fn empty_barrier(&self, stage: u32) -> u32 {
        self.full_barrier(STAGES as u32 + stage)
    }
}
