//! The GEMM on the warp-level tensor cores (`mma.sync`).
//!
//! A block owns a `BM` x `BN` tile of the result, and each warp `16 TM` x `8 TN` of that. With `K_GROUPS` over 1, that
//! many groups of warps each cover the whole tile, share out the steps of K (sliced-K), and add their accumulators at
//! the end. Slices (k-tiles) of A and W, `BK` deep, go through a multistage `cp.async` pipeline in shared memory, where
//! each keeps the major axis that it has in global memory.

use super::epilogue::{Epilogue, store_run, whole_runs};
use super::method::Multiplies;
use super::options::matrix_of;
use super::{AStack, K, M, N, Number, Options, Stack, Sum, WStack};
use crate::instances;
use inbounds_device::loops;
use inbounds_device::mma::{
    self, Accumulator, FragmentA, FragmentB, Operand, SharedMatrix, SliceStream,
};
use inbounds_device::prelude::*;

/// All that a block can have on a GPU without `cp.async`. Tiles that need more are not built for it.
const SM_75_SHARED_BYTES: usize = 64 << 10;

/// The elements of shared memory that [`mma_gemm`] needs: for its stages, and then for each K group's accumulators.
pub const fn shared_len<
    T: Operand + Number,
    const PARTS: usize,
    const BM: usize,
    const BN: usize,
    const BK: usize,
    const K_GROUPS: usize,
    const THREADS: usize,
    const STAGES: usize,
>() -> usize {
    let slices = SliceStream::<T, BM, BK, THREADS>::LEN + SliceStream::<T, BN, BK, THREADS>::LEN;
    let ring = STAGES * PARTS * slices;
    let sums = K_GROUPS * BM * (BN * size_of::<T::Sum>() + 16) / size_of::<T>();
    if ring > sums { ring } else { sums }
}

/// `activation(alpha A W + beta out + bias)` into `out`, or else split-K partial sums into `partial` if `O` is too
/// narrow for them. Operands of `T` are multiplied as `F`.
///
/// If `PARTS` is 1, A and W are as given. If it is 3, each is the sum of three `bf16` parts, which
/// [`repack`](super::repack()) has made. A thread stores `RUN` consecutive elements at a time.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, dependent_launch, instances = instances::mma_gemm)]
pub fn mma_gemm<
    T: Operand + Number,
    F: Multiplies<T>,
    O: Number<Sum = T::Sum>,
    const PARTS: usize,
    const RUN: usize,
    const BM: usize,
    const BN: usize,
    const BK: usize,
    const TM: usize,
    const TN: usize,
    const K_GROUPS: usize,
    const THREADS: usize,
    const STAGES: usize,
    const BLOCKS: usize,
