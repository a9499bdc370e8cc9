//! The product on Hopper's tensor cores.
//!
//! A block stays on its multiprocessor and takes one `BM` x `BN` tile after another. Its producer runs
//! ahead through the slices of A and W, into the next tile, while its consumers multiply and store.

use super::sums::{Bias, activate_all, combine};
use super::{K, M, N, Part, Split};
use inbounds_device::hopper::{BulkView, Consumer, Factor, Pipeline, Stage, Sums, TileQueue};
use inbounds_device::prelude::*;
use inbounds_device::{bf16, f16};

/// `out[s] = activation(A[.., part s] W[part s, ..] + bias)`, as for [`gemm`](super::gemm()). `depth` is
/// a multiple of a slice's.
///
/// With one of `PARTS`, A and W are as given. With three, each is the sum of its parts, which
/// [`repack`](super::repack()) has made.
#[kernel(hopper, threads = 128 + 2 * BM, instances(
    <bf16, bf16, 1, 128, 256, 4>, <bf16, bf16, 1, 128, 128, 6>, <bf16, bf16, 1, 64, 128, 8>,
    <f16, f16, 1, 128, 256, 4>, <f16, f16, 1, 128, 128, 6>, <f16, f16, 1, 64, 128, 8>,
    <bf16, f32, 1, 128, 256, 4>, <bf16, f32, 1, 128, 128, 6>, <bf16, f32, 1, 64, 128, 8>,
    <f16, f32, 1, 128, 256, 4>, <f16, f32, 1, 128, 128, 6>, <f16, f32, 1, 64, 128, 8>,
    <f32, f32, 1, 128, 256, 4>, <f32, f32, 1, 128, 128, 6>, <f32, f32, 1, 64, 128, 8>,
    <bf16, f32, 3, 128, 128, 6>, <bf16, f32, 3, 64, 128, 8>,
))]
#[allow(unsafe_code, reason = "no type shows that a pipeline's threads keep in step")]
pub fn tensor_gemm<
    T: Factor,
    O: Factor,
    const PARTS: usize,
    const BM: usize,
    const BN: usize,
    const STAGES: usize,
>(
    a: BulkView<T, (Part, M, K)>,
    w: BulkView<T, (Part, N, K)>,
    bias: Option<View<O, N>>,
    activation: u32,
    depth: usize,
    out: TileQueue<O, (Split, M, N), BM, BN>,
    pipeline: Pipeline<T, BM, BN, STAGES>,
) {
    let (.., K(inner)) = a.shape();
    let slices =
        |Split(split)| inner.saturating_sub(split * depth).min(depth).div_ceil(T::DEPTH) as u32;

    // SAFETY: every thread comes here. All count the same slices for the tiles of a
    // pair, and a consumer branches only on the arguments, apart from its loads of the bias.
    unsafe { pipeline.start() }.run(
        |ring| {
            for (split, m, n) in out.tiles().map(|tile| tile.origin()) {
                for slice in 0..slices(split) as usize {
                    let k = K(split.0 * depth + slice * T::DEPTH);
                    for part in (0..PARTS).map(Part) {
                        ring.load(a, (part, m, k), w, (part, n, k));
                    }
                }
            }
        },
        |ring| {
            for tile in out.tiles() {
                let (split, _, n) = tile.origin();
                let bias = bias.map(|bias| Bias::<_, BN>::load(bias, n));
                let mut sums = match PARTS {
                    1 => multiply(ring, (a, w), slices(split)),
                    _ => multiply_parts(ring, (a, w), slices(split)),
                };
                if let Some(bias) = bias {
                    bias.add_to(sums.values());
                }
                activate_all::<BN>(activation, sums.values());
                ring.store(&tile, sums.values());
            }
        },
    );
}

type Operands<'a, T> = (BulkView<'a, T, (Part, M, K)>, BulkView<'a, T, (Part, N, K)>);

/// The product of the next `slices`.
#[inline(always)]
fn multiply<T: Factor, const BM: usize, const BN: usize, const STAGES: usize>(
    ring: &mut Consumer<T, BM, BN, STAGES>,
    (a, w): Operands<T>,
    slices: u32,
) -> Sums<BN> {
    let mut sums = Sums::zero();
    for slice in 0..slices {
        let stage = ring.take(a, w);
        ring.add_product(&mut sums, stage.a, stage.w, 0..4);
        // One product stays under way, so that the tensor cores never wait.
        ring.finish::<1>();
        if slice > 0 {
            ring.release();
        }
    }
    ring.finish::<0>();
    if slices > 0 {
        ring.release();
    }
    sums
}

/// As [`multiply`], for operands in a high, a middle and a low part of 8 bits each.
///
/// Six of the nine products reach an `f32`'s last bit. The tensor cores cut their sums towards zero, which
/// is harmless in the five small ones. The product of the high parts leaves them after each step, while
/// they are busy with a small one, and is added up outside with proper rounding.
#[inline(always)]
fn multiply_parts<T: Factor, const BM: usize, const BN: usize, const STAGES: usize>(
    ring: &mut Consumer<T, BM, BN, STAGES>,
    (a, w): Operands<T>,
    slices: u32,
) -> Sums<BN> {
    let (mut total, mut large, mut small) = (Sums::<BN>::zero(), Sums::zero(), Sums::zero());
    let mut carry =
        |large: &mut Sums<BN>| combine::<BN>(total.values(), large.values(), |x, y| x + y);
    for slice in 0..slices {
        let Stage { a: a_high, w: w_high, .. } = ring.take(a, w);
        ring.set_product(&mut large, a_high, w_high, 0..1);
        let Stage { a: a_middle, w: w_middle, .. } = ring.take(a, w);
        ring.add_product(&mut small, a_high, w_middle, 0..4);
        ring.finish::<1>();
        if slice > 0 {
            unroll!(_ in 0..3 => ring.release());
        }
        carry(&mut large);

        ring.set_product(&mut large, a_high, w_high, 1..2);
        ring.add_product(&mut small, a_middle, w_high, 0..4);
        ring.finish::<1>();
        carry(&mut large);

        ring.set_product(&mut large, a_high, w_high, 2..3);
        ring.add_product(&mut small, a_middle, w_middle, 0..4);
        ring.finish::<1>();
        carry(&mut large);

        ring.set_product(&mut large, a_high, w_high, 3..4);
        let Stage { a: a_low, w: w_low, .. } = ring.take(a, w);
        ring.add_product(&mut small, a_high, w_low, 0..4);
        ring.add_product(&mut small, a_low, w_high, 0..4);
        ring.finish::<2>();
        carry(&mut large);
    }
    ring.finish::<0>();
    if slices > 0 {
        unroll!(_ in 0..3 => ring.release());
    }
    // The high parts alone say where the result is infinite or NaN. Infinity times a small part, which can
    // be zero or of either sign, would turn it into NaN.
    combine::<BN>(total.values(), small.values(), |x, y| if x.is_finite() { x + y } else { x });
    total
}
