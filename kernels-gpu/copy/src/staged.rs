//! The general transpose, through shared memory (the *stage*). A block reads its tile in the source's order and writes
//! it in the destination's, so that both are coalesced.
//!
//! A tile may span any axes, so it can hold all of a short one, such as an image's channels, and part of a long one.

use super::walk::{Patch, Step, Walk};
use super::{Dims, RANK, Wide};
use crate::instances;
use bytemuck::{Pod, Zeroable, cast};
use inbounds_device::prelude::*;

/// The threads in a block.
pub const THREADS: usize = 256;

/// The most steps that a thread takes with words of `bytes`.
pub const fn steps(bytes: usize) -> usize {
    128 / bytes
}

axes! {
    /// The source's first axis. Counted in words, the source's extents can differ from the destination's.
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

/// How the threads traverse the tile, for the loads or for the stores.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// The traversal of global memory, in words.
    pub walk: Walk,
    /// The same patch in elements.
    pub elements: Patch,
    /// The tile's strides in shared memory, in elements.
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

    /// Where the `N` elements from `offset` lie in the stage, at each of the next `HELD` of `steps`.
    #[inline(always)]
    fn in_stage<'a, T: Element, const N: usize, const HELD: usize>(
        &self,
        stage: SharedSlice<'a, T>,
        offset: u32,
        Step(steps): Step,
    ) -> SharedSlice<'a, [T; N]> {
        stage.runs(offset as usize, self.step as usize, steps.min(HELD))
    }
}

/// Global memory is accessed in words `W` of `N` elements `T`, as the number of accesses limits the speed of small
/// elements. A thread holds `HELD` words at a time, as many as fit in registers, and takes more in further rounds.
#[kernel(threads = THREADS, blocks_per_sm = 4, instances = instances::staged)]
pub fn copy_staged<W: Element, T: Element, const N: usize, const HELD: usize>(
    from: TileView<W, SourceDims>,
    to: TileMut<W, Dims>,
    passes: ByValue<[Pass; 2]>,
    stage: SharedSlice<T>,
) {
    let (ByValue([read, write]), first) = (passes, thread::index() * N);
    let has_rounds = const { steps(size_of::<W>()) > HELD };

    // 1. Issue the global loads, and compute the stores' addresses while they are in flight. With several rounds there
    // are too few registers for that.
    let (mut from, mut read_offset) = (read.walk.line(&from), read.offset(first));
    let early =
        if has_rounds { None } else { Some((from.get_first::<HELD>(), write.walk.line(&to))) };

    // 2. Store to shared memory. It is in the source's order, so each word is one store.
    loop {
        let held = match early {
            Some((held, _)) => held,
            None => from.get_first(),
        };
        let words = read.in_stage::<T, N, HELD>(stage, read_offset, from.shape());
        unroll!(i in 0..HELD => if i < words.len() {
            words.at(i).set_vector::<N>(0, cast(held[i]));
        });
        if !has_rounds || from.shape() <= Step(HELD) {
            break;
        }
        from = from.window(Step(HELD), from.shape());
        read_offset += HELD as u32 * read.step;
    }
    let mut to = match early {
        Some((_, to)) => to,
        None => write.walk.line(&to),
    };
    let mut write_offsets = [0; N];
    unroll!(j in 0..N => write_offsets[j] = write.offset(first + j));
    block::sync();

    // 3. Gather each destination word from shared memory, where its elements are strided, and store it coalesced.
    loop {
        let source = |j: usize| write.in_stage::<T, 1, HELD>(stage, write_offsets[j], to.shape());
        let (mut sources, mut held) = ([source(0); N], [W::zeroed(); HELD]);
        unroll!(j in 0..N => sources[j] = source(j));
        unroll!(i in 0..HELD => if i < sources[0].len() {
            let mut word = [T::zeroed(); N];
            unroll!(j in 0..N => word[j] = sources[j].at(i).at(0).get());
            held[i] = cast(word);
        });
        to.set_first(held);
        if !has_rounds || to.shape() <= Step(HELD) {
            break;
        }
        to = to.window(Step(HELD), to.shape());
        unroll!(j in 0..N => write_offsets[j] += HELD as u32 * write.step);
    }
}
