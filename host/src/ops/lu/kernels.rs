//! Chooses a kernel by the size of the matrices, and launches it.

use super::large::{Panels, Team};
use super::triangles::{LEAF, System, is_leaf};
use super::{Lu, Transpose, lies_by_columns};
use crate::index::WHOLE;
use crate::ops::LuElement;
use crate::{Blocks, Complex, Element, Error, Result, TensorView, TensorViewMut};
use inbounds_kernels::linalg::blocked::lu_blocked;
use inbounds_kernels::linalg::column::lu_column;
use inbounds_kernels::linalg::condition::{lu_column_means, lu_estimate};
use inbounds_kernels::linalg::determinant::lu_determinant;
use inbounds_kernels::linalg::instances;
use inbounds_kernels::linalg::panel::{self, lu_panel};
use inbounds_kernels::linalg::small::{WARPS, lu_small};
use inbounds_kernels::linalg::solve::lu_solve;
use inbounds_kernels::linalg::swap::lu_swap;
use inbounds_kernels::linalg::tiny::{self, lu_tiny};
use inbounds_kernels::linalg::triangles::{self, lu_triangles};

/// The arrays of a launch on small matrices, of which there is at least one.
pub(crate) struct Small<'a, T: Element> {
    /// The matrices, unless the factors replace them. If both are given, they lie by rows.
    pub(super) source: Option<TensorView<'a, T, 3>>,
    /// The factors, the pivots and the info.
    pub(super) results:
        Option<(TensorViewMut<'a, T, 3>, TensorViewMut<'a, i32, 2>, TensorViewMut<'a, i32, 1>)>,
    /// The right-hand sides, unless they are the identity.
    pub(super) b: Option<TensorView<'a, T, 3>>,
    pub(super) x: Option<TensorViewMut<'a, T, 3>>,
}

impl<T: Element> Small<'_, T> {
    pub(super) const NONE: Self = Self { source: None, results: None, b: None, x: None };
}

/// The element types that have LU kernels. In each method all shapes fit.
pub(crate) trait Kernels: Element {
    /// Whether [`small`](Self::small) takes matrices of `n` rows.
    fn is_small(n: usize) -> bool;

