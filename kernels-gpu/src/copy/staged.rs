//! A copy through shared memory: a block reads its tile in the source's order and writes it in the
//! destination's.
//!
//! A tile may span any axes, so a short one, such as an image's channels, lies whole in it beside a
//! long one.

use super::walk::{Patch, Walk};
use super::{Dims, RANK, Wide};
use bytemuck::{Pod, Zeroable, cast};
use inbounds_device::prelude::*;

/// The threads in a block.
pub const THREADS: usize = 128;
const REGISTERS: usize = 32;

/// The most steps that a thread takes with words of `bytes`.
pub const fn steps(bytes: usize) -> usize {
    REGISTERS / bytes.div_ceil(4)
}

/// The elements of `bytes` that the stage holds, when `packed` of them make a word: those of the
/// largest tile, and an eighth more for padding.
pub const fn stage_len(bytes: usize, packed: usize) -> usize {
    THREADS * steps(bytes * packed) * packed / 8 * 9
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
    /// Where `N` elements of the patch, from `number` on, lie in the stage at each of `steps`.
    #[inline(always)]
    fn in_stage<'a, T: Element, const N: usize, const LEN: usize>(
        &self,
        stage: Shared<'a, [T; LEN]>,
        number: usize,
        steps: usize,
    ) -> SharedSlice<'a, [T; N]> {
        let mut offset = 0;
        unroll!(axis in 0..RANK => {
            offset += self.elements.position(number, axis) as u32 * self.strides[axis];
        });
        stage.runs(offset as usize, self.step as usize, steps)
    }
}

/// Global memory is accessed in words `W` of `N` elements `T`, which keeps 1-byte and 2-byte elements
/// from being limited by the number of accesses.
#[kernel(threads = THREADS, blocks_per_sm = 1024 / THREADS, instances(
    <u8, u8, 1, { steps(1) }, { stage_len(1, 1) }>,
    <u32, u8, 4, { steps(4) }, { stage_len(1, 4) }>,
    <u16, u16, 1, { steps(2) }, { stage_len(2, 1) }>,
    <u32, u16, 2, { steps(4) }, { stage_len(2, 2) }>,
    <u32, u32, 1, { steps(4) }, { stage_len(4, 1) }>,
    <u64, u64, 1, { steps(8) }, { stage_len(8, 1) }>,
    <Wide, Wide, 1, { steps(16) }, { stage_len(16, 1) }>,
))]
pub fn copy_staged<W: Element, T: Element, const N: usize, const STEPS: usize, const LEN: usize>(
    from: TileView<W, SourceDims>,
    to: TileMut<W, Dims>,
    passes: ByValue<[Pass; 2]>,
    stage: Shared<[T; LEN]>,
) {
    let (ByValue([read, write]), first) = (passes, thread::index() * N);

    // Start all of this thread's loads, and work out the rest while they are under way.
    let from = read.walk.line(&from);
    let held = from.get_first::<STEPS>();
    let to = write.walk.line(&to);

    // The stage is in the source's order, so a word goes there whole.
    let words = read.in_stage::<T, N, LEN>(stage, first, from.shape().0.min(STEPS));
    unroll!(i in 0..STEPS => if i < words.len() {
        words.at(i).set_vector::<N>(0, cast(held[i]));
    });

    // The elements of a word of the destination lie apart there.
    let len = to.shape().0.min(STEPS);
    let mut parts = [write.in_stage::<T, 1, LEN>(stage, first, len); N];
    unroll!(j in 0..N => parts[j] = write.in_stage(stage, first + j, len));
    block::sync();
    let mut held = [W::zeroed(); STEPS];
    unroll!(i in 0..STEPS => if i < parts[0].len() {
        let mut word = [T::zeroed(); N];
        unroll!(j in 0..N => word[j] = parts[j].at(i).at(0).get());
        held[i] = cast(word);
    });
    to.set_first(held);
}
