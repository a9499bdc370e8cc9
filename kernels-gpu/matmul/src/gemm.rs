//! The register-tiled GEMM on CUDA cores (SIMT).
//!
//! A block owns a `BM` x `BN` tile of the result, and each thread `TM` x `TN` of that, in registers. Slices (k-tiles)
//! of A and W, `BK` deep, go through a multistage `cp.async` pipeline in shared memory. Both are stored with K
//! outermost, whatever their layout, so one mainloop serves every layout.

use super::epilogue::Epilogue;
use super::mma_gemm::wait_for_oldest;
use super::options::matrix_of;
use super::{AStack, K, M, N, Number, Options, Stack, Sum, WStack};
use crate::instances;
use bytemuck::Zeroable;
use inbounds_device::loops;
use inbounds_device::pipeline::TileStream;
use inbounds_device::prelude::*;

/// The pipeline's stages: one is in use while the others are being loaded.
const STAGES: usize = 3;
/// A thread's rows and columns come in runs of this many consecutive ones: a 16-byte vector of `f32`.
const RUN: usize = 4;
/// The lanes of a warp form this grid, rows by columns.
const LANES: [usize; 2] = [4, 8];

/// `out = activation(alpha A W + beta out + bias)`. For a 16-bit result, A and W come widened.
///
/// `BLOCKS` blocks share an SM. A slice's copies are spread over `SPREAD` steps of K, which helps a block that has too
/// few warps to hide a burst of them.
#[doc(alias("sgemm", "dgemm", "simt"))]
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, instances = instances::gemm)]
pub fn gemm<
    T: Number,
    L: Alignment,
    const BM: usize,
    const BN: usize,
    const BK: usize,
    const TM: usize,
    const TN: usize,
    const THREADS: usize,
    const BLOCKS: usize,
    const SPREAD: usize,
>(
    a: View<T::Sum, (AStack, M, K)>,
    w: View<T::Sum, (WStack, K, N), L>,
    options: ByValue<Options>,
    scales: ByValue<[T::Sum; 2]>,
    column_bias: Option<View<T, N>>,
    row_bias: Option<View<T, M>>,
    out: TileMut<T, (Stack, M, N), Tile3<1, BM, BN>>,
    a_ring: Shared<[[Padded<[T::Sum; BM]>; BK]; STAGES]>,
    w_ring: Shared<[[Padded<[T::Sum; BN]>; BK]; STAGES]>,
) {
    const { assert!(THREADS * TM * TN == BM * BN && 0 < SPREAD && SPREAD < BK) };
    const { assert!(BM.is_multiple_of(TM * LANES[0]) && BN.is_multiple_of(TN * LANES[1])) };

    // 1. Find this block's rows of A and columns of W, within its split-K range, and this thread's place in the tile.
    let ((number, m, n), ByValue(options)) = (out.origin(), options);
    let ((product, k), depth) = (options.locate(number), K(options.depth));
    let a =
        matrix_of::<1, _, _, _, _, _>(a, 0, product).transposed().window((k, m), (depth, M(BM)));
    let w = matrix_of::<1, _, _, _, _, _>(w, 0, product).window((k, n), (depth, N(BN)));
    let mut a_stream = TileStream::<_, _, BM, THREADS>::new(a);
    let mut w_stream = TileStream::<_, _, BN, THREADS>::new(w);
    let tile = ThreadTile::new::<BN, TM, TN>();

    // 2. Prologue: start loading all stages but one, and wait for the first.
    unroll!(stage in 0..STAGES - 1 => {
        a_stream.copy_next(a_ring.at(stage));
        w_stream.copy_next(w_ring.at(stage));
        pipeline::commit();
    });
    wait_for_oldest::<STAGES>();

    // 3. Mainloop over K, one slice an iteration. Registers are double-buffered: each step reads the next step's
    // operands from shared memory before it multiplies its own.
    let mut sums = [[T::Sum::zeroed(); TN]; TM];
    let (mut stage, mut write_stage) = (0, STAGES - 1);
    let mut next = tile.operands::<_, BM, BN, TM, TN>(a_ring.at(0).at(0), w_ring.at(0).at(0));
    let (K(inner), _) = a.shape();
    for _ in 0..inner.div_ceil(BK) {
        unroll!(k in 0..BK => {
            let (column, row) = next;
            if k == BK - 1 {
                wait_for_oldest::<STAGES>();
                (stage, write_stage) = ((stage + 1) % STAGES, stage);
            }
            let step = (k + 1) % BK;
            next = tile.operands(a_ring.at(stage).at(step), w_ring.at(stage).at(step));
            if k < SPREAD {
                // Refill the free stage. Every thread finished reading it before the last barrier.
                a_stream.copy_part(a_ring.at(write_stage), k, SPREAD);
                w_stream.copy_part(w_ring.at(write_stage), k, SPREAD);
            }
            if k + 1 == SPREAD {
                pipeline::commit();
            }
            outer_product(&mut sums, column, row, &options);
        });
    }
    pipeline::wait::<0>();

    // 4. Epilogue, straight from registers to global memory.
    let (out, corner) = (out.at(Stack(0)), (M(tile.row), N(tile.col)));
    if out.contains(corner) {
        let epilogue = Epilogue::new(options, scales, column_bias, row_bias);
        store(sums, epilogue, (m + tile.row, n + tile.col), out.window(corner, (M(BM), N(BN))));
    }
}