    fn small(arrays: Small<'_, Self>) -> Result<()>;

    /// For the larger ones up to 256 rows. `a` has its fastest axis last.
    fn blocked(
        by_columns: bool,
        a: TensorViewMut<'_, Self, 3>,
        pivots: TensorViewMut<'_, i32, 2>,
        info: TensorViewMut<'_, i32, 1>,
    ) -> Result<()>;

    /// Solves for the few columns of `x`, of at most [`LEAF`] rows, in place, or with `inverts` for the identity.
    fn solve(
        system: System<'_, Self>,
        pivots: TensorView<'_, i32, 2>,
        inverts: bool,
        x: TensorViewMut<'_, Self, 3>,
    ) -> Result<()>;

    /// The same with these `triangles`, for any shape that [is a leaf](is_leaf).
    fn triangles(
        system: System<'_, Self>,
        pivots: Option<TensorView<'_, i32, 2>>,
        triangles: u32,
        inverts: bool,
        x: TensorViewMut<'_, Self, 3>,
    ) -> Result<()>;

    /// Factors a panel of each matrix, after so many steps are `done`.
    fn panel(done: usize, team: Team, arrays: Panels<'_, Self>) -> Result<()>;

    /// `lu_swap`, with `[first, skipped]` and `[undoes, identity]`.
    fn swap(
        pivots: TensorView<'_, i32, 2>,
        columns: [usize; 2],
        flags: [bool; 2],
        x: TensorViewMut<'_, Self, 3>,
    ) -> Result<()>;

    fn column_means(a: TensorView<'_, Self, 3>, means: TensorViewMut<'_, f64, 2>) -> Result<()>;

    fn estimate(
        step: u32,
        means: TensorView<'_, f64, 2>,
        x: TensorViewMut<'_, Self, 2>,
        conditions: TensorViewMut<'_, f64, 1>,
    ) -> Result<()>;

    fn determinant(
        lu: &Lu<'_, Self>,
        sign: TensorViewMut<'_, Self, 1>,
        logarithm: TensorViewMut<'_, <Self as LuElement>::Real, 1>,
    ) -> Result<()>
    where
        Self: LuElement;
}

/// Whether a matrix of `bytes` is better off in shared memory. Too few blocks beside one another would
/// leave the multiprocessor idle while each looks for a pivot, so there is one for each 64 KiB that it has.
fn belongs_on_chip(bytes: usize, shared_bytes: usize) -> bool {
    /// The most that a block needs besides.
    const FIXED_BYTES: usize = 20 << 10;
    (shared_bytes >> 16).clamp(1, 3) * (bytes + FIXED_BYTES) <= shared_bytes
}

/// The lanes of a warp that solve for one column, as a power of two, and the tile of their warp.
fn teams([_, n, sides]: [usize; 3]) -> (u32, [usize; 3]) {
    // Teams of one matrix share their loads, so those come first. Lanes that are left over split the rows.
    let teams = 1 << sides.next_power_of_two().max(32 / n.div_ceil(4).clamp(1, 32)).min(32).ilog2();
    let across = sides.clamp(1, teams);
    ((32 / teams).ilog2(), [teams / across, WHOLE, across])
}

/// A tile with a column for each thread, as far as shared memory holds its matrices.
fn column_tile([_, n, sides]: [usize; 3], element: usize) -> [usize; 3] {
    const STAGE_BYTES: usize = 24 << 10;
    let across = sides.div_ceil(sides.div_ceil(triangles::THREADS));
    [
        (triangles::THREADS / across).min(STAGE_BYTES / (n * triangles::pitch(n) * element)),
        WHOLE,
        across,
    ]
}

macro_rules! kernels {
    ($($type:ty),+) => {$(
        impl Kernels for $type {
            fn is_small(n: usize) -> bool {
                n > 0 && instances::small!(T: $type => n <= SIZE).contains(&true)
            }

            fn small(Small { source, results, b, x }: Small<'_, Self>) -> Result<()> {
                let a = source.or(results.as_ref().map(|results| results.0.view())).expect("there are matrices");
                let (device, [batch, n, _], by_columns) = (a.device().clone(), a.shape(), lies_by_columns(a));
                let order = if by_columns { [0, 2, 1] } else { [0, 1, 2] };
                let source = source.map(|source| source.permute(order)).transpose()?;
                let (factors, pivots, info) = match results {
                    Some((factors, pivots, info)) => (Some(factors.permute(order)?), Some(pivots), Some(info)),
                    None => (None, None, None),
                };
                let (rows, reciprocal) = (n as u32, (1u32 << 20).div_ceil(n as u32));
                let named = |error: Error| error.within("lu");
                instances::tiny!(T: $type => if n <= tiny::SIZE {
                    let blocks = Blocks::exactly(batch.div_ceil(tiny::THREADS));
                    let arguments = (blocks, by_columns, rows, reciprocal, batch, source, factors, pivots, info, b, x);
                    return device.launch(lu_tiny::<T, VECTOR, PITCH, BLOCKS>, arguments).map_err(named);
                });
                instances::small!(T: $type => if n <= SIZE {
                    let tile = WARPS * PER_WARP;
                    let (blocks, factors) = (Blocks::exactly(batch.div_ceil(tile)), factors.map(|all| all.tiles([tile, WHOLE, WHOLE])));
                    let (pivots, info) = (pivots.map(|all| all.tiles([tile, WHOLE])), info.map(|all| all.tiles([tile])));
                    let kernel = lu_small::<T, SIZE, VECTOR, RUNS, PITCH, LANES, ROWS, PER_WARP, BLOCKS>;
                    let arguments = (blocks, by_columns, rows, reciprocal, batch, source, factors, pivots, info, b, x);
                    return device.launch(kernel, arguments).map_err(named);
                });
                unreachable!("the matrices are small")
            }

            fn blocked(
                by_columns: bool,
                a: TensorViewMut<'_, Self, 3>,
                pivots: TensorViewMut<'_, i32, 2>,
                info: TensorViewMut<'_, i32, 1>,
            ) -> Result<()> {
                let (device, [_, n]) = (a.device(), pivots.shape());
                let stage = n * (n | 1);
                let fits_on_chip = belongs_on_chip(stage * size_of::<Self>(), device.info().shared_bytes);
                instances::blocked!(T: $type => if n <= THREADS && (fits_on_chip || !ON_CHIP) {
                    let kernel = lu_blocked::<T, THREADS, PANEL, VECTOR, BLOCKS, ON_CHIP>;
                    return device.launch(kernel, (by_columns, a, pivots, info, if ON_CHIP { stage } else { 0 }));
                });
                unreachable!("the last row takes the largest matrices")
            }

            fn solve(
                System { factors, info, transpose }: System<'_, Self>,
                pivots: TensorView<'_, i32, 2>,
                inverts: bool,
                x: TensorViewMut<'_, Self, 3>,
            ) -> Result<()> {
                let (device, n, (log_team, tile)) = (x.device(), x.shape()[1], teams(x.shape()));
                let (is_transposed, conjugates) = (transpose != Transpose::None, transpose == Transpose::Conjugate);
                let info = info.expect("a whole system has its info");
                let columns = (32 >> log_team) * (n | 1);
                let arguments = (factors, pivots, info, inverts, is_transposed, conjugates, log_team, x.tiles(tile), columns);
                device.launch(lu_solve::<Self>, arguments)
            }

            fn triangles(
                System { factors, info, transpose }: System<'_, Self>,
                pivots: Option<TensorView<'_, i32, 2>>,
                which: u32,
                inverts: bool,
                x: TensorViewMut<'_, Self, 3>,
            ) -> Result<()> {
                debug_assert!(is_leaf(x.shape()));
                let (n, is_transposed, conjugates) = (x.shape()[1], transpose != Transpose::None, transpose == Transpose::Conjugate);
                if n > LEAF {
                    return factors.device().launch(lu_column::<Self>, (factors, pivots, info, which, is_transposed, conjugates, x, n, n));
                }
                let tile = column_tile(x.shape(), size_of::<Self>());
                let [stages, columns] = [tile[0] * n, triangles::THREADS].map(|count| count * triangles::pitch(n));
                let arguments = (factors, pivots, info, which, inverts, is_transposed, conjugates, x.tiles(tile), stages, columns);
                factors.device().launch(lu_triangles::<Self>, arguments)
            }

            fn panel(done: usize, Team { members, held, .. }: Team, arrays: Panels<'_, Self>) -> Result<()> {
                let Panels { panels, pivots, info, mail } = arrays;
                let (device, [batch, _, width]) = (panels.device(), panels.shape());
                let blocks = if members > 1 { Blocks::together(batch * members) } else { Blocks::exactly(batch * members) };
                let [done, team, rows] = [done, members, held].map(|count| count as u32);
                let arguments = (blocks, done, team, rows, panels, pivots, info, mail, held * panel::pitch(width), held);
                device.launch(lu_panel::<Self>, arguments)
            }

            fn swap(
                pivots: TensorView<'_, i32, 2>,
                [first, skipped]: [usize; 2],
                [undoes, identity]: [bool; 2],
                x: TensorViewMut<'_, Self, 3>,
            ) -> Result<()> {
                pivots.device().launch(lu_swap::<Self>, (pivots, first as u32, skipped as u32, undoes, identity, x))
            }

            fn column_means(a: TensorView<'_, Self, 3>, means: TensorViewMut<'_, f64, 2>) -> Result<()> {
                a.device().launch(lu_column_means::<Self>, (a, means))
            }

            fn estimate(
                step: u32,
                means: TensorView<'_, f64, 2>,
                x: TensorViewMut<'_, Self, 2>,
                conditions: TensorViewMut<'_, f64, 1>,
            ) -> Result<()> {
                means.device().launch(lu_estimate::<Self>, (step, means, x, conditions))
            }

            fn determinant(
                lu: &Lu<'_, Self>,
                sign: TensorViewMut<'_, Self, 1>,
                logarithm: TensorViewMut<'_, <Self as LuElement>::Real, 1>,
            ) -> Result<()> {
                sign.device().launch(lu_determinant::<Self>, (lu.factors(), lu.pivots(), sign, logarithm))
            }
        }
    )+};
}

kernels!(f32, f64, Complex<f32>, Complex<f64>);
