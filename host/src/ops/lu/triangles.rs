//! Triangular solves of any size, by recursion down to triangles that a block holds.

use super::solve::Transpose;
use crate::ops::{LuElement, Matmul, ProductElement};
use crate::{Element, Result, TensorView, TensorViewMut};
use inbounds_kernels::linalg::Scalar;
use inbounds_kernels::linalg::triangles::triangle::LOWER;

/// The most rows that a thread solves for.
pub(super) const LEAF: usize = 32;
/// From so many right-hand sides on, a thread takes a column. With fewer, a team of lanes or a block does.
pub(super) const MANY_SIDES: usize = 8;
/// The longest column for such a block. One alone reads a longer one's factors too slowly.
const LONGEST_COLUMN: usize = 256;

/// Whether one launch solves for an `x` of this shape.
pub(super) fn is_leaf([_, n, sides]: [usize; 3]) -> bool {
    n <= if sides < MANY_SIDES { LONGEST_COLUMN } else { LEAF }
}

/// The factors of some systems, or a diagonal block of them.
#[derive(Clone, Copy)]
pub(crate) struct System<'a, T: Element> {
    /// Transposed, if the system is.
    pub(super) factors: TensorView<'a, T, 3>,
    /// With it, the solutions of singular matrices are NaN.
    pub(super) info: Option<TensorView<'a, i32, 1>>,
    pub(super) transpose: Transpose,
}

impl<T: LuElement> System<'_, T> {
    /// Solves with one `triangle`.
    pub(super) fn solve(self, triangle: u32, x: TensorViewMut<'_, T, 3>) -> Result<()> {
        let n = x.shape()[1];
        if is_leaf(x.shape()) {
            return T::triangles(self, None, triangle, false, x);
        }
        let half = n.next_power_of_two() / 2;
        let (top, bottom) = x.split_at(1, half)?;
        let mut halves = [(0..half, top), (half..n, bottom)];
        if triangle != LOWER {
            halves.reverse();
        }
        let [(early, mut known), (late, mut rest)] = halves;
        let block = |rows: &std::ops::Range<usize>, cols: &std::ops::Range<usize>| {
            self.factors.slice(1, rows.clone())?.slice(2, cols.clone())
        };
        Self { factors: block(&early, &early)?, ..self }.solve(triangle, known.view_mut())?;
        T::subtract_product(
            block(&late, &early)?,
            self.transpose == Transpose::Conjugate,
            known.view(),
            rest.view_mut(),
        )?;
        Self { factors: block(&late, &late)?, ..self }.solve(triangle, rest)
    }
}

/// Matmul, which as a bound of [`LuElement`] would make its users' names ambiguous.
pub(crate) trait Products: Element {
    /// `out -= a x`, for each matrix.
    fn subtract_product(
        a: TensorView<'_, Self, 3>,
        conjugates: bool,
        x: TensorView<'_, Self, 3>,
        out: TensorViewMut<'_, Self, 3>,
    ) -> Result<()>;
}

impl<T: ProductElement<Scalar = T> + Scalar> Products for T {
    fn subtract_product(
        a: TensorView<'_, T, 3>,
        conjugates: bool,
        x: TensorView<'_, T, 3>,
        out: TensorViewMut<'_, T, 3>,
    ) -> Result<()> {
        let product = Matmul::batched(a, x).alpha(-<T as Scalar>::ONE).beta(<T as Scalar>::ONE);
        if conjugates { product.conjugate_a() } else { product }.run_into(out)
    }
}
