//! Chooses a kernel by the size of the matrices, and launches it.

use super::triangles::System;
use super::{Lu, Transpose};
use crate::index::WHOLE;
use crate::ops::LuElement;
use crate::{Complex, Element, Result, TensorView, TensorViewMut};
use inbounds_kernels::linalg::blocked::{lu_blocked, lu_panel};
use inbounds_kernels::linalg::condition::{lu_column_means, lu_estimate};
use inbounds_kernels::linalg::determinant::lu_determinant;
use inbounds_kernels::linalg::instances;
use inbounds_kernels::linalg::large::{lu_column, lu_swap};
use inbounds_kernels::linalg::small::{WARPS, lu_small};
use inbounds_kernels::linalg::solve::lu_solve;
use inbounds_kernels::linalg::tiny::{self, lu_tiny};
use inbounds_kernels::linalg::triangles::{self, lu_triangles};

/// The element types that have LU kernels. In each method all shapes fit.
pub(crate) trait Kernels: Element {
    /// `a` has its fastest axis last, and `n` is from 1 to 256.
    fn factor(
        by_columns: bool,
        a: TensorViewMut<'_, Self, 3>,
        pivots: TensorViewMut<'_, i32, 2>,
        info: TensorViewMut<'_, i32, 1>,
    ) -> Result<()>;

    /// Solves for `x` in place, or with `inverts` for the identity.
    fn solve(
        system: System<'_, Self>,
        pivots: TensorView<'_, i32, 2>,
        inverts: bool,
        x: TensorViewMut<'_, Self, 3>,
    ) -> Result<()>;

    /// The same for many columns, with these `triangles` of at most [`LEAF`](super::triangles::LEAF) rows.
    fn triangles(
        system: System<'_, Self>,
        pivots: Option<TensorView<'_, i32, 2>>,
        triangles: u32,
        inverts: bool,
        x: TensorViewMut<'_, Self, 3>,
    ) -> Result<()>;

    /// Whether a block factors just so many columns of so many `rows` at once.
    fn has_panel(rows: usize, width: usize) -> bool;

    /// Factors so many columns of the `rest` of each matrix, after so many steps are `done`.
    fn panel(
        done: usize,
        width: usize,
        rest: TensorViewMut<'_, Self, 3>,
        pivots: TensorViewMut<'_, i32, 2>,
        info: TensorViewMut<'_, i32, 1>,
    ) -> Result<()>;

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
fn teams([_, n, sides]: [usize; 3], element: usize) -> (u32, [usize; 3]) {
    /// A warp's columns stay below this, so that many warps fit.
    const WARP_BYTES: usize = 8 << 10;
    // Teams of one matrix share their loads, so those come first. Lanes that are left over split the rows.
    let fitting = (WARP_BYTES / (n.max(1) * element)).max(1);
    let wanted = sides.next_power_of_two().max(32 / n.div_ceil(4).clamp(1, 32));
    let teams = 1 << wanted.min(fitting).min(32).ilog2();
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
            fn factor(
                by_columns: bool,
                a: TensorViewMut<'_, Self, 3>,
                pivots: TensorViewMut<'_, i32, 2>,
                info: TensorViewMut<'_, i32, 1>,
            ) -> Result<()> {
                let (device, [_, n]) = (a.device(), pivots.shape());
                let reciprocal = (1u32 << 20).div_ceil(n as u32);
                instances::tiny!(T: $type => if n <= tiny::SIZE {
                    return device.launch(lu_tiny::<T, VECTOR, PITCH>, (by_columns, reciprocal, a, pivots, info));
                });
                instances::small!(T: $type => if n <= SIZE {
                    let tile = WARPS * PER_WARP;
                    let tiles = (a.tiles([tile, WHOLE, WHOLE]), pivots.tiles([tile, WHOLE]), info.tiles([tile]));
                    let kernel = lu_small::<T, SIZE, VECTOR, RUNS, PITCH, LANES, ROWS, PER_WARP, BLOCKS>;
                    return device.launch(kernel, (by_columns, reciprocal, tiles.0, tiles.1, tiles.2));
                });
                let stage = n * (n | 1);
                let fits_on_chip = belongs_on_chip(stage * size_of::<Self>(), device.info().shared_bytes);
                instances::blocked!(T: $type => if n <= THREADS * ROWS && (fits_on_chip || !ON_CHIP) {
                    let kernel = lu_blocked::<T, THREADS, ROWS, PANEL, VECTOR, BLOCKS, ON_CHIP>;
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
                let (device, (log_team, tile)) = (x.device(), teams(x.shape(), size_of::<Self>()));
                let columns = (32 >> log_team) * (x.shape()[1] | 1);
                let (is_transposed, conjugates) = (transpose != Transpose::None, transpose == Transpose::Conjugate);
                let info = info.expect("a whole system has its info");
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
                let (n, tile) = (x.shape()[1], column_tile(x.shape(), size_of::<Self>()));
                let [stages, columns] = [tile[0] * n, triangles::THREADS].map(|count| count * triangles::pitch(n));
                let (is_transposed, conjugates) = (transpose != Transpose::None, transpose == Transpose::Conjugate);
                let arguments = (factors, pivots, info, which, inverts, is_transposed, conjugates, x.tiles(tile), stages, columns);
                factors.device().launch(lu_triangles::<Self>, arguments)
            }

            fn has_panel(rows: usize, width: usize) -> bool {
                width == 1 || instances::panel!(T: $type => width == PANEL && rows <= THREADS * ROWS).contains(&true)
            }

            fn panel(
                done: usize,
                width: usize,
                rest: TensorViewMut<'_, Self, 3>,
                pivots: TensorViewMut<'_, i32, 2>,
                info: TensorViewMut<'_, i32, 1>,
            ) -> Result<()> {
                let (device, done) = (rest.device(), done as u32);
                instances::panel!(T: $type => if width == PANEL {
                    return device.launch(lu_panel::<T, THREADS, ROWS, PANEL, VECTOR>, (done, rest, pivots, info, 0));
                });
                device.launch(lu_column::<Self>, (done, rest.select(2, 0)?, pivots.select(1, 0)?, info))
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
