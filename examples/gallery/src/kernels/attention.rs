//! Dao's FlashAttention-2, forward: two products on the tensor cores with a running softmax between them. It needs sm_80.

use inbounds_runtime::kernel::mma::{Accumulator, FragmentA, FragmentB, PerRow, SharedMatrix};
use inbounds_runtime::kernel::{instances, pipeline::TileStream, prelude::*};
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Error, ErrorKind, Result, Tensor, TensorView, copy};

/// A block has 128 queries, a thread for each, and takes 64 keys at a time.
const QUERIES: usize = 128;
const KEYS: usize = 64;

axes!(pub Head, pub Query, pub Key, pub Depth, pub Value);

instances! {
    /// For keys up to `DEPTH` long. A block makes `WIDTH` columns of the result, in `N` tiles of 8.
    pub sizes = [{ DEPTH: 64, WIDTH: 64, N: 8 }, { DEPTH: 128, WIDTH: 128, N: 16 }, { DEPTH: 256, WIDTH: 128, N: 16 }];
}

/// `softmax(scale q kᵀ) v`. Each warp has 32 queries.
#[kernel(threads = QUERIES, blocks_per_sm = 2, instances = sizes)]
pub fn attend<const DEPTH: usize, const WIDTH: usize, const N: usize>(
    q: View<bf16, (Head, Query, Depth), Aligned>,
    k: View<bf16, (Head, Key, Depth), Aligned>,
    v: View<bf16, (Head, Key, Value), Aligned>,
    scale: f32,
    is_causal: bool,
    out: TileMut<bf16, (Head, Query, Value), Tile3<1, QUERIES, WIDTH>, Aligned>,
    q_tile: Shared<[Padded<[bf16; DEPTH]>; QUERIES]>,
    k_tile: Shared<[Padded<[bf16; DEPTH]>; KEYS]>,
    v_tile: Shared<[Padded<[bf16; WIDTH]>; KEYS]>,
) {
    // 1. Start to load the queries and the first keys.
    let ((head, query, value), Key(keys)) = (out.origin(), k.shape().1);
    let q = q.at(head).window((query, Depth(0)), (Query(QUERIES), Depth(DEPTH)));
    let v = v.at(head).window((Key(0), value), (Key(keys), Value(WIDTH)));
    let mut k_stream = TileStream::<_, _, DEPTH, QUERIES>::new(k.at(head));
    let mut v_stream = TileStream::<_, _, WIDTH, QUERIES>::new(v);
    TileStream::<_, _, DEPTH, QUERIES>::new(q).copy_next(q_tile);
    k_stream.copy_next(k_tile);
    let (q, k, v) = (
        SharedMatrix::<_, QUERIES, DEPTH>::new(q_tile),
        SharedMatrix::<_, KEYS, DEPTH>::new(k_tile),
        SharedMatrix::<_, KEYS, WIDTH>::new(v_tile),
    );
    let arrive = || {
        pipeline::commit();
        pipeline::wait::<0>();
        block::sync();
    };

    let (row, scale) = (32 * warp::index(), scale * core::f32::consts::LOG2_E);
    let (mut sums, mut largest, mut total) =
        (Accumulator::<f32, 2, N>::zero(), PerRow::splat(f32::MIN), PerRow::splat(0.0));
    for key in (0..if is_causal { keys.min(query.0 + QUERIES) } else { keys }).step_by(KEYS) {
        // 2. Scores = Q Kᵀ, while the values arrive.
        arrive();
        v_stream.copy_next(v_tile);
        let mut scores = Accumulator::<f32, 2, { KEYS / 8 }>::zero();
        unroll!(i in 0..DEPTH / 16 => {
            scores.add_product(&FragmentA::load(q, row, 16 * i), &FragmentB::load(k.transposed(), 16 * i, 0));
        });
        arrive();
        k_stream.copy_next(k_tile);

        // 3. Mask the keys past the end, and those past the query.
        if key + KEYS > keys || is_causal && key + KEYS > query.0 {
            let last = (keys - key).min(KEYS) as i32 - 1;
            let diagonal = if is_causal {
                (query.0 + QUERIES - key).min(2 * QUERIES) as i32 - QUERIES as i32
            } else {
                last
            };
            scores = scores.map(|score, [i, j]| {
                if j as i32 <= last.min(diagonal + (row + i) as i32) {
                    score
                } else {
                    f32::NEG_INFINITY
                }
            });
        }

        // 4. Softmax: weigh by the distance below the largest score so far, and shrink the earlier sums to match.
        let new = largest.zip(&scores.reduce_rows(f32::max), |old, score| old.max(score * scale));
        let shrink = largest.zip(&new, |old, new| fast::exp2(old - new));
        let weights = scores.zip_rows(&new, |score, new| fast::exp2(score.mul_add(scale, -new)));
        total = total
            .zip(&shrink, |total, by| total * by)
            .zip(&weights.reduce_rows(|a, b| a + b), |a, b| a + b);
        (sums, largest) = (sums.zip_rows(&shrink, |sum, by| sum * by), new);

        // 5. Sums += weights V, while the next keys arrive.
        unroll!(i in 0..KEYS / 16 => sums.add_product(&weights.to_fragment::<bf16>(i), &FragmentB::load(v, 16 * i, 0)));
    }
    arrive();
    let share = total.map(|total, _| if keys == 0 { 0.0 } else { fast::recip(total) });
    let (out, rows) = (out.at(Head(0)), out.shape().1.0);
    sums.zip_rows(&share, |sum, share| bf16::round_from(sum * share))
        .write(out.window((Query(row.min(rows)), Value(0)), out.shape()));
}

/// `softmax(q kᵀ / sqrt(depth)) v` for arrays of `[heads, tokens, depth]`. If `is_causal`, query `i` sees the keys up to `i`.
///
/// Keys are at most 256 long.
#[cfg(not(target_arch = "nvptx64"))]
pub fn attention(
    q: TensorView<bf16, 3>,
    k: TensorView<bf16, 3>,
    v: TensorView<bf16, 3>,
    is_causal: bool,
) -> Result<Tensor<bf16, 3>> {
    let (device, [heads, queries, depth], width) = (q.device(), q.shape(), v.shape()[2]);
    if depth > 256 || depth != k.shape()[2] {
        let message = format!(
            "attention: q is {:?} and k is {:?}: they must have one depth, up to 256",
            q.shape(),
            k.shape()
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let launch = |[q, k, v]: [TensorView<bf16, 3>; 3]| {
        let (mut out, scale) =
            (device.unwritten([heads, queries, v.shape()[2]])?, 1.0 / (depth.max(1) as f32).sqrt());
        sizes!(=> if depth <= DEPTH {
            return device.launch(attend::<DEPTH, WIDTH, N>, (q, k, v, scale, is_causal, out.view_mut())).map(|()| out);
        });
        unreachable!("the last size takes the rest")
    };
    if [q, k, v].iter().all(|x| x.is_aligned()) {
        return launch([q, k, v]);
    }
    // The kernel wants rows of whole 16 bytes. Columns of zeros change no product.
    let [q, k, v] = [q, k, v].map(|x| -> Result<_> {
        let [heads, tokens, len] = x.shape();
        let mut padded = device.zeros([heads, tokens, len.next_multiple_of(8)])?;
        copy(x, padded.view_mut().slice(2, ..len)?).map(|()| padded)
    });
    launch([q?.view(), k?.view(), v?.view()])?.view().slice(2, ..width)?.to_tensor()
}
