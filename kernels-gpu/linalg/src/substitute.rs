//! The solve that ends a small matrix's factorisation, while the factors are still in shared memory.
//!
//! A lane holds some rows of the solution. Each one that is finished goes to the other lanes by a shuffle.

use super::cells::Stage;
use super::scalar::{Divisor, Scalar};
use super::{Batch, N, Rhs};
use inbounds_device::loops::{anchor, below, every, thread_index};
use inbounds_device::prelude::*;

/// The most rows of a lane.
pub(super) const ROWS: usize = 4;
/// The columns that are solved for at once, if there are several.
const COLUMNS: usize = 4;

/// A factored matrix of up to `SIZE` rows, which `LANES` lanes share.
pub(super) struct Factored<
    'a,
    T,
    const SIZE: usize,
    const VECTOR: usize,
    const PITCH: usize,
    const LANES: usize,
    const STAGE: usize,
> {
    pub(super) stage: Shared<'a, Stage<T, STAGE, VECTOR, PITCH>>,
    pub(super) n: usize,
    /// Which row of the matrix each of this lane's was before the swaps. Its rows are `LANES` apart.
    pub(super) origins: [u32; ROWS],
    pub(super) is_singular: bool,
}

impl<
    T: Scalar,
    const SIZE: usize,
    const VECTOR: usize,
    const PITCH: usize,
    const LANES: usize,
    const STAGE: usize,
> Factored<'_, T, SIZE, VECTOR, PITCH, LANES, STAGE>
{
    /// Solves for `b`, or else for the identity, into this `matrix` of `x` if it has one. The whole warp calls it.
    #[inline(always)]
    pub(super) fn solve(
        &self,
        b: Option<View<T, (Batch, N, Rhs)>>,
        x: ScatterView<T, (Batch, N, Rhs)>,
        matrix: Batch,
    ) {
        let Rhs(sides) = x.shape().2;
        // A last column that is alone goes by itself.
        let grouped = anchor(sides - usize::from(sides % COLUMNS == 1));
        for left in every(0, COLUMNS, grouped) {
            self.solve_columns::<COLUMNS>(b, x, matrix, left);
        }
        for left in every(grouped, 1, sides) {
            self.solve_columns::<1>(b, x, matrix, left);
        }
    }

    #[inline(always)]
    fn solve_columns<const C: usize>(
        &self,
        b: Option<View<T, (Batch, N, Rhs)>>,
        x: ScatterView<T, (Batch, N, Rhs)>,
        matrix: Batch,
        left: usize,
    ) {
        const { assert!(SIZE <= ROWS * LANES) };
        let (n, lane, mut values) = (anchor(self.n), thread_index() % LANES, [[T::ZERO; C]; ROWS]);
        let row = |i: usize| lane + i * LANES;
        // Rows past the last repeat it, and are never used.
        let entry = |i: usize, col: usize| {
            let (row, col) = (row(i).min(n - 1).min(SIZE - 1), col.min(SIZE - 1));
            self.stage.at(row).at(col / VECTOR).at(col % VECTOR).get()
        };
        let from_lane = |value: [T; C], owner: usize| match LANES {
            1 => value,
            _ => warp::shuffle(value, (warp::lane() - lane + owner) % warp::SIZE),
        };
        let steps = |slot: usize| n.saturating_sub(slot * LANES).min(LANES);

        // 1. Load the right-hand sides, with their rows swapped.
        unroll!(i in 0..SIZE.div_ceil(LANES) => match b {
            Some(b) => values[i] = b.line::<Rhs>((matrix, N(self.origins[i] as usize), Rhs(left)), 2).get_first(),
            None => unroll!(j in 0..C => if self.origins[i] == (left + j) as u32 { values[i][j] = T::ONE }),
        });

        // 2. Substitute forwards with L.
        unroll!(slot in 0..SIZE.div_ceil(LANES) => for owner in below(steps(slot)) {
            let known = from_lane(values[slot], owner);
            unroll!(i in 0..SIZE.div_ceil(LANES) => if i >= slot {
                let factor = entry(i, slot * LANES + owner);
                unroll!(j in 0..C => if i > slot || lane > owner {
                    values[i][j] = values[i][j].sub_product(factor, known[j]);
                });
            });
        });

        // 3. Substitute back with U.
        unroll!(turn in 0..SIZE.div_ceil(LANES) => {
            let slot = SIZE.div_ceil(LANES) - 1 - turn;
            let divisor = Divisor::new(entry(slot, row(slot).min(n - 1)));
            for owner in below(steps(slot)).map(|done| steps(slot) - 1 - done) {
                let mut known = values[slot];
                unroll!(j in 0..C => known[j] = divisor.divide(known[j]));
                let known = from_lane(known, owner);
                unroll!(i in 0..SIZE.div_ceil(LANES) => if i <= slot {
                    let factor = entry(i, slot * LANES + owner);
                    unroll!(j in 0..C => if i < slot || lane < owner {
                        values[i][j] = values[i][j].sub_product(factor, known[j]);
                    });
                });
            }
            unroll!(j in 0..C => values[slot][j] = if self.is_singular { T::NAN } else { divisor.divide(values[slot][j]) });
            x.line::<Rhs>((matrix, N(row(slot)), Rhs(left)), 2).set_first(values[slot]);
        });
    }
}
