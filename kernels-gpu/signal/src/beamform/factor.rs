//! Inverts a covariance's Cholesky factor in place, and solves with the result.

use super::triangle::{SharedTile, TILE, Tile, Triangle, locate, tiles};
use super::{C, ONE, ZERO, is_positive};
use inbounds_device::loops::{anchor, below, every, share, thread_index};
use inbounds_device::prelude::*;

/// Replaces `R` with `W`, where `W (R + d I) W^H = I` and `d` is `loading` times the mean of the
/// diagonal. Returns whether every pivot that this thread saw was positive, and ends with a barrier.
///
/// This is blocked Gaussian elimination on the augmented matrix `[R | I]`, in place: each column of `W` overwrites the
/// column of `R` that its step eliminates. `line` has a tile for each column.
#[inline(always)]
pub(super) fn invert<const ON_CHIP: bool>(
    triangle: Triangle<ON_CHIP>,
    loading: f64,
    line: SharedSlice<SharedTile>,
) -> bool {
    let (size, side) = (anchor(triangle.size), triangle.side());
    let diagonal = every(thread_index() % warp::SIZE, warp::SIZE, size)
        .map(|at| triangle.tile(at / TILE, at / TILE).get(at % TILE, at % TILE).re);
    let trace = warp::reduce(diagonal.fold(0.0, |sum, entry| sum + entry), |a, b| a + b);
    let (load, mut is_definite) = (loading * trace / f64::from(size as u32), true);
    for step in below(side) {
        // 1. Triangular solve of the pivot block row, into `line`, by the diagonal tile's Cholesky factor. That row
        // holds `W` to the left of the diagonal and `R` to the right.
        for at in share(side * TILE) {
            let (col, j) = (at / TILE, at % TILE);
            let (source, mut column) = (triangle.tile(col.max(step), col.min(step)), [ZERO; TILE]);
            unroll!(i in 0..TILE => {
                let entry = if col < step { source.get(i, j) } else { source.get(j, i).conj() };
                column[i] = if col != step { entry } else if i == j { ONE } else { ZERO };
            });
            is_definite &= divide(&mut column, triangle.tile(step, step), load, size - step * TILE);
            unroll!(i in 0..TILE => Tile::Shared(line.at(col)).set(i, j, column[i]));
        }
        block::sync();

        // 2. Store that block row, and apply the trailing update to the rows below. A thread takes a quarter tile.
        for quarter in every(4 * tiles(step) + thread_index(), block::size(), 4 * tiles(side)) {
            let ((row, col), top, left) = (locate(quarter / 4), quarter % 2 * 2, quarter & 2);
            let (down, across) = (Tile::Shared(line.at(row)), Tile::Shared(line.at(col)));
            let (tile, mut values) = (triangle.tile(row, col), [[ZERO; 2]; 2]);
            if row == step {
                unroll!(i in 0..2 => unroll!(j in 0..2 => values[i][j] = across.get(top + i, left + j)));
            } else {
                if col != step {
                    unroll!(i in 0..2 => unroll!(j in 0..2 => values[i][j] = tile.get(top + i, left + j)));
                }
                unroll!(k in 0..TILE => {
                    let down = [down.get(k, top), down.get(k, top + 1)];
                    let across = [across.get(k, left), across.get(k, left + 1)];
                    unroll!(i in 0..2 => unroll!(j in 0..2 => {
                        values[i][j] = (-down[i].conj()).mul_add(across[j], values[i][j]);
                    }));
                });
            }
            unroll!(i in 0..2 => unroll!(j in 0..2 => tile.set(top + i, left + j, values[i][j])));
        }
        block::sync();
    }
    is_definite
}

/// Replaces `column` with `L^-1 column`, where `L L^H` is `diagonal` with `load` added to its first
/// `rows` pivots. Any others are padding, and count as 1. Returns whether all were positive.
#[inline(always)]
fn divide(column: &mut [C; TILE], diagonal: Tile, load: f64, rows: usize) -> bool {
    let (mut lower, mut is_definite) = ([[ZERO; TILE]; TILE], true);
    unroll!(i in 0..TILE => unroll!(j in 0..TILE => if j <= i {
        lower[i][j] = diagonal.get(i, j);
    }));
    unroll!(step in 0..TILE => {
        let pivot = if step < rows { lower[step][step].re + load } else { 1.0 };
        is_definite &= is_positive(pivot);
        let inverse = pivot.quick_recip();
        unroll!(i in 0..TILE => if i > step {
            let factor = lower[i][step] * -inverse;
            column[i] = factor.mul_add(column[step], column[i]);
            unroll!(j in 0..TILE => if step < j && j <= i {
                lower[i][j] = factor.mul_add(lower[j][step].conj(), lower[i][j]);
            });
        });
        column[step] *= Real::sqrt(inverse);
    });
    is_definite
}

/// Multiplies the first `rows` rows of `vectors`, which has a tile for each column, by `W^H W`, and ends
/// with a barrier. `whitened` is scratch of the same size.
#[inline(always)]
pub(super) fn solve<const ON_CHIP: bool>(
    triangle: Triangle<ON_CHIP>,
    vectors: SharedSlice<SharedTile>,
    rows: usize,
    whitened: SharedSlice<SharedTile>,
) {
    let side = triangle.side();
    // Each thread makes one entry of a product, from the entries of `W` that `weight` picks.
    let multiply = |from: SharedSlice<SharedTile>, to: SharedSlice<SharedTile>, adjoint: bool| {
        for place in share(side * TILE * TILE).filter(|place| place % TILE < rows) {
            let (row, j, col) = (place % TILE, place / TILE % TILE, place / TILE / TILE);
            let mut sums = [ZERO; TILE];
            for other in if adjoint { every(0, 1, col + 1) } else { every(col, 1, side) } {
                let tile =
                    if adjoint { triangle.tile(col, other) } else { triangle.tile(other, col) };
                unroll!(k in 0..TILE => {
                    let weight = if adjoint { tile.get(j, k).conj() } else { tile.get(k, j) };
                    sums[k] = Tile::Shared(from.at(other)).get(row, k).mul_add(weight, sums[k]);
                });
            }
            Tile::Shared(to.at(col)).set(row, j, (sums[0] + sums[1]) + (sums[2] + sums[3]));
        }
    };
    multiply(vectors, whitened, true);
    block::sync();
    multiply(whitened, vectors, false);
    block::sync();
}