>(
    a: View<T, (AStack, M, K)>,
    w: View<T, (WStack, N, K)>,
    options: ByValue<Options>,
    scales: ByValue<[T::Sum; 2]>,
    column_bias: Option<View<O, N>>,
    row_bias: Option<View<O, M>>,
    out: Option<TileMut<O, (Stack, M, N), Tile3<1, BM, BN>>>,
    partial: Option<TileMut<T::Sum, (Stack, M, N), Tile3<1, BM, BN>>>,
    shared: SharedSlice<T>,
) {
    const { assert!(THREADS == warp::SIZE * K_GROUPS * (BM / 16 / TM) * (BN / 8 / TN)) };
    const { assert!(BK.is_multiple_of(K_GROUPS * T::DEPTH) && THREADS.is_multiple_of(BN / RUN)) };
    if const {
        let len = shared_len::<T, PARTS, BM, BN, BK, K_GROUPS, THREADS, STAGES>();
        let is_built = mma::is_built::<F>()
            && (pipeline::IS_ASYNC || len * size_of::<T>() <= SM_75_SHARED_BYTES);
        assert!(
            !is_built
                || pipeline::IS_ASYNC
                || PARTS == 1 && BK.is_multiple_of(2 * K_GROUPS * T::DEPTH)
        );
        !is_built
    } {
        mma::omit();
    }

    let partial = partial.filter(|_| size_of::<O>() < size_of::<T::Sum>());

    // 1. Find this block's rows of A and columns of W, within its split-K range, and this warp's place in the tile.
    let ((number, m, n), ByValue(options)) = match (&out, &partial) {
        (Some(tile), _) => (tile.origin(), options),
        (None, Some(tile)) => (tile.origin(), options),
        (None, None) => return,
    };
    let (product, k) = options.locate(number);
    let a_strip = |part| {
        matrix_of::<PARTS, _, _, _, _, _>(a, part, product)
            .window((m, k), (M(BM), K(options.depth)))
    };
    let w_strip = |part| {
        matrix_of::<PARTS, _, _, _, _, _>(w, part, product)
            .window((n, k), (N(BN), K(options.depth)))
    };
    let mut a_streams = per_part::<_, PARTS>(
        #[inline(always)]
        |part| SliceStream::<T, BM, BK, THREADS>::new(a_strip(part)),
    );
    let mut w_streams = per_part::<_, PARTS>(
        #[inline(always)]
        |part| SliceStream::<T, BN, BK, THREADS>::new(w_strip(part)),
    );
    let slices = a_strip(0).shape().1.0.div_ceil(BK) as u32;
    let (across, down) = (BN / 8 / TN, BM / 16 / TM);
    let (k_group, row, col) = (
        warp::index() / (across * down),
        warp::index() / across % down * 16 * TM,
        warp::index() % across * 8 * TN,
    );
    let shared =
        shared.first(const { shared_len::<T, PARTS, BM, BN, BK, K_GROUPS, THREADS, STAGES>() });
    let offsets = |stage: u32, part: usize| {
        let (a_len, w_len) =
            (SliceStream::<T, BM, BK, THREADS>::LEN, SliceStream::<T, BN, BK, THREADS>::LEN);
        let stage = stage.min(STAGES as u32 - 1);
        let start = (stage * (PARTS * (a_len + w_len)) as u32) as usize + part * (a_len + w_len);
        (start, start + a_len)
    };

    // 2. Prologue: start loading all stages but one, and prefetch this thread's bias for the epilogue.
    for stage in loops::below(STAGES - 1) {
        if (stage as u32) < slices {
            unroll!(part in 0..PARTS => {
                a_streams[part].copy_next(shared, offsets(stage as u32, part).0);
                w_streams[part].copy_next(shared, offsets(stage as u32, part).1);
            });
        }
        pipeline::commit();
    }
    let epilogue = Epilogue::new(options, scales, column_bias, row_bias);
    let first = thread::index() % (BN / RUN) * RUN;
    // A large tile has no registers to spare for the prefetch, and runs long enough not to need it.
    let prefetches_bias = const { BM * BN * size_of::<T::Sum>() <= 64 * THREADS };
    let prefetched = prefetches_bias.then(|| epilogue.load_column_bias::<RUN>(n + first));

    // 3. Mainloop over K. Each iteration multiplies the oldest slice, and interleaves the `cp.async`s that refill the
    // free stage with those `mma.sync`s.
    let (mut sums, mut write_stage) = ([Accumulator::zero(); 2], STAGES as u32 - 1);
    for _ in 0..slices {
        // After this barrier, every warp has finished reading the free stage.
        wait_for_oldest::<STAGES>();
        let a_copies = per_part::<_, PARTS>(
            #[inline(always)]
            |part| a_streams[part].prepare_next(shared, offsets(write_stage, part).0),
        );
        let w_copies = per_part::<_, PARTS>(
            #[inline(always)]
            |part| w_streams[part].prepare_next(shared, offsets(write_stage, part).1),
        );
        write_stage = if write_stage + 1 == STAGES as u32 { 0 } else { write_stage + 1 };
        let a = per_part::<_, PARTS>(
            #[inline(always)]
            |part| a_streams[part].slice(shared, offsets(write_stage, part).0),
        );
        let w = per_part::<_, PARTS>(
            #[inline(always)]
            |part| w_streams[part].slice(shared, offsets(write_stage, part).1).transposed(),
        );
        // A step loads its fragments from shared memory (`ldmatrix`), and multiplies them.
        macro_rules! fragments {
            ($step:expr) => {{
                let k = ($step * K_GROUPS + k_group) * T::DEPTH;
                (
                    per_part::<_, PARTS>(
                        #[inline(always)]
                        |part| FragmentA::<T, TM>::load(a[part], row, k),
                    ),
                    per_part::<_, PARTS>(
                        #[inline(always)]
                        |part| FragmentB::<T, TN>::load(w[part], k, col),
                    ),
                )
            }};
        }
        let steps = BK / K_GROUPS / T::DEPTH;
        if pipeline::IS_ASYNC {
            unroll!(step in 0..BK / K_GROUPS / T::DEPTH => {
                let (a, w) = fragments!(step);
                if step == 0 {
                    unroll!(part in 0..PARTS => _ = a_copies[part].start());
                }
                if step == usize::from(steps > 1) {
                    unroll!(part in 0..PARTS => _ = w_copies[part].start());
                }
                F::step(&mut sums, &a, &w, &options);
            });
        } else {
            // The slices wait in registers meanwhile. If the steps were no loop, ptxas would store them first.
            let _in_flight = (a_copies[0].start(), w_copies[0].start());
            for first in loops::every(0, 2, steps * slices.min(1) as usize) {
                unroll!(step in 0..2 => {
                    let (a, w) = fragments!((first + step) % steps);
                    F::step(&mut sums, &a, &w, &options);
                });
            }
        }
        pipeline::commit();
    }

    // 4. Stage the accumulators in the pipeline's shared memory, so that the block can reduce over its K groups and
    // make coalesced stores.
    let first = loops::thread_index() % (BN / RUN) * RUN;
    let biases = prefetched.unwrap_or_else(|| epilogue.load_column_bias(n + first));
    block::sync();
    let group_sums = shared.reuse_as::<[[Padded<[T::Sum; BN]>; BM]; K_GROUPS]>();
    sums[0].zip(&sums[1], F::total::<PARTS>).store(
        SharedMatrix::<_, BM, BN>::new(group_sums.at(k_group)),
        row,
        col,
    );
    block::sync();

    // 5. Epilogue. Each thread owns `RUN` columns, and strides down the rows.
    let total = |row: usize| {
        let mut total = group_sums.at(0).at(row).get_vector::<RUN>(first);
        unroll!(k_group in 0..K_GROUPS - 1 => {
            let more = group_sums.at(k_group + 1).at(row).get_vector::<RUN>(first);
            unroll!(i in 0..RUN => total[i] = total[i].plus(more[i]));
        });
        total
    };
    let (top, step) = (loops::thread_index() / (BN / RUN), THREADS / (BN / RUN));
    if let Some(own_columns) = columns::<_, RUN, BM, BN>(out, first) {
        match whole_runs::<_, RUN>(own_columns).filter(|_| epilogue.is_plain()) {
            Some(own_columns) => write_rows::<_, RUN, BM>(
                own_columns,
                top,
                step,
                #[inline(always)]
                |row| epilogue.apply_plain(total(row), biases),
            ),
            None => {
                for row in loops::every(top, step, own_columns.shape().0.0).map(|row| row % BM) {
                    epilogue.write(own_columns, M(row), m + row, total(row), biases);
                }
            }
        }
    }
    if let Some(own_columns) = columns::<_, RUN, BM, BN>(partial, first) {
        for row in loops::every(top, step, own_columns.shape().0.0).map(|row| row % BM) {
            store_run(own_columns, M(row), total(row));
        }
    }
}

