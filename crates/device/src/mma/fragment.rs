//! The operands of a product, in a warp's registers.

use super::{Operand, SharedMatrix};
use crate::unroll;

/// `16 * M` rows of A, [`Operand::DEPTH`] deep. `M` is at most 8.
#[doc(alias("ldmatrix", "matrix_a"))]
#[derive(Clone, Copy)]
pub struct FragmentA<T: Operand, const M: usize>(pub(super) [[T::Register; 4]; M]);

/// `8 * N` columns of B, [`Operand::DEPTH`] deep. `N` is at most 16.
#[doc(alias("ldmatrix", "matrix_b"))]
#[derive(Clone, Copy)]
pub struct FragmentB<T: Operand, const N: usize>(pub(super) [[T::Register; 2]; N]);

impl<T: Operand, const M: usize> FragmentA<T, M> {
    /// The part of `matrix` whose corner is at `row` and `col`. Faults unless both are multiples of 8, and it
    /// lies inside.
    #[inline(always)]
    #[track_caller]
    pub fn load<const ROWS: usize, const COLS: usize>(
        matrix: SharedMatrix<T, ROWS, COLS>,
        row: usize,
        col: usize,
    ) -> Self {
        Self(matrix.fragment([row, col]))
    }
}

impl<T: Operand, const N: usize> FragmentB<T, N> {
    /// As [`FragmentA::load`]. The rows of `matrix` are along the inner axis.
    #[inline(always)]
    #[track_caller]
    pub fn load<const ROWS: usize, const COLS: usize>(
        matrix: SharedMatrix<T, ROWS, COLS>,
        row: usize,
        col: usize,
    ) -> Self {
        Self(matrix.transposed().fragment([col, row]))
    }
}

macro_rules! map {
    ($fragment:ident, $len:literal) => {
        impl<T: Operand<Register = T>, const TILES: usize> $fragment<T, TILES> {
            /// `change` of each element, between types of 32 bits or more, such as from `f32` to `f64`.
            #[inline(always)]
            pub fn map<U: Operand<Register = U>>(&self, change: impl Fn(T) -> U) -> $fragment<U, TILES> {
                let mut tiles = [[U::zeroed(); $len]; TILES];
                unroll!(i in 0..TILES => unroll!(j in 0..$len => tiles[i][j] = change(self.0[i][j])));
                $fragment(tiles)
            }
        }
    };
}

map!(FragmentA, 4);
map!(FragmentB, 2);
