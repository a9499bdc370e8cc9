//! Moves a warp's small matrices to and from shared memory.
//!
//! Lanes take neighbouring cells, each in every matrix. So accesses are whole sectors where the matrices
//! are contiguous, and a cell's row and column are worked out once for all of them.

use super::scalar::Scalar;
use super::{Batch, N};
use crate::loops::{every, me};
use inbounds_device::prelude::*;

/// A matrix in shared memory, as rows of `PITCH` vectors.
pub(super) type Stage<T, const SIZE: usize, const VECTOR: usize, const PITCH: usize> =
    [[[T; VECTOR]; PITCH]; SIZE];

/// The most cells that a lane has on their way at once.
const BURST: usize = 8;

pub(super) struct Cells<
    'a,
    T,
    const SIZE: usize,
    const VECTOR: usize,
    const PITCH: usize,
    const EACH: usize,
> {
    pub(super) matrices: ViewMut<'a, T, (Batch, N, N)>,
    pub(super) stages: Shared<'a, [Stage<T, SIZE, VECTOR, PITCH>; EACH]>,
    pub(super) n: u32,
    /// 2^20 over `n`, rounded up. It divides exactly, as there are at most 2^12 cells.
    pub(super) reciprocal: u32,
    pub(super) by_columns: bool,
}

impl<'a, T: Scalar, const SIZE: usize, const VECTOR: usize, const PITCH: usize, const EACH: usize>
    Cells<'a, T, SIZE, VECTOR, PITCH, EACH>
{
    /// The cells that a lane moves at once.
    const TURNS: usize = {
        let (all, most) = ((SIZE * SIZE).div_ceil(warp::SIZE), (16usize).div_ceil(EACH));
        let turns = if all < most { all } else { most };
        if turns < BURST { turns } else { BURST }
    };

    /// A cell of each matrix, which is empty past the last cell, and its row and column.
    #[inline(always)]
    fn cell(&self, number: usize) -> (ViewMut<'a, T, Batch>, [usize; 2]) {
        let slow = (number as u32 * self.reciprocal) >> 20;
        let (slow, fast) = (slow as usize, (number as u32 - slow * self.n) as usize);
        let line = self.matrices.line((Batch(0), N(slow), N(fast)), 0);
        let (slow, fast) = ((slow as u32).min(SIZE as u32 - 1), (fast as u32).min(SIZE as u32 - 1));
        let (row, col) = if self.by_columns { (fast, slow) } else { (slow, fast) };
        (line, [row as usize, col as usize])
    }

    #[inline(always)]
    fn staged(&self, matrix: usize, [row, col]: [usize; 2]) -> Shared<'a, T> {
        self.stages.at(matrix).at(row).at(col / VECTOR).at(col % VECTOR)
    }

    /// A matrix past the end of the batch is zeros.
    #[inline(always)]
    pub(super) fn load(&self) {
        let cells = (self.n * self.n) as usize;
        for first in every(me() % warp::SIZE, Self::TURNS * warp::SIZE, cells) {
            let (mut values, mut places) = ([[T::NOUGHT; EACH]; BURST], [[0; 2]; BURST]);
            unroll!(turn in 0..BURST => if turn < Self::TURNS {
                let (line, place) = self.cell(first + turn * warp::SIZE);
                (values[turn], places[turn]) = (line.get_first(), place);
            });
            unroll!(turn in 0..BURST => if turn < Self::TURNS && first + turn * warp::SIZE < cells {
                unroll!(matrix in 0..EACH => self.staged(matrix, places[turn]).set(values[turn][matrix]));
            });
        }
    }

    #[inline(always)]
    pub(super) fn store(&self) {
        for number in every(me() % warp::SIZE, warp::SIZE, (self.n * self.n) as usize) {
            let ((line, place), mut values) = (self.cell(number), [T::NOUGHT; EACH]);
            unroll!(matrix in 0..EACH => values[matrix] = self.staged(matrix, place).get());
            line.set_first(values);
        }
    }
}
