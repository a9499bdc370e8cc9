//! Chooses a kernel by the size of the matrices, and launches it.

use super::Lu;
use crate::index::WHOLE;
use crate::ops::LuElement;
use crate::{Complex, Element, Result, TensorViewMut};
use inbounds_kernels::lu::blocked::lu_blocked;
use inbounds_kernels::lu::determinant::lu_determinant;
use inbounds_kernels::lu::small::{WARPS, lu_small};
use inbounds_kernels::lu::solve::lu_solve;
use inbounds_kernels::lu::tiny::{self, lu_tiny};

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
    ($type:ty {
        vector: $vector:literal,
        small: [$(($size:literal, $runs:literal, $pitch:literal, $lanes:literal, $rows:literal, $each:literal, $blocks:literal)),+],
        panels: [$panel:literal, $long_panel:literal],
        blocks: [$on_chip:literal, $off_chip:literal],
    }) => {
        impl Kernels for $type {
            fn factor(
                by_columns: bool,
                a: TensorViewMut<'_, Self, 3>,
                pivots: TensorViewMut<'_, i32, 2>,
                info: TensorViewMut<'_, i32, 1>,
            ) -> Result<()> {
                let (device, [_, n]) = (a.device(), pivots.shape());
                let reciprocal = (1u32 << 20).div_ceil(n as u32);
                if n <= tiny::SIZE {
                    let kernel = lu_tiny::<Self, $vector, { (tiny::SIZE / $vector) | 1 }>;
                    return device.launch(kernel, (by_columns, reciprocal, a, pivots, info));
                }
                $(if n <= $size {
                    let tile = WARPS * $each;
                    let tiles = (a.tiles([tile, WHOLE, WHOLE]), pivots.tiles([tile, WHOLE]), info.tiles([tile]));
                    let kernel = lu_small::<Self, $size, $vector, $runs, $pitch, $lanes, $rows, $each, $blocks>;
                    return device.launch(kernel, (by_columns, reciprocal, tiles.0, tiles.1, tiles.2));
                })+
                let stage = n * (n | 1);
                if n <= 128 && belongs_on_chip(stage * size_of::<Self>(), device.info().shared_bytes) {
                    let kernel = lu_blocked::<Self, 128, 1, $panel, $vector, $on_chip, true>;
                    return device.launch(kernel, (by_columns, a, pivots, info, stage));
                }
                let arguments = (by_columns, a, pivots, info, 0);
                match n {
                    ..=256 => device.launch(lu_blocked::<Self, 256, 1, $panel, $vector, $off_chip, false>, arguments),
                    _ => device.launch(lu_blocked::<Self, 512, 4, $long_panel, $vector, 1, false>, arguments),
                }
            }

            fn solve(lu: &Lu<'_, Self>, inverts: bool, x: TensorViewMut<'_, Self, 3>) -> Result<()> {
                let (device, (level, tile)) = (x.device(), teams(x.shape(), size_of::<Self>()));
                let columns = (32 >> level) * (x.shape()[1] | 1);
                let arguments = (lu.factors(), lu.pivots(), lu.info(), inverts, level, x.tiles(tile), columns);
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
    };
}

// Each small kernel is its size, runs, pitch, lanes, rows, matrices in a warp, and blocks.
kernels!(f32 {
    vector: 4,
    small: [
        (8, 2, 3, 4, 2, 8, 12),
        (12, 3, 3, 4, 3, 8, 8),
        (16, 4, 5, 8, 2, 4, 10),
        (20, 4, 5, 8, 2, 4, 8),
        (32, 8, 9, 16, 2, 2, 8),
        (40, 8, 11, 16, 2, 2, 7),
        (64, 16, 19, 32, 2, 1, 4)
    ],
    panels: [16, 16],
    blocks: [5, 3],
});
kernels!(f64 {
    vector: 2,
    small: [
        (8, 4, 5, 4, 2, 8, 10),
        (12, 6, 7, 4, 3, 8, 6),
        (16, 8, 9, 8, 2, 4, 6),
        (20, 8, 11, 8, 2, 4, 6),
        (32, 16, 19, 32, 1, 1, 8),
        (40, 16, 23, 32, 1, 1, 6),
        (56, 16, 31, 32, 1, 1, 4)
    ],
    panels: [16, 8],
    blocks: [4, 2],
});
kernels!(Complex<f32> {
    vector: 2,
    small: [
        (8, 4, 5, 4, 2, 8, 10),
        (16, 8, 9, 8, 2, 4, 8),
        (20, 8, 11, 8, 2, 4, 6),
        (32, 16, 19, 32, 1, 1, 8),
        (40, 16, 23, 32, 1, 1, 6),
        (56, 16, 31, 32, 1, 1, 4)
    ],
    panels: [8, 8],
    blocks: [4, 2],
});
kernels!(Complex<f64> {
    vector: 1,
    small: [
        (8, 8, 9, 8, 1, 4, 10),
        (16, 16, 19, 16, 1, 2, 4),
        (20, 16, 23, 16, 1, 2, 4),
        (32, 32, 35, 32, 1, 1, 4),
        (40, 32, 43, 32, 1, 1, 4)
    ],
    panels: [8, 4],
    blocks: [4, 2],
});
