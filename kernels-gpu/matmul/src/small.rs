//! Batched GEMM of small matrices, straight from global memory.
//!
//! A block takes several whole matrices, and each thread a square register tile of one result. The threads of a matrix
//! read the same few cache lines, so shared memory would gain nothing.

use super::epilogue::Epilogue;
use super::options::matrix_of;
use super::{AStack, K, M, N, Number, Options, Stack, Sum, WStack};
use crate::instances;
use bytemuck::Zeroable;
use inbounds_device::index::Axis;
use inbounds_device::loops;
use inbounds_device::prelude::*;

/// The threads in a block.
pub const THREADS: usize = 128;
/// The side of a thread's square, and the depth of a step.
pub const SIDE: usize = 4;

/// `out = activation(alpha A W + beta out + bias)`. A tile has at most `THREADS` squares. If `L` is `Aligned`, the
/// operands' rows are multiples of `SIDE` long.
#[kernel(threads = THREADS, instances = instances::small_gemm)]
pub fn small_gemm<T: Number, L: Alignment>(
    a: View<T, (AStack, M, K), L>,
    w: View<T, (WStack, K, N), L>,
    options: ByValue<Options>,
    scales: ByValue<[T::Sum; 2]>,
    column_bias: Option<View<T, N>>,
    row_bias: Option<View<T, M>>,
    out: TileMut<T, (Stack, M, N)>,
) {
    // 1. This thread's matrix, and its square in that.
    let ((Stack(matrices), M(rows), N(cols)), ByValue(options)) = (out.shape(), options);
    let [down, across] = [rows, cols].map(|side| (side.div_ceil(SIDE) as u32).max(1));
    let (strip, thread) = (thread::index() as u32 / across, thread::index() as u32);
    let (matrix, m, n) = (
        (strip / down) as usize,
        M((strip % down) as usize * SIDE),
        N((thread % across) as usize * SIDE),
    );
    if matrix >= matrices {
        return;
    }
    let product = out.origin().0.0 + matrix;
    let (_, _, inner) = a.shape();
    let a = matrix_of::<1, _, _, _, _, _>(a, 0, product).window((m, K(0)), (M(SIDE), inner));
    let w = matrix_of::<1, _, _, _, _, _>(w, 0, product).window((K(0), n), (inner, N(SIDE)));

    // 2. Mainloop over K: load a square of each operand into registers, and multiply them.
    let mut sums = [[T::Sum::zeroed(); SIDE]; SIDE];
    for k in loops::every(0, SIDE, inner.0).map(K) {
        let (a, w) = (
            square(a, (M(0), k), options.conjugates(0)),
            square(w, (k, N(0)), options.conjugates(1)),
        );
        unroll!(step in 0..SIDE => unroll!(i in 0..SIDE => unroll!(j in 0..SIDE => {
            sums[i][j] = a[i][step].fma(w[step][j], sums[i][j]);
        })));
    }

    // 3. Epilogue. The loop stays rolled, to keep the code small. Registers need constant indices, so each iteration
    // takes `sums[0]` and shifts the other rows down.
    let epilogue = Epilogue::new(options, scales, column_bias, row_bias);
    let (own_square, biases) =
        (out.at(Stack(matrix)).window((m, n), (M(SIDE), N(SIDE))), epilogue.load_column_bias(n));
    for row in loops::below(own_square.shape().0.0) {
        epilogue.write(own_square, M(row), m + row, sums[0], biases);
        unroll!(i in 0..SIDE - 1 => sums[i] = sums[i + 1]);
    }
}

/// The elements of `matrix` from `corner` on, with zeros past its edges.
#[inline(always)]
fn square<T: Number, R: Axis, C: Axis, L: Alignment>(
    matrix: View<T, (R, C), L>,
    (top, left): (R, C),
    conjugates: bool,
) -> [[T::Sum; SIDE]; SIDE] {
    let mut square = [[T::Sum::zeroed(); SIDE]; SIDE];
    unroll!(i in 0..SIDE => {
        let start = (R::from(top.into() + i), left);
        let run: [T; SIDE] = match matrix.aligned().filter(|_| L::ALIGNED) {
            Some(matrix) if matrix.contains(start) => matrix.get_vector(start),
            Some(_) => Zeroable::zeroed(),
            None => matrix.line::<C>(start, 1).get_first(),
        };
        unroll!(j in 0..SIDE => square[i][j] = anchored(run[j].to_sum()).conjugate_if(conjugates));
    });
    square
}

/// Keeps the uses of a loaded `value` out of the branch around its load, where they would serialise the loads.
#[inline(always)]
fn anchored<S: Sum>(mut value: S) -> S {
    let words: &mut [u32] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut value));
    unroll!(i in 0..size_of::<S>() / 4 => words[i] = hint::anchor(words[i]));
    value
}
