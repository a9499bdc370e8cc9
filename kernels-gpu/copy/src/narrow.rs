//! A transpose of 1-byte and 2-byte elements that moves words of 4 bytes, however the rows are aligned.
//!
//! The source's words are staged as they lie, so each row keeps its shift. As in [`ragged`](super::ragged), each row of the
//! destination's part is moved to the next sector boundary.

use super::ragged::SECTOR_BYTES;
use super::staged::SourceDims;
use super::walk::Step;
use super::{D4, D5, Dims};
use crate::instances;
use bytemuck::cast;
use inbounds_device::index::Axes;
use inbounds_device::loops::{below, every};
use inbounds_device::prelude::*;

const WARPS: usize = 8;
/// The rows whose loads a thread has in flight, in each of two rounds.
const HELD: usize = 18;
/// The rows of the destination that a warp writes together, a sector's worth of rows apart.
const ROWS: usize = 4;

/// The rows and columns of the destination in a tile, with `packed` elements to a word.
pub const fn tile(packed: usize) -> [usize; 2] {
    [(warp::SIZE - 1) * packed, 256]
}

/// Transposes the last two axes. Both views are contiguous along their last, and `corner` is `from` with the axes of `to`, in
/// [tiles](tile). A word has `N` elements.
///
/// Rows of the source that are `N` apart have one shift, and make one of the planes of `stage`. Its `PITCH` is an odd number of words.
#[kernel(threads = WARPS * warp::SIZE, blocks_per_sm = 4, instances = instances::narrow)]
pub fn transpose_narrow<T: Element, const N: usize, const DEPTH: usize, const PITCH: usize>(
    corner: TileView<T, Dims>,
    from: View<T, SourceDims>,
    to: ScatterView<T, Dims>,
    stage: Shared<[[[T; PITCH]; DEPTH]; N]>,
) {
    const { assert!(DEPTH * N == 2 * HELD * WARPS && PITCH == (warp::SIZE + 1) * N) };
    let ([height, width], sector) = (tile(N), SECTOR_BYTES / size_of::<T>());
    let (d0, d1, d2, d3, D4(top), D5(left)) = corner.origin();
    let (s0, s1, s2, s3, ..) = SourceDims::from_array(corner.origin().to_array());
    let (from, to) = (from.at(s0).at(s1).at(s2).at(s3), to.at(d0).at(d1).at(d2).at(d3));
    let source = |row: usize, col: usize| Axes::from_array([left + row, col]);
    let shift =
        |row: usize| (N - from.line::<Step>(source(row, top), 1).distance_to_boundary::<4>()) % N;

    // 1. Coalesced load of the tile, and a halo of one sector of rows. A word that an edge cuts goes an element at a time.
    let (row, place) = (warp::index(), warp::lane() * N);
    let (plane, col) = (stage.at(row % N), (top + place).wrapping_sub(shift(row)));
    let staged = |step: usize| plane.at(row / N + step * (WARPS / N));
    if let Some(words) = from.word_line::<u32, Step, WARPS>(source(row, col)) {
        let words = words.window(Step(0), Step((width + sector) / WARPS));
        let early = words.get_first::<HELD>();
        let late = words.line::<Step>(Step(HELD), 0).get_first::<HELD>();
        unroll!(i in 0..HELD => staged(i).set_vector::<N>(place, cast(early[i])));
        unroll!(i in 0..HELD => staged(HELD + i).set_vector::<N>(place, cast(late[i])));
    } else {
        for (j, round) in below(2 * N).map(|turn| (turn % N, turn / N % 2 * HELD)) {
            let line = from.line::<Step>(source(row + round * WARPS, col.wrapping_add(j)), 0);
            let held = line.step_by(WARPS).get_first::<HELD>();
            unroll!(i in 0..HELD => staged(round + i).at(place + j).set(held[i]));
        }
    }
    let mut shifts = 0;
    unroll!(row in 0..N => shifts |= (shift(row) as u32) << (2 * row));
    block::sync();

    // 2. Gather words, and store whole sectors. What comes before a row's first sector boundary belongs to the previous tile.
    let to = to.window((D4(top), D5(left)), (D4(height), D5(width + sector)));
    let element = |row: usize, col: usize, [down, across]: [usize; 2]| {
        let shift = (shifts >> (2 * (col % N))) as usize % N;
        stage.at(col % N).at(col / N + across / N).at(row + shift + down)
    };
    for row in every(warp::index(), WARPS, sector).map(|row| row % sector) {
        let to_boundary =
            to.line::<Step>((D4(row), D5(0)), 1).distance_to_boundary::<SECTOR_BYTES>();
        let one_by_one = |col: usize| {
            for down in every(0, sector, height - row).map(|down| down % (ROWS * sector)) {
                if to.contains((D4(row + down), D5(col))) {
                    to.set((D4(row + down), D5(col)), element(row, col, [down, 0]).get());
                }
            }
        };
        let mut is_cut = false;
        unroll!(part in 0..tile(N)[1] / N / warp::SIZE => {
            let (col, across, mut words) = (to_boundary + place, part * N * warp::SIZE, [0u32; ROWS]);
            unroll!(i in 0..ROWS => {
                let mut word = [T::zeroed(); N];
                unroll!(j in 0..N => word[j] = element(row.min(height - 1 - i * sector), col + j, [i * sector, across]).get());
                words[i] = cast(word);
            });
            let start = (D4(row), D5(col + across));
            match if N == 4 { to.word_line::<u32, Step, 32>(start) } else { to.word_line::<u32, Step, 16>(start) } {
                Some(line) => line.set_first(words),
                None => is_cut |= to.contains(start),
            }
        });

        // 3. Store a row's cut last word, and in its first tile the unaligned head.
        let D5(end) = to.shape().1;
        if is_cut {
            every(end - (end - to_boundary) % N, 1, end).for_each(one_by_one);
        }
        if left == 0 && warp::lane() < to_boundary {
            one_by_one(warp::lane());
        }
    }
}
