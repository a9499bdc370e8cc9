//! The parameters of a kernel for Hopper: tensor maps, and the pipeline's shared memory.

use super::frame::{holds, signature, takes};
use super::{FixedShared, Frame, Param, RawView, Schedule, Words};
use super::{Holds, Part, Sharing, Takes};
use crate::arch::{self, Map};
use crate::hopper::{BulkView, Factor, Pipeline, TileQueue};
use crate::index::Axis;
use crate::sealed::{Builtin, Sealed};

/// The size of a tensor map, and the multiple of words that it must start on.
pub const MAP_WORDS: usize = 16;
const MAP_ALIGNMENT: usize = 8;
/// A map with the most padding that it can need.
const MAP_ROOM: usize = MAP_WORDS + MAP_ALIGNMENT - 1;

/// The rows in a box that is loaded, and in one that is stored. Each row has 128 bytes.
pub const LOAD_ROWS: usize = 64;
pub const STORE_ROWS: usize = 16;
/// The longest axis. Coordinates are `i32`, and a tile may reach past the end.
pub const MAX_BULK_EXTENT: usize = 1 << 30;

/// The operands of one `wgmma`.
#[derive(Clone, Copy)]
pub(crate) struct WgmmaOperands {
    pub(crate) descriptors: [u64; 2],
    pub(crate) adds: bool,
}

impl Words {
    pub fn push_map(&mut self, map: [u64; MAP_WORDS]) {
        let len = self.as_slice().len();
        let before = len.next_multiple_of(MAP_ALIGNMENT) - len;
        for place in 0..MAP_ROOM {
            self.push(map.get(place.wrapping_sub(before)).map_or(0, |&word| word as usize));
        }
    }
}

impl Frame<'_> {
    #[inline(always)]
    fn map(&mut self) -> Map {
        let start = self.next_word.next_multiple_of(MAP_ALIGNMENT);
        self.next_word += MAP_ROOM;
        arch::map_at(self.words, start)
    }
}

impl<T, A> Sealed for BulkView<'_, T, A> {}

/// A view, whether it is transposed, and its map.
impl<'a, T: Factor, P: Axis, R: Axis, K: Axis> Param<'a> for BulkView<'a, T, (P, R, K)> {
    const WORDS: usize = RawView::<(P, R, K)>::WORDS + 1 + MAP_ROOM;
    const SIGNATURE: u64 = signature::<T>("bulk", &[]);
    const HOLDS: Holds = holds::<T, (P, R, K)>(Sharing::Apart);
    const TAKES: Takes = takes::<T>(Part::Bulk, false, false);
    const HOPPER: bool = true;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        let (shape, transposed) = (RawView::<(P, R, K)>::decode(frame).shape, frame.word() != 0);
        // SAFETY: the host encoded the map from a shared borrow, in this order, for loads.
        unsafe { Self::new(frame.map(), shape, transposed) }
    }
}

impl<T, A: crate::index::Axes, const ROWS: usize, const COLS: usize> Sealed
    for TileQueue<'_, T, A, ROWS, COLS>
{
}

/// A view, its schedule, whether there is a map, and the map.
impl<'a, T: Factor, S: Axis, M: Axis, N: Axis, const ROWS: usize, const COLS: usize> Param<'a>
    for TileQueue<'a, T, (S, M, N), ROWS, COLS>
{
    const WORDS: usize =
        RawView::<(S, M, N)>::WORDS + size_of::<Schedule>().div_ceil(8) + 1 + MAP_ROOM;
    const SIGNATURE: u64 = signature::<T>("queue", &[ROWS, COLS]);
    const HOLDS: Holds = holds::<T, (S, M, N)>(Sharing::Apart);
    const TAKES: Takes = takes::<T>(Part::Queue([ROWS, COLS]), false, true);
    const TILED: bool = true;
    const HOPPER: bool = true;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        let (raw, schedule, has_map) = (RawView::decode(frame), frame.plain(), frame.word() != 0);
        // SAFETY: the host made these words from a mutable borrow, and launched the schedule's pairs.
        unsafe { Self::new(raw, has_map.then_some(frame.map()), schedule) }
    }
}

impl<T, const ROWS: usize, const COLS: usize, const STAGES: usize> Builtin
    for Pipeline<'_, T, ROWS, COLS, STAGES>
{
}

impl<'a, T: Factor, const ROWS: usize, const COLS: usize, const STAGES: usize> FixedShared<'a>
    for Pipeline<'a, T, ROWS, COLS, STAGES>
{
    const BYTES: usize = Self::SHARED_BYTES;
    const ELEMENT: usize = 4;
    const FIRST: bool = true;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        // SAFETY: `Spec::shared` has put it at the start of shared memory, which is aligned to 1024.
        unsafe { Self::new(frame.fixed(Self::SHARED_BYTES)) }
    }
}
