//! Triangular solves (`trsv`) for few right-hand sides of a larger matrix: a block takes a column.

use super::scalar::{Divisor, Scalar};
use super::solve::swap_rows;
use super::triangles::triangle::{LOWER, UPPER};
use super::{Batch, N, Rhs};
use inbounds_device::loops::{below, every, share};
use inbounds_device::prelude::*;

/// The rows that are solved for together: one for each lane of the first warp.
const BAND: usize = warp::SIZE;
/// The lanes that share a row. A warp's loads then fill their sectors, whether the factors lie by rows or by columns.
const LANES: usize = 8;
/// The loads that each has in flight.
const BURST: usize = 8;

/// As [`lu_triangles`](super::triangles::lu_triangles), with a block for each column of `x`. `column` and `swaps` have a place for each row.
#[kernel(threads = BAND * LANES, blocks_per_sm = 2, dependent_launch, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_column<T: Scalar>(
    factors: View<T, (Batch, N, N)>,
    pivots: Option<View<i32, (Batch, N)>>,
    info: Option<View<i32, Batch>>,
    triangles: u32,
    is_transposed: bool,
    conjugates: bool,
    x: TileMut<T, (Batch, N, Rhs), Tile3<1, WHOLE, 1>>,
    column: SharedSlice<T>,
    swaps: SharedSlice<i32>,
    diagonal_block: Shared<[[T; BAND + 1]; BAND]>,
    sums: Shared<[T; BAND]>,
) {
    // 1. Load the column, and apply the row swaps.
    let (matrix, x) = (x.origin().0, x.at(Batch(0)).transposed().at(Rhs(0)));
    let (factors, N(n)) = (factors.at(matrix), x.shape());
    for row in share(n) {
        column.at(row).set(x.get(N(row)).conj_if(conjugates));
        if let Some(pivots) = pivots {
            swaps.at(row).set(pivots.get((matrix, N(row))));
        }
    }
    let swap = |is_due: bool| {
        block::sync();
        if is_due && pivots.is_some() && thread::index() == 0 {
            swap_rows(n, |row| swaps.at(row).get(), is_transposed, |row| column.at(row));
        }
        block::sync();
    };
    swap(!is_transposed);

    let (bands, group) = (n.div_ceil(BAND), warp::Group::<LANES>);
    let has = |triangle: u32| usize::from(triangles & triangle != 0);
    for turn in every((1 - has(LOWER)) * bands, 1, (1 + has(UPPER)) * bands) {
        // 2. Going down L and then up U, take what is known from a band's rows, and stage its diagonal block.
        let is_lower = turn < bands;
        let top = BAND * if is_lower { turn } else { 2 * bands - 1 - turn };
        let (own, height) = (thread::index() / LANES, BAND.min(n - top));
        let entries = |first: usize| factors.line::<N>((N(top + own), N(first)), 1).step_by(LANES);
        let (near, mut sum) =
            (entries(top + group.lane()).get_first::<{ BAND / LANES }>(), T::ZERO);
        let (from, to) = if is_lower { (0, top) } else { (top + height, n) };
        for first in every(from + group.lane(), BURST * LANES, to) {
            let burst = entries(first).get_first::<BURST>();
            unroll!(i in 0..BURST => if first + i * LANES < to {
                sum = sum.sub_product(burst[i], column.at(first + i * LANES).get());
            });
        }
        unroll!(i in 0..BAND / LANES => diagonal_block.at(own).at(group.lane() + i * LANES).set(near[i]));
        let sum = group.reduce(sum, |a, b| a + b);
        if group.lane() == 0 {
            sums.at(own).set(sum);
        }
        block::sync();

        // 3. The first warp solves with that block.
        if warp::index() == 0 {
            let (lane, is_unit) = (warp::lane(), is_lower != is_transposed);
            let (row, place) = (diagonal_block.at(lane), column.at(top + lane.min(height - 1)));
            let (divisor, mut value) =
                (Divisor::new(row.at(lane).get()), place.get() + sums.at(lane).get());
            let solved = |value| if is_unit { value } else { divisor.divide(value) };
            for col in
                below(height).map(|step| (if is_lower { step } else { height - 1 - step }) % BAND)
            {
                let (entry, known) = (row.at(col).get(), warp::shuffle(solved(value), col));
                if lane != col && (lane > col) == is_lower {
                    value = value.sub_product(entry, known);
                }
            }
            warp::sync();
            if lane < height {
                place.set(solved(value));
            }
        }
        block::sync();
    }

    // 4. Store the solution.
    swap(is_transposed);
    let is_singular = info.is_some_and(|info| info.get(matrix) != 0);
    for row in share(n) {
        x.set(N(row), if is_singular { T::NAN } else { column.at(row).get().conj_if(conjugates) });
    }
}
