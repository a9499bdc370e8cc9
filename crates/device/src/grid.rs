//! A launch whose number of blocks the host gives.

use crate::{block, thread};

/// A parameter that lets the host say how many blocks there are, by a `Blocks`. The kernel then needs no tile.
///
/// ```
/// use inbounds_device::prelude::*;
///
/// #[kernel(threads = 256)]
/// pub fn histogram(grid: Grid, bytes: View<u8, Row>, counts: AtomicView<u32, Col>) {
///     for i in grid.share(bytes.shape().0) {
///         counts.fetch_add(Col(bytes.get(Row(i)).into()), 1);
///     }
/// }
/// ```
///
/// A GPU runs only so many blocks at once, and starts them in no promised order. So a block may wait for another only if
/// the launch is `Blocks::resident()` or `Blocks::together(n)`, or if that one is known to have started, as when it has taken an earlier ticket
/// from an atomic counter.
#[doc(alias("gridDim", "persistent"))]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Grid;

impl Grid {
    /// This thread's index in the launch.
    #[inline(always)]
    #[track_caller]
    pub fn thread_index(self) -> usize {
        block::index() * block::size() + thread::index()
    }

    /// The number of threads in the launch.
    #[inline(always)]
    #[track_caller]
    pub fn threads(self) -> usize {
        block::count() * block::size()
    }

    /// This thread's share of `0..len`: a grid-stride loop. Each number goes to one thread of the launch, and
    /// neighbours to neighbouring threads.
    #[inline(always)]
    #[track_caller]
    pub fn share(self, len: usize) -> impl Iterator<Item = usize> {
        let (mut next, step) = (self.thread_index(), self.threads());
        // `step_by` would divide.
        core::iter::from_fn(move || {
            let this = next;
            next = next.saturating_add(step);
            (this < len).then_some(this)
        })
    }
}