/// `sums += column row`.
///
/// The order is serpentine across the shorter side, so that each FMA shares an operand with the one before. Of the
/// orders measured, this leaves the fewest register bank conflicts.
#[inline(always)]
fn outer_product<T: Sum, const TM: usize, const TN: usize>(
    sums: &mut [[T; TN]; TM],
    column: [T; TM],
    row: [T; TN],
    options: &Options,
) {
    unroll!(outer in 0..if TN > TM { TN } else { TM } => {
        unroll!(step in 0..if TN > TM { TM } else { TN } => {
            let inner = if outer.is_multiple_of(2) { step } else { TM.min(TN) - 1 - step };
            let (i, j) = if TN > TM { (inner, outer) } else { (outer, inner) };
            let (a, w) = (column[i].conjugate_if(options.conjugates(0)), row[j].conjugate_if(options.conjugates(1)));
            sums[i][j] = a.fma(w, sums[i][j]);
        });
    });
}

/// A thread's first row and column in its block's tile.
#[derive(Clone, Copy)]
struct ThreadTile {
    row: usize,
    col: usize,
}

impl ThreadTile {
    #[inline(always)]
    fn new<const BN: usize, const TM: usize, const TN: usize>() -> Self {
        let (warp_rows, warp_cols) = (TM * LANES[0], TN * LANES[1]);
        let (warp, lane, warps_across) = (warp::index(), warp::lane(), BN / warp_cols);
        // Each four lanes form a 2 x 2 square, so they read only two addresses of each operand, which shared memory
        // broadcasts at once.
        let (lane_row, lane_col) = (lane / 16 * 2 + lane % 2, lane % 16 / 2);
        Self {
            row: warp / warps_across * warp_rows + lane_row * RUN,
            col: warp % warps_across * warp_cols + lane_col * RUN,
        }
    }

    /// This thread's share of one column of A and one row of W.
    #[inline(always)]
    fn operands<T: Element, const BM: usize, const BN: usize, const TM: usize, const TN: usize>(
        self,
        a: Shared<Padded<[T; BM]>>,
        w: Shared<Padded<[T; BN]>>,
    ) -> ([T; TM], [T; TN]) {
        let (mut column, mut row) = ([T::zeroed(); TM], [T::zeroed(); TN]);
        unroll!(i in 0..TM / RUN => column.as_chunks_mut().0[i] = a.get_vector::<RUN>(self.row + row_offset(i * RUN)));
        unroll!(j in 0..TN / RUN => row.as_chunks_mut().0[j] = w.get_vector::<RUN>(self.col + col_offset(j * RUN)));
        (column, row)
    }
}

/// How far a thread's `i`-th row is from its first. The lanes' runs interleave.
#[inline(always)]
fn row_offset(i: usize) -> usize {
    i / RUN * RUN * LANES[0] + i % RUN
}

/// How far a thread's `j`-th column is from its first.
#[inline(always)]
fn col_offset(j: usize) -> usize {
    j / RUN * RUN * LANES[1] + j % RUN
}

/// Writes a thread's result. `out` starts at its first element, which is `corner` of the matrix. What lies past the
/// edges is left out.
#[inline(always)]
fn store<T: Number, const TM: usize, const TN: usize>(
    mut sums: [[T::Sum; TN]; TM],
    epilogue: Epilogue<T>,
    corner: (M, N),
    out: ViewMut<T, (M, N)>,
) {
    unroll!(j in 0..TN / RUN => {
        let biases = epilogue.load_column_bias::<RUN>(corner.1 + col_offset(j * RUN));
        unroll!(i in 0..TM => epilogue.scale(&mut sums[i].as_chunks_mut().0[j], biases));
    });
    // The loop stays rolled, to keep the code small. Registers need constant indices, so each iteration takes `sums[0]`
    // and shifts the other rows down.
    for m in (0..TM).map(row_offset).map(M).take_while(|&m| m < out.shape().0) {
        let (row, values) = (out.at(m), sums[0]);
        unroll!(i in 0..TM - 1 => sums[i] = sums[i + 1]);
        // The anchor keeps the scalar path's addresses from being hoisted out of the loop, where they would hold
        // registers.
        let run =
            |j: usize| row.window(N(loops::anchor(col_offset(j * RUN))).min(row.shape()), N(RUN));
        let values = epilogue.finish(
            corner.0 + m.0,
            values,
            #[inline(always)]
            || {
                let mut old = [T::zeroed(); TN];
                unroll!(j in 0..TN / RUN => old.as_chunks_mut().0[j] = run(j).get_first::<RUN>());
                old
            },
        );
        // Vectorised stores if the row is aligned and whole, else predicated scalar ones.
        match row.aligned() {
            Some(row) if row.contains(N(col_offset(TN - 1))) => unroll!(j in 0..TN / RUN => {
                row.set_vector(N(col_offset(j * RUN)), values.as_chunks::<RUN>().0[j]);
            }),
            _ => unroll!(j in 0..TN / RUN => run(j).set_first(values.as_chunks::<RUN>().0[j])),
        }
    }
}