/// The `RUN` columns of `tile` from `first` on, if it has any.
#[inline(always)]
fn columns<'a, T: Element, const RUN: usize, const BM: usize, const BN: usize>(
    tile: Option<TileMut<'a, T, (Stack, M, N), Tile3<1, BM, BN>>>,
    first: usize,
) -> Option<ViewMut<'a, T, (M, N)>> {
    let matrix = tile.filter(|tile| tile.contains((Stack(0), M(0), N(first))))?.at(Stack(0));
    Some(matrix.window((M(0), N(first)), (M(BM), N(RUN))))
}

/// Sets every `step`th row of `out` from `top` on to its `values`, with several in flight.
#[inline(always)]
fn write_rows<T: Element, const RUN: usize, const BM: usize>(
    out: ViewMut<T, (M, N), Aligned>,
    top: usize,
    step: usize,
    values: impl Fn(usize) -> [T; RUN],
) {
    const BATCH: usize = 4;
    let M(rows) = out.shape().0;
    for first in loops::every(top, BATCH * step, rows) {
        unroll!(i in 0..BATCH => if i * step < BM {
            let row = first + i * step;
            let run = values(row % BM);
            if row < rows {
                out.set_vector((M(row), N(0)), run);
            }
        });
    }
}

/// `make` of each part's number. Unlike `array::from_fn`, it is always unrolled.
#[inline(always)]
fn per_part<X: Copy, const PARTS: usize>(mut make: impl FnMut(usize) -> X) -> [X; PARTS] {
    let mut made = [make(0); PARTS];
    unroll!(part in 0..PARTS - 1 => made[part + 1] = make(part + 1));
    made
}

/// Waits until the oldest stage in flight has arrived for the whole block.
#[inline(always)]
pub(super) fn wait_for_oldest<const STAGES: usize>() {
    const { assert!(2 <= STAGES && STAGES <= 4) };
    match STAGES {
        2 => pipeline::wait::<0>(),
        3 => pipeline::wait::<1>(),
        _ => pipeline::wait::<2>(),
    }
    block::sync();
}
