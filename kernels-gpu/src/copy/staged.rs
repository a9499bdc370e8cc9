//! A copy through shared memory: a block reads its tile in the source's order and writes it in the
//! destination's.
//!
//! A tile may span any axes, so a short one, such as an image's channels, lies whole in it beside a
//! long one.

use super::walk::{Patch, Step, Walk};
use super::{Dims, RANK, Wide};
use bytemuck::{Pod, Zeroable, cast};
use inbounds_device::prelude::*;

/// The threads in a block.
pub const THREADS: usize = 128;

/// The most steps that a thread takes with words of `bytes`.
pub const fn steps(bytes: usize) -> usize {
    128 / bytes
}

axes! {
    /// The source's first axis. In words, its extents can differ from the destination's.
    pub S0,
    /// The source's second axis.
    pub S1,
    /// The source's third axis.
    pub S2,
    /// The source's fourth axis.
    pub S3,
    /// The source's fifth axis.
    pub S4,
    /// The source's last axis.
    pub S5,
}

/// The axes of the source.
pub type SourceDims = (S0, S1, S2, S3, S4, S5);

/// One side's way through the tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// Over the words in global memory.
    pub walk: Walk,
    /// The same patch in elements.
    pub elements: Patch,
    /// Of the tile in the stage, in elements.
    pub strides: [u32; RANK],
    /// How far a step moves in the stage.
    pub step: u32,
}

impl Pass {
    /// Where the patch's element `number` lies in the stage, before the first step.
    #[inline(always)]
    fn offset(&self, number: usize) -> u32 {
        let mut offset = 0;
        unroll!(axis in 0..RANK => {
            offset += self.elements.position(number, axis) as u32 * self.strides[axis];
        });
        offset
    }
}

/// Global memory is accessed in words `W` of `N` elements `T`, which keeps 1-byte and 2-byte elements
/// from being limited by the number of accesses. A thread holds `HELD` words at a time.
#[kernel(threads = THREADS, blocks_per_sm = 8, instances(
    <u8, u8, 1, 32>,
    <u32, u8, 4, 32>,
    <u16, u16, 1, 32>,
    <u32, u16, 2, 32>,
    <u32, u32, 1, 32>,
    <u64, u64, 1, 16>,
    <Wide, Wide, 1, 8>,
))]
pub fn copy_staged<W: Element, T: Element, const N: usize, const HELD: usize>(
    from: TileView<W, SourceDims>,
    to: TileMut<W, Dims>,
    passes: ByValue<[Pass; 2]>,
    stage: SharedSlice<T>,
) {
    let (ByValue([read, write]), first) = (passes, thread::index() * N);
    let rounds = || (0..steps(size_of::<W>()) as u32).step_by(HELD);

    // The stage is in the source's order, so a word goes there whole.
    let (line, offset) = (read.walk.line(&from), read.offset(first));
    for done in rounds().take_while(|&done| line.contains(Step(done as usize))) {
        let part = line.window(Step(done as usize), Step(HELD));
        let held = part.get_first::<HELD>();
        let start = offset + done * read.step;
        let words = stage.runs::<N>(start as usize, read.step as usize, part.shape().0);
        unroll!(i in 0..HELD => if i < words.len() {
            words.at(i).set_vector::<N>(0, cast(held[i]));
        });
    }

    // The elements of a word of the destination lie apart there.
    let (line, mut offsets) = (write.walk.line(&to), [0; N]);
    unroll!(j in 0..N => offsets[j] = write.offset(first + j));
    block::sync();
    for done in rounds().take_while(|&done| line.contains(Step(done as usize))) {
        let part = line.window(Step(done as usize), Step(HELD));
        let elements = |j: usize| {
            let start = offsets[j] + done * write.step;
            stage.runs::<1>(start as usize, write.step as usize, part.shape().0)
        };
        let mut sources = [elements(0); N];
        unroll!(j in 0..N => sources[j] = elements(j));
        let mut held = [W::zeroed(); HELD];
        unroll!(i in 0..HELD => if i < sources[0].len() {
            let mut word = [T::zeroed(); N];
            unroll!(j in 0..N => word[j] = sources[j].at(i).at(0).get());
            held[i] = cast(word);
        });
        part.set_first(held);
    }
}
