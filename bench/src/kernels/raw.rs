//! The tutorial's GEMM as it would be written in CUDA C: row-major pointers, and tests only at the edges.

use super::safe::{M, N};
use inbounds::kernel::abi::unchecked::{
    load_global, load_shared, shared_pointer, store_global, store_shared,
};
use inbounds::kernel::prelude::*;

const SIDE: usize = 128;
const DEPTH: usize = 32;
const PADDED: usize = SIDE + 4;

const fn spread(i: usize) -> usize {
    i / 4 * (SIDE / 2) + i % 4
}

/// `c = a b`. The addresses must be those of contiguous matrices of this `size`, `[m, n, k]`, which a
/// launch does not check. `grid` is the result too, and only sets the blocks.
#[kernel(threads = 256, blocks_per_sm = 2)]
pub fn raw_gemm(
    ByValue([a, b, c]): ByValue<[u64; 3]>,
    ByValue(size): ByValue<[u32; 3]>,
    grid: TileMut<f32, (M, N), Tile2<SIDE, SIDE>>,
    a_slice: Shared<[[f32; PADDED]; DEPTH]>,
    b_slice: Shared<[[f32; SIDE]; DEPTH]>,
) {
    let (a, b, c) = (a as *const f32, b as *const f32, c as *mut f32);
    let [rows, cols, inner] = size.map(|extent| extent as usize);
    let (a_slice, b_slice) = (shared_pointer(a_slice), shared_pointer(b_slice));
    let ((M(m), N(n)), me) = (grid.origin(), thread::index());
    let (row, col) = (me / 16 * 4, me % 16 * 4);
    let mut a = a.wrapping_add((m + me / DEPTH) * inner + me % DEPTH);
    let mut b = b.wrapping_add(me / SIDE * cols + n + me % SIDE);
    let (rows_left, has_col) = (rows as i32 - (m + me / DEPTH) as i32, n + me % SIDE < cols);
    let mut sums = [[0.0f32; 8]; 8];

    // SAFETY: the benchmark passes matrices of this size. Each global access tests its row and column, and
    // each shared one lies in its slice.
    unsafe {
        for k in (0..inner as u32).step_by(DEPTH) {
            let (mut from_a, mut from_b) = ([0.0; 16], [0.0; 16]);
            let a_rows = if k + (me % DEPTH) as u32 >= inner as u32 { 0 } else { rows_left };
            let b_rows = if has_col { inner as i32 - (k + (me / SIDE) as u32) as i32 } else { 0 };
            // Or else each of the 32 offsets would hold registers throughout the loop, and spill.
            let [a_step, b_step] = [8 * inner, 2 * cols].map(|step| hint::anchor(step as u32));
            unroll!(i in 0..16 => if 8 * (i as i32) < a_rows {
                from_a[i] = load_global(a.wrapping_add((i as u32 * a_step) as usize));
            });
            unroll!(i in 0..16 => if 2 * (i as i32) < b_rows {
                from_b[i] = load_global(b.wrapping_add((i as u32 * b_step) as usize));
            });
            (a, b) = (a.wrapping_add(DEPTH), b.wrapping_add(DEPTH * cols));
            unroll!(i in 0..16 => {
                store_shared(a_slice.wrapping_add(me % DEPTH * PADDED + me / DEPTH + 8 * i), from_a[i]);
                store_shared(b_slice.wrapping_add((me / SIDE + 2 * i) * SIDE + me % SIDE), from_b[i]);
            });
            block::sync();

            unroll!(step in 0..DEPTH => {
                let (a, b) = (a_slice.wrapping_add(step * PADDED + row), b_slice.wrapping_add(step * SIDE + col));
                let left: [[f32; 4]; 2] = [load_shared(a), load_shared(a.wrapping_add(spread(4)))];
                let right: [[f32; 4]; 2] = [load_shared(b), load_shared(b.wrapping_add(spread(4)))];
                unroll!(i in 0..8 => unroll!(j in 0..8 => {
                    sums[i][j] = left[i / 4][i % 4].mul_add(right[j / 4][j % 4], sums[i][j]);
                }));
            });
            block::sync();
        }

        unroll!(i in 0..8 => unroll!(j in 0..8 => {
            let (m, n) = (m + row + spread(i), n + col + spread(j));
            if m < rows && n < cols {
                store_global(c.wrapping_add(m * cols + n), sums[i][j]);
            }
        }));
    }
}
