//! Moves a warp's small matrices to and from shared memory.
//!
//! Adjacent lanes take adjacent elements (*cells*), each the same one of every matrix. So accesses are coalesced where
//! the matrices are contiguous, and a cell's row and column are computed once for all of them.

use super::scalar::Scalar;
use super::{Batch, N};
use inbounds_device::loops::{every, thread_index};
use inbounds_device::prelude::*;
use inbounds_device::{Access, Readable, ViewBase};

/// A matrix in shared memory, as rows of `PITCH` vectors.
pub(super) type Stage<T, const SIZE: usize, const VECTOR: usize, const PITCH: usize> =
    [[[T; VECTOR]; PITCH]; SIZE];

type Matrices<'a, T, M> = ViewBase<'a, T, (Batch, N, N), M, Strided>;

/// The most cells whose loads a lane has in flight.
const BURST: usize = 8;

/// A lane takes `PER_LANE` of the `PER_WARP` matrices: all, unless they have too few cells for a warp.
pub(super) struct Cells<
    'a,
    T,
    const SIZE: usize,
    const VECTOR: usize,
    const PITCH: usize,
    const PER_WARP: usize,
    const PER_LANE: usize,
> {
    pub(super) stages: Shared<'a, [Stage<T, SIZE, VECTOR, PITCH>; PER_WARP]>,
    pub(super) n: u32,
    /// 2^20 over `n`, rounded up. It divides exactly, as there are at most 2^12 cells.
    pub(super) reciprocal: u32,
    pub(super) by_columns: bool,
}

impl<
    'a,
    T: Scalar,
    const SIZE: usize,
    const VECTOR: usize,
    const PITCH: usize,
    const PER_WARP: usize,
    const PER_LANE: usize,
> Cells<'a, T, SIZE, VECTOR, PITCH, PER_WARP, PER_LANE>
{
    /// The lanes that take the same matrices.
    const LANES: usize = warp::SIZE * PER_LANE / PER_WARP;
    /// The cells that a lane moves at once.
    const TURNS: usize = {
        let (all, most) = ((SIZE * SIZE).div_ceil(Self::LANES), (16usize).div_ceil(PER_LANE));
        let turns = if all < most { all } else { most };
        if turns < BURST { turns } else { BURST }
    };

    #[inline(always)]
    fn first_matrix() -> usize {
        warp::lane() / Self::LANES * PER_LANE
    }

    /// A cell of each matrix, which is empty past the last cell, and its row and column.
    #[inline(always)]
    fn cell<'m, M: Access>(
        &self,
        matrices: Matrices<'m, T, M>,
        number: usize,
    ) -> (ViewBase<'m, T, Batch, M, Strided>, [usize; 2]) {
        let slow = (number as u32 * self.reciprocal) >> 20;
        let (slow, fast) = (slow as usize, (number as u32 - slow * self.n) as usize);
        let line = matrices.line((Batch(Self::first_matrix()), N(slow), N(fast)), 0);
        let (slow, fast) = ((slow as u32).min(SIZE as u32 - 1), (fast as u32).min(SIZE as u32 - 1));
        let (row, col) = if self.by_columns { (fast, slow) } else { (slow, fast) };
        (line, [row as usize, col as usize])
    }

    #[inline(always)]
    fn staged(&self, matrix: usize, [row, col]: [usize; 2]) -> Shared<'a, T> {
        self.stages.at(Self::first_matrix() + matrix).at(row).at(col / VECTOR).at(col % VECTOR)
    }

    /// This warp's part of `all`, from the matrix `first` on.
    #[inline(always)]
    fn own<'m, M: Access>(&self, all: Matrices<'m, T, M>, first: usize) -> Matrices<'m, T, M> {
        let n = N(self.n as usize);
        all.window((Batch(first), N(0), N(0)), (Batch(PER_WARP), n, n))
    }

    /// Loads the matrices from `first` on. One past the end of the batch is zeros.
    #[inline(always)]
    pub(super) fn load<M: Readable>(&self, all: Matrices<T, M>, first: usize) {
        let matrices = self.own(all, first);
        let cells = (self.n * self.n) as usize;
        for first in every(thread_index() % Self::LANES, Self::TURNS * Self::LANES, cells) {
            let (mut values, mut places) = ([[T::ZERO; PER_LANE]; BURST], [[0; 2]; BURST]);
            unroll!(turn in 0..BURST => if turn < Self::TURNS {
                let (line, place) = self.cell(matrices, first + turn * Self::LANES);
                (values[turn], places[turn]) = (line.get_first(), place);
            });
            unroll!(turn in 0..BURST => if turn < Self::TURNS && first + turn * Self::LANES < cells {
                unroll!(matrix in 0..PER_LANE => self.staged(matrix, places[turn]).set(values[turn][matrix]));
            });
        }
    }

    #[inline(always)]
    pub(super) fn store(&self, all: ViewMut<T, (Batch, N, N)>, first: usize) {
        let matrices = self.own(all, first);
        for number in every(thread_index() % Self::LANES, Self::LANES, (self.n * self.n) as usize) {
            let ((line, place), mut values) = (self.cell(matrices, number), [T::ZERO; PER_LANE]);
            unroll!(matrix in 0..PER_LANE => values[matrix] = self.staged(matrix, place).get());
            line.set_first(values);
        }
    }
}
