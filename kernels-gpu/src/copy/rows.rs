//! A copy of contiguous rows that moves 16 bytes at a time, however the rows are aligned.

use super::{Dims, RANK};
use bytemuck::cast;
use inbounds_device::index::Axes;
use inbounds_device::prelude::*;
use inbounds_device::{Readable, ViewBase};

/// The threads in a block.
pub const THREADS: usize = 128;
/// The vectors of 16 bytes that a thread moves.
pub const VECTORS: usize = 4;

/// Each row of the tile goes to a team of `2^log_team` threads, at least a warp. `N` elements make a
/// vector.
///
/// The rows lie along the last axis and must be contiguous. A tile is one deep along all but the last
/// two axes.
#[kernel(threads = THREADS, instances(<u8, 16>, <u16, 8>, <u32, 4>, <u64, 2>))]
pub fn copy_rows<T: Element, const N: usize>(
    from: TileView<T, Dims>,
    to: TileMut<T, Dims>,
    log_team: u32,
) {
    map_rows::<T, _, N>(&from, &to, log_team, |value| value);
}

/// Writes `change` of each element of `from` to its place in `to`, which may be the same view.
#[inline(always)]
pub(crate) fn map_rows<T: Element, M: Readable, const N: usize>(
    from: &ViewBase<T, Dims, M, Strided>,
    to: &ViewMut<T, Dims>,
    log_team: u32,
    change: impl Fn(T) -> T,
) {
    let team = 1 << (log_team % 8);
    let (row, member) = (thread::index() / team, thread::index() % team);
    let start =
        Dims::from_array(core::array::from_fn(|axis| if axis == RANK - 2 { row } else { 0 }));
    // The host's tile is no longer. Saying so lets the compiler count in 32 bits.
    let most = Col(THREADS * VECTORS * N);
    let from = from.line(start, RANK - 1).window(Col(0), most);
    let to = to.line(start, RANK - 1).window(Col(0), most);

    // The middle is the vectors of `to` that lie wholly within the vectors of `from`. Each is the end
    // of one of those and the start of the next, unless the two rows are aligned alike.
    let (from_head, from_vectors, _) = from.split_aligned();
    let (to_head, to_vectors, _) = to.split_aligned();
    let (Col(from_head), Col(to_head)) = (from_head.shape(), to_head.shape());
    let skipped = usize::from(to_head < from_head);
    let shift = to_head.wrapping_sub(from_head) % N;
    let available = (from_vectors.shape().0 / N).saturating_sub(usize::from(shift > 0));
    let count = (to_vectors.shape().0 / N).saturating_sub(skipped).min(available);

    let mut held = [[[T::zeroed(); N]; 2]; VECTORS];
    unroll!(i in 0..VECTORS => {
        let vector = member + i * team;
        if vector < count {
            held[i][0] = from_vectors.get_vector(Col(vector * N));
            if shift > 0 {
                held[i][1] = from_vectors.get_vector(Col((vector + 1) * N));
            }
        }
    });

    // Under 32 elements lie on each side of the middle, so a thread has at most one of each.
    let first = to_head + skipped * N;
    let before = Col(if member < first { member } else { usize::MAX });
    let edges = [before, Col(first + count * N + member)];
    let mut ends = [T::zeroed(); 2];
    unroll!(i in 0..2 => if from.contains(edges[i]) {
        ends[i] = from.get(edges[i]);
    });

    unroll!(i in 0..VECTORS => {
        let vector = member + i * team;
        if vector < count {
            let mut values = join(held[i], shift);
            unroll!(j in 0..N => values[j] = change(values[j]));
            to_vectors.set_vector(Col((vector + skipped) * N), values);
        }
    });
    unroll!(i in 0..2 => if to.contains(edges[i]) {
        to.set(edges[i], change(ends[i]));
    });
}

/// The `N` elements from number `shift` on, of two vectors laid end to end.
#[inline(always)]
fn join<T: Element, const N: usize>(pair: [[T; N]; 2], shift: usize) -> [T; N] {
    let (mut words, bytes) = (cast::<_, [u32; 8]>(pair), shift * size_of::<T>());
    // An index that is not a constant would move the array out of registers.
    unroll!(i in 0..6 => words[i] = if bytes & 8 != 0 { words[i + 2] } else { words[i] });
    unroll!(i in 0..5 => words[i] = if bytes & 4 != 0 { words[i + 1] } else { words[i] });
    let mut joined = [0; 4];
    unroll!(i in 0..4 => {
        let both = u64::from(words[i + 1]) << 32 | u64::from(words[i]);
        joined[i] = (both >> (bytes % 4 * 8)) as u32;
    });
    cast(joined)
}
