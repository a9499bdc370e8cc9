//! The persistent, warp-specialised GEMM on Hopper's tensor cores (`wgmma`, fed by TMA).
//!
//! A block stays on its SM and takes one `BM` x `BN` tile after another. Its producer thread issues TMA loads of the
//! slices (k-tiles) of A and W, and runs ahead into the next tile, while its consumer warpgroups multiply and store.

use super::epilogue::Epilogue;
use super::method::add_small;
use super::options::index_in_stack;
use super::sums::{Bias, apply_epilogue, combine};
use super::{AStack, K, M, N, Number, Options, Stack, WStack};
use crate::instances;
use inbounds_device::hopper::{
    BulkView, Consumer, Factor, Pipeline, Producer, Stage, Sums, TileQueue,
};
use inbounds_device::prelude::*;

/// The longest tile row, in bytes, whose results can stay in registers beside the next tile's accumulators.
const MAX_HELD_BYTES: usize = 512;

/// `out = activation(alpha A W + beta out + bias)`. Each split-K range is a whole number of slices.
///
/// If `PARTS` is 1, A and W are as given. If it is 3, each is the sum of three `bf16` parts, which
/// [`repack`](super::repack()) has made.
#[kernel(hopper, dependent_launch, threads = 128 + 2 * BM, instances = instances::tensor_gemm)]
#[allow(unsafe_code, reason = "no type shows that a pipeline's threads keep in step")]
pub fn tensor_gemm<
    T: Factor,
    O: Factor + Number<Sum = f32>,
    const PARTS: usize,
    const BM: usize,
    const BN: usize,
    const STAGES: usize,
>(
    a: BulkView<T, (AStack, M, K)>,
    w: BulkView<T, (WStack, N, K)>,
    options: ByValue<Options>,
    scales: ByValue<[f32; 2]>,
    column_bias: Option<View<O, N>>,
    row_bias: Option<View<O, M>>,
    out: TileQueue<O, (Stack, M, N), BM, BN>,
    pipeline: Pipeline<T, BM, BN, STAGES>,
) {
    let epilogue = Epilogue::new(options.0, scales, column_bias, row_bias);
    let job = Job { a, w, options: options.0, epilogue, out };
    // SAFETY: every thread comes here. All count the same slices for the tiles of a pair, and a consumer
    // branches only on the arguments, apart from its loads of the bias and of `out`.
    unsafe { pipeline.start() }.run(
        |ring| job.produce::<PARTS, STAGES>(ring),
        |ring| if const { PARTS == 1 } { job.consume(ring) } else { job.consume_parts(ring) },
    );
}

struct Job<'a, T, O: Number, const BM: usize, const BN: usize> {
    a: BulkView<'a, T, (AStack, M, K)>,
    w: BulkView<'a, T, (WStack, N, K)>,
    options: Options,
    epilogue: Epilogue<'a, O>,
    out: TileQueue<'a, O, (Stack, M, N), BM, BN>,
}

