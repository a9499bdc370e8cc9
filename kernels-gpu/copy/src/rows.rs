//! A copy of contiguous rows of narrow elements that moves 16 bytes at a time, however they are aligned.

use super::{Dims, RANK};
use crate::instances;
use bytemuck::cast;
use inbounds_device::index::Axes;
use inbounds_device::prelude::*;
use inbounds_device::{Access, ViewBase};

/// The threads in a block.
pub const THREADS: usize = 128;
/// The vectors of 16 bytes that a thread moves.
pub const VECTORS: usize = 4;

/// The threads that share a row of a tile: a power of two, and at least a warp.
///
/// The rows lie along the last axis and are contiguous. A tile is one deep along all but the last two.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    size: usize,
}

impl Team {
    #[inline(always)]
    pub(crate) fn new(log_size: u32) -> Self {
        Self { size: 1 << (log_size % 8) }
    }

    /// This thread's number in its team.
    #[inline(always)]
    pub(crate) fn member(self) -> usize {
        thread::index() % self.size
    }

    /// The index within the row of this thread's `i`th vector.
    #[inline(always)]
    pub(crate) fn vector(self, i: usize) -> usize {
        self.member() + i * self.size
    }

    /// This thread's row of `tile`.
    #[inline(always)]
    pub(crate) fn row<'a, T: Element, M: Access>(
        self,
        tile: &ViewBase<'a, T, Dims, M, Strided>,
    ) -> ViewBase<'a, T, Col, M, Strided> {
        let start = Dims::from_array([0, 0, 0, 0, thread::index() / self.size, 0]);
        // The host's tile never exceeds this window. Stating the bound lets the compiler index in 32 bits.
        tile.line(start, RANK - 1).window(Col(0), Col(THREADS * VECTORS * 16 / size_of::<T>()))
    }
}

/// Each row of the tile goes to `2^log_team` threads. `N` elements make a vector.
#[kernel(threads = THREADS, instances = instances::rows)]
pub fn copy_rows<T: Element, const N: usize>(
    from: TileView<T, Dims>,
    to: TileMut<T, Dims>,
    log_team: u32,
) {
    let team = Team::new(log_team);
    let (from, to, member) = (team.row(&from), team.row(&to), team.member());

    // 1. Split the row into a head, a vectorised middle and a tail. The middle is the aligned vectors of `to` that
    // aligned vectors of `from` cover. Each straddles two of those, unless the rows have the same alignment.
    let (from_head, from_vectors, _) = from.split_aligned();
    let (to_head, to_vectors, _) = to.split_aligned();
    let (Col(from_head), Col(to_head)) = (from_head.shape(), to_head.shape());
    let skipped = usize::from(to_head < from_head);
    let shift = to_head.wrapping_sub(from_head) % N;
    let available = (from_vectors.shape().0 / N).saturating_sub(usize::from(shift > 0));
    let count = (to_vectors.shape().0 / N).saturating_sub(skipped).min(available);

    // 2. Issue the middle's vector loads.
    let mut held = [[[T::zeroed(); N]; 2]; VECTORS];
    unroll!(i in 0..VECTORS => {
        let vector = team.vector(i);
        if vector < count {
            held[i][0] = from_vectors.get_vector(Col(vector * N));
            if shift > 0 {
                held[i][1] = from_vectors.get_vector(Col((vector + 1) * N));
            }
        }
    });

    // 3. Load the head and the tail. Each has under 32 elements, so a thread takes at most one of each.
    let first = to_head + skipped * N;
    let before = Col(if member < first { member } else { usize::MAX });
    let edges = [before, Col(first + count * N + member)];
    let mut ends = [T::zeroed(); 2];
    unroll!(i in 0..2 => if from.contains(edges[i]) {
        ends[i] = from.get(edges[i]);
    });

    // 4. Realign and store the vectors, and then store the head and the tail.
    unroll!(i in 0..VECTORS => {
        let vector = team.vector(i);
        if vector < count {
            to_vectors.set_vector(Col((vector + skipped) * N), join(held[i], shift));
        }
    });
    unroll!(i in 0..2 => if to.contains(edges[i]) {
        to.set(edges[i], ends[i]);
    });
}

/// A funnel shift: the `N` elements from number `shift` on, of two vectors laid end to end.
#[inline(always)]
fn join<T: Element, const N: usize>(pair: [[T; N]; 2], shift: usize) -> [T; N] {
    let (mut words, bytes) = (cast::<_, [u32; 8]>(pair), shift * size_of::<T>());
    // Shift by selects, as a dynamic index would move the array to local memory.
    unroll!(i in 0..6 => words[i] = if bytes & 8 != 0 { words[i + 2] } else { words[i] });
    unroll!(i in 0..5 => words[i] = if bytes & 4 != 0 { words[i + 1] } else { words[i] });
    let mut joined = [0; 4];
    unroll!(i in 0..4 => {
        let both = u64::from(words[i + 1]) << 32 | u64::from(words[i]);
        joined[i] = (both >> (bytes % 4 * 8)) as u32;
    });
    cast(joined)
}
