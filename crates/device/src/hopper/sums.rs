//! A thread's share of a warpgroup's accumulator.

use crate::{arch, unroll};

/// This thread's share of 64 by `COLS` sums, in `f32` registers.
///
/// It has four sums in each 8 columns. From [`Consumer::place`](super::Consumer::place), sum `[j][i]` lies
/// `i / 2 * 8` rows down and `8 * j + i % 2` columns across.
#[doc(alias = "accumulator")]
pub struct Sums<const COLS: usize> {
    /// Those past `COLS / 8` are never used, and take no register.
    pub(super) quads: [[f32; 4]; 32],
    /// The simulator's number for the last group of products into them.
    pub(super) group: u32,
}

impl<const COLS: usize> Sums<COLS> {
    /// All zero.
    #[inline(always)]
    pub fn zero() -> Self {
        let mut sums = Self { quads: [[0.0; 4]; 32], group: 0 };
        sums.pin();
        sums
    }

    /// The sums, whose products must be finished.
    #[inline(always)]
    #[track_caller]
    pub fn values(&mut self) -> &mut [[f32; 4]] {
        arch::check_finished(self.group);
        self.pin();
        &mut self.quads[..COLS / 8]
    }

    /// The compiler takes a product's result for ready at once, and would move its uses ahead of the wait.
    #[inline(always)]
    fn pin(&mut self) {
        unroll!(j in 0..COLS / 8 => unroll!(i in 0..4 => arch::pin(&mut self.quads[j][i])));
    }
}
