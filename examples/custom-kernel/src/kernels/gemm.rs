//! Step 5: a tile of sums in registers.

use inbounds_runtime::kernel::prelude::*;

axes!(pub M, pub N, pub K);

/// A block takes `SIDE` x `SIDE` of the result, in slices of the inner axis that are `DEPTH` deep.
const SIDE: usize = 128;
const DEPTH: usize = 32;

/// How far a thread's `i`-th row or column is from its first: it has two runs of four.
const fn spread(i: usize) -> usize {
    i / 4 * (SIDE / 2) + i % 4
}

/// `c = a b`. Each thread has 8 x 8 sums.
#[kernel(threads = 256, blocks_per_sm = 2)]
pub fn gemm(
    a: View<f32, (M, K)>,
    b: View<f32, (K, N)>,
    c: TileMut<f32, (M, N), Tile2<SIDE, SIDE>>,
    a_slice: Shared<[Padded<[f32; SIDE]>; DEPTH]>,
    b_slice: Shared<[[f32; SIDE]; DEPTH]>,
) {
    let ((m, n), (_, K(inner)), me) = (c.origin(), a.shape(), thread::index());
    let (row, col) = (me / 16 * 4, me % 16 * 4);
    let mut sums = [[0.0f32; 8]; 8];
    let b_column = b.line::<K>((K(me / SIDE), n + me % SIDE), 0).step_by(2);

    for k in (0..inner).step_by(DEPTH) {
        // Each thread fetches 16 elements of each slice, with zeros past the edges.
        let a_column = a.line::<M>((m + me / DEPTH, K(k + me % DEPTH)), 0).step_by(8);
        let from_a: [f32; 16] = a_column.get_first();
        let from_b: [f32; 16] = b_column.line::<K>(K(k / 2), 0).get_first();
        unroll!(i in 0..16 => {
            a_slice.at(me % DEPTH).at(me / DEPTH + 8 * i).set(from_a[i]);
            b_slice.at(me / SIDE + 2 * i).at(me % SIDE).set(from_b[i]);
        });
        block::sync();

        unroll!(step in 0..DEPTH => {
            let (a, b) = (a_slice.at(step), b_slice.at(step));
            let left = [a.get_vector::<4>(row), a.get_vector(row + spread(4))];
            let right = [b.get_vector::<4>(col), b.get_vector(col + spread(4))];
            unroll!(i in 0..8 => unroll!(j in 0..8 => {
                sums[i][j] = left[i / 4][i % 4].mul_add(right[j / 4][j % 4], sums[i][j]);
            }));
        });
        block::sync();
    }

    unroll!(i in 0..8 => unroll!(j in 0..8 => {
        let place = (M(row + spread(i)), N(col + spread(j)));
        if c.contains(place) {
            c.set(place, sums[i][j]);
        }
    }));
}
