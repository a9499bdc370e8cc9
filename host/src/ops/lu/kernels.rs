//! Chooses a kernel by the size of the matrices, and launches it.

use super::Lu;
use crate::index::WHOLE;
use crate::ops::LuElement;
use crate::{Complex, Element, Result, TensorViewMut};
use inbounds_kernels::linalg::blocked::lu_blocked;
use inbounds_kernels::linalg::determinant::lu_determinant;
use inbounds_kernels::linalg::instances;
use inbounds_kernels::linalg::small::{WARPS, lu_small};
use inbounds_kernels::linalg::solve::lu_solve;
use inbounds_kernels::linalg::tiny::{self, lu_tiny};

/// The element types that have LU kernels. In each method all shapes fit.
pub(crate) trait Kernels: Element {
    /// `a` has its fastest axis last, and `n` is not 0.
    fn factor(
        by_columns: bool,
        a: TensorViewMut<'_, Self, 3>,
        pivots: TensorViewMut<'_, i32, 2>,
        info: TensorViewMut<'_, i32, 1>,
    ) -> Result<()>;

    /// Solves for `x` in place, or with `inverts` for the identity.
    fn solve(lu: &Lu<'_, Self>, inverts: bool, x: TensorViewMut<'_, Self, 3>) -> Result<()>
    where
        Self: LuElement;

    fn determinant(
        lu: &Lu<'_, Self>,
        sign: TensorViewMut<'_, Self, 1>,
        logarithm: TensorViewMut<'_, <Self as LuElement>::Real, 1>,
    ) -> Result<()>
    where
        Self: LuElement;
}

/// Whether a matrix of `bytes` is better off in shared memory. Too few blocks beside one another would
/// leave the multiprocessor idle while each looks for a pivot.
fn belongs_on_chip(bytes: usize, shared_bytes: usize) -> bool {
    /// The most that a block needs besides.
    const FIXED_BYTES: usize = 20 << 10;
    3 * (bytes + FIXED_BYTES) <= shared_bytes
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

            fn solve(lu: &Lu<'_, Self>, inverts: bool, x: TensorViewMut<'_, Self, 3>) -> Result<()> {
                let (device, (log_team, tile)) = (x.device(), teams(x.shape(), size_of::<Self>()));
                let columns = (32 >> log_team) * (x.shape()[1] | 1);
                let arguments = (lu.factors(), lu.pivots(), lu.info(), inverts, log_team, x.tiles(tile), columns);
                device.launch(lu_solve::<Self>, arguments)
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
