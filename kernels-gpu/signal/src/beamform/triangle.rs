//! A block's lower triangle, in square tiles: first of a covariance, and then of the inverse of its
//! Cholesky factor. Rows and columns past its size are zero in the covariance.

use super::pairs::{PAIRS, Steering};
use super::{C, Entry, TileNumber};
use inbounds_device::loops::{anchor, below};
use inbounds_device::prelude::*;

/// The side of a tile.
pub const TILE: usize = 4;
/// A tile in shared memory, padded by one element against bank conflicts between tiles.
pub type SharedTile = [Complex<f64>; TILE * TILE + 1];

/// The tiles in the first `rows` rows of tiles.
#[inline(always)]
pub const fn tiles(rows: usize) -> usize {
    (rows as u32 * (rows as u32 + 1) / 2) as usize
}

/// The row and column of tile `number`.
#[inline(always)]
pub(super) fn locate(number: usize) -> (usize, usize) {
    // The square root is exact where it is an integer, and elsewhere too far from one for rounding to matter.
    let row = (Real::sqrt((8 * number as u32 + 1) as f32) as u32 - 1) / 2;
    (row as usize, (number as u32 - tiles(row as usize) as u32) as usize)
}

/// A tile, stored by columns.
#[derive(Clone, Copy)]
pub(super) enum Tile<'a> {
    Shared(Shared<'a, SharedTile>),
    Global(ViewMut<'a, C, Entry, Aligned>),
}

impl Tile<'_> {
    #[inline(always)]
    pub(super) fn get(&self, row: usize, col: usize) -> C {
        match self {
            Self::Shared(tile) => tile.at(col * TILE + row).get(),
            Self::Global(tile) => tile.get(Entry(col * TILE + row)),
        }
    }

    #[inline(always)]
    pub(super) fn set(&self, row: usize, col: usize, value: C) {
        match self {
            Self::Shared(tile) => tile.at(col * TILE + row).set(value),
            Self::Global(tile) => tile.set(Entry(col * TILE + row), value),
        }
    }
}

/// The triangle, in shared memory if `ON_CHIP`, and else in the block's scratch.
#[derive(Clone, Copy)]
pub(super) struct Triangle<'a, const ON_CHIP: bool> {
    pub(super) size: usize,
    pub(super) shared: SharedSlice<'a, SharedTile>,
    pub(super) scratch: Option<ViewMut<'a, C, (TileNumber, Entry), Aligned>>,
}

impl<'a, const ON_CHIP: bool> Triangle<'a, ON_CHIP> {
    /// The tiles along a side.
    #[inline(always)]
    pub(super) fn side(&self) -> usize {
        anchor(self.size).div_ceil(TILE)
    }

    #[inline(always)]
    pub(super) fn tile(&self, row: usize, col: usize) -> Tile<'a> {
        let number = (tiles(row) as u32 + col as u32) as usize;
        if ON_CHIP {
            return Tile::Shared(self.shared.at(number));
        }
        let scratch = self.scratch.expect("a triangle that is not on chip needs scratch");
        assert!(scratch.shape().1.0 == TILE * TILE);
        Tile::Global(scratch.at(TileNumber(number)))
    }

    /// `|W a|^2` for both sides `a` of each of `pairs`, where `W` is the triangle.
    #[inline(always)]
    pub(super) fn whitened_squares(
        &self,
        steering: Steering,
        pairs: [usize; PAIRS],
    ) -> [[f64; 2]; PAIRS] {
        let mut sums = [[0.0; 2]; PAIRS];
        for row in below(self.side()) {
            let values = steering.project::<TILE>(pairs, row + 1, |col| self.tile(row, col));
            unroll!(i in 0..PAIRS => unroll!(side in 0..2 => unroll!(row in 0..TILE => {
                sums[i][side] = values[i][side][row].norm_sqr_add(sums[i][side]);
            })));
        }
        sums
    }
}