impl<T: Factor, O: Factor + Number<Sum = f32>, const BM: usize, const BN: usize>
    Job<'_, T, O, BM, BN>
{
    /// The number of slices along K for a tile in matrix `number` of the result: at least one.
    #[inline(always)]
    fn slices(&self, number: Stack) -> u32 {
        let (inner, depth) = (self.a.shape().2.0 as u32, self.options.depth as u32);
        let (_, K(first)) = self.options.locate(number);
        inner.saturating_sub(first as u32).min(depth).div_ceil(T::DEPTH as u32).max(1)
    }

    /// The producer's mainloop. Each `load` waits on a stage's empty `mbarrier`, and then issues its TMA loads.
    #[inline(always)]
    fn produce<const PARTS: usize, const STAGES: usize>(
        &self,
        ring: &mut Producer<T, BM, BN, STAGES>,
    ) {
        let &Self { a, w, options, out, .. } = self;
        for (number, m, n) in out.tiles().map(|tile| tile.origin()) {
            let (product, first) = options.locate(number);
            for k in (0..self.slices(number) as usize).map(|slice| first + slice * T::DEPTH) {
                for part in 0..PARTS {
                    let index = |len| index_in_stack::<PARTS>(len, part, product);
                    ring.load(
                        a,
                        (AStack(index(a.shape().0.0)), m, k),
                        w,
                        (WStack(index(w.shape().0.0)), n, k),
                    );
                }
            }
        }
    }

    /// The consumers' loop. A `wgmma` is always in flight, except while the bias and the activation are applied. All
    /// else overlaps one, even the previous tile's stores if its results fit in registers beside the accumulators.
    #[inline(always)]
    fn consume<const STAGES: usize>(&self, ring: &mut Consumer<T, BM, BN, STAGES>) {
        let &Self { a, w, epilogue, out, .. } = self;
        let (mut sums, mut outgoing) = (Sums::zero(), out.nothing());
        for tile in out.tiles() {
            // 1. Prologue: the first `wgmma` overwrites the accumulators, and hides the load of the bias.
            let stage = ring.take(a, w);
            ring.set_product(&mut sums, stage.a, stage.w, 0..4);
            let (number, _, n) = tile.origin();
            let bias = Bias::<_, BN>::load(epilogue.column_bias, n);
            // 2. Mainloop over K: wait for a full stage, issue its `wgmma`s, wait for those of the stage before and
            // release it. Then store a piece of the previous tile.
            for _ in 1..self.slices(number) {
                let stage = ring.take(a, w);
                ring.add_product(&mut sums, stage.a, stage.w, 0..4);
                ring.finish::<1>();
                ring.release();
                ring.store_some(&mut outgoing);
            }
            // 3. Drain: the rest of the previous tile's stores, and the last `wgmma`.
            ring.store(outgoing);
            let biases = bias.distribute();
            ring.finish::<0>();
            ring.release();

            // 4. Epilogue, in registers. The stores wait for the next tile's mainloop, unless the tile is too wide.
            outgoing = apply_epilogue(tile, ring.place(), sums.values(), biases, &epilogue);
            if BN * size_of::<O>() > MAX_HELD_BYTES {
                ring.store(core::mem::replace(&mut outgoing, out.nothing()));
            }
        }
        ring.store(outgoing);
    }

    /// The consumers' loop at precision `split`, where an operand has a high, a middle and a low part of 8 bits each.
    ///
    /// Six of the nine products of parts reach an `f32`'s last bit. The tensor cores truncate as they accumulate, which
    /// is harmless in the five small products. High x high is promoted after each step: CUDA cores add it to `total`,
    /// rounding to nearest, while the tensor cores run a small product.
    #[inline(always)]
    fn consume_parts<const STAGES: usize>(&self, ring: &mut Consumer<T, BM, BN, STAGES>) {
        let &Self { a, w, epilogue, out, .. } = self;
        for tile in out.tiles() {
            let (number, _, n) = tile.origin();
            let bias = Bias::<_, BN>::load(epilogue.column_bias, n);
            let (mut total, mut large, mut small) =
                (Sums::<BN>::zero(), Sums::zero(), Sums::zero());
            let mut promote =
                |large: &mut Sums<BN>| combine::<BN>(total.values(), large.values(), |x, y| x + y);
            // 1. Mainloop over K. A slice takes three stages, one for each part. Each of its four steps of high x high
            // is followed by small products, which hide its promotion.
            for slice in 0..self.slices(number) {
                let Stage { a: a_high, w: w_high, .. } = ring.take(a, w);
                ring.set_product(&mut large, a_high, w_high, 0..1);
                let Stage { a: a_middle, w: w_middle, .. } = ring.take(a, w);
                ring.add_product(&mut small, a_high, w_middle, 0..4);
                ring.finish::<1>();
                if slice > 0 {
                    unroll!(_ in 0..3 => ring.release());
                }
                promote(&mut large);

                ring.set_product(&mut large, a_high, w_high, 1..2);
                ring.add_product(&mut small, a_middle, w_high, 0..4);
                ring.finish::<1>();
                promote(&mut large);

                ring.set_product(&mut large, a_high, w_high, 2..3);
                ring.add_product(&mut small, a_middle, w_middle, 0..4);
                ring.finish::<1>();
                promote(&mut large);

                ring.set_product(&mut large, a_high, w_high, 3..4);
                let Stage { a: a_low, w: w_low, .. } = ring.take(a, w);
                ring.add_product(&mut small, a_high, w_low, 0..4);
                ring.add_product(&mut small, a_low, w_high, 0..4);
                ring.finish::<2>();
                promote(&mut large);
            }
            // 2. Drain the last `wgmma`s, add the small products, and run the epilogue.
            ring.finish::<0>();
            unroll!(_ in 0..3 => ring.release());
            combine::<BN>(total.values(), small.values(), add_small);
            ring.store(apply_epilogue(
                tile,
                ring.place(),
                total.values(),
                bias.distribute(),
                &epilogue,
            ));
        }
    }
}
