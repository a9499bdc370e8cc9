//! The sums of a product, in a warp's registers.

use super::{Factor, Format, FragmentA, FragmentB, PerRow, SharedMatrix, is_built, omit};
use crate::arch::{self, Caller, Space};
use crate::element::unit;
use crate::index::Axis;
use crate::{Alignment, Element, Float, Real, ViewBase, Writable, unroll, warp};
use bytemuck::{Zeroable, cast};

/// `16 * M` by `8 * N` values.
///
/// In each 16 x 8 of them, lane `l` holds rows `l / 4` and `l / 4 + 8` of columns `l % 4 * 2` and the next. So four
/// neighbouring lanes share a row.
#[derive(Clone, Copy)]
pub struct Accumulator<S, const M: usize, const N: usize>([[[S; 4]; N]; M]);

/// The row and column of this lane's value `place` of tile `[i, j]`.
#[inline(always)]
#[track_caller]
fn position(lane: usize, [i, j]: [usize; 2], place: usize) -> [usize; 2] {
    [16 * i + place / 2 * 8 + lane / 4, 8 * j + lane % 4 * 2 + place % 2]
}

impl<S: Element, const M: usize, const N: usize> Accumulator<S, M, N> {
    /// All zero.
    #[inline(always)]
    pub fn zero() -> Self {
        Self([[[S::zeroed(); 4]; N]; M])
    }

    /// Calls `visit` with each of this lane's values, and its row and column.
    #[inline(always)]
    #[track_caller]
    pub fn for_each(&self, mut visit: impl FnMut(S, [usize; 2])) {
        self.map(|value, at| {
            visit(value, at);
            value
        });
    }

    /// `change` of each value, and its row and column.
    #[inline(always)]
    #[track_caller]
    pub fn map<U: Element>(
        &self,
        mut change: impl FnMut(S, [usize; 2]) -> U,
    ) -> Accumulator<U, M, N> {
        let (lane, mut changed) = (warp::lane(), Accumulator::zero());
        unroll!(i in 0..M => unroll!(j in 0..N => unroll!(place in 0..4 => {
            changed.0[i][j][place] = change(self.0[i][j][place], position(lane, [i, j], place));
        })));
        changed
    }

    /// `combine` of each value and its counterpart in `other`.
    #[inline(always)]
    pub fn zip<U: Element>(
        &self,
        other: &Self,
        combine: impl Fn(S, S) -> U,
    ) -> Accumulator<U, M, N> {
        let mut combined = Accumulator::zero();
        unroll!(i in 0..M => unroll!(j in 0..N => unroll!(place in 0..4 => {
            combined.0[i][j][place] = combine(self.0[i][j][place], other.0[i][j][place]);
        })));
        combined
    }

    /// `combine` of each value and that of its row in `rows`.
    #[inline(always)]
    pub fn zip_rows<R: Copy, U: Element>(
        &self,
        rows: &PerRow<R, M>,
        combine: impl Fn(S, R) -> U,
    ) -> Accumulator<U, M, N> {
        let mut combined = Accumulator::zero();
        unroll!(i in 0..M => unroll!(j in 0..N => unroll!(place in 0..4 => {
            combined.0[i][j][place] = combine(self.0[i][j][place], rows.0[i][place / 2]);
        })));
        combined
    }

    /// Combines the values of each row, in a fixed order, with two shuffles. `combine` must be commutative.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_rows(&self, combine: impl Fn(S, S) -> S) -> PerRow<S, M> {
        let mut rows = PerRow::splat(S::zeroed());
        unroll!(i in 0..M => unroll!(half in 0..2 => {
            let pair = |j: usize| combine(self.0[i][j][2 * half], self.0[i][j][2 * half + 1]);
            let mut own = pair(0);
            unroll!(j in 0..N - 1 => own = combine(own, pair(j + 1)));
            rows.0[i][half] = own;
        }));
        // The four lanes that share a row. The whole warp makes the call, as that needs no mask.
        unroll!(level in 0..2 => {
            let others = warp::shuffle_xor(rows.0, 1 << level);
            unroll!(i in 0..M => unroll!(half in 0..2 => rows.0[i][half] = combine(rows.0[i][half], others[i][half])));
        });
        rows
    }

    /// Writes the values to the corner of `matrix`, and drops those that lie outside it.
    ///
    /// Neighbours go in pairs if the view is [`Aligned`](crate::Aligned).
    #[inline(always)]
    #[track_caller]
    pub fn write<A: Axis, B: Axis, W: Writable, L: Alignment>(
        &self,
        matrix: ViewBase<S, (A, B), W, L>,
    ) {
        let (raw, lane, caller) = (matrix.raw(), warp::lane(), Caller::here());
        let [rows, cols] = raw.shape.map(|extent| arch::opaque_count(extent.min(1 << 16) as u32));
        unroll!(i in 0..M => unroll!(half in 0..2 => unroll!(j in 0..N => {
            let [row, col] = position(lane, [i, j], 2 * half);
            let pair = [self.0[i][j][2 * half], self.0[i][j][2 * half + 1]];
            let is_inside = |next: usize| (row as u32) < rows && ((col + next) as u32) < cols;
            if const { L::ALIGNED && unit::<S>() < 16 } {
                if is_inside(0) {
                    // SAFETY: a row starts on 16 bytes and has an even length, and the column is even.
                    unsafe { arch::store_at(Space::Global, raw.address_of([row, col]), pair, caller) };
                }
            } else {
                unroll!(next in 0..2 => if is_inside(next) {
                    // SAFETY: the element is in the view.
                    unsafe { arch::store_at(Space::Global, raw.address_of([row, col + next]), pair[next], caller) };
                });
            }
        })));
    }

    /// Writes the values to `matrix`, with their corner at `row` and `col`. Faults unless both are multiples of 8,
    /// and all lie inside.
    #[inline(always)]
    #[track_caller]
    pub fn store<const ROWS: usize, const COLS: usize>(
        &self,
        matrix: SharedMatrix<S, ROWS, COLS>,
        row: usize,
        col: usize,
    ) {
        matrix.check_part([row, col], [16 * M, 8 * N]);
        let (lane, caller) = (warp::lane(), Caller::here());
        unroll!(i in 0..M => unroll!(j in 0..N => unroll!(half in 0..2 => {
            let [down, across] = position(lane, [i, j], 2 * half);
            let pair = [self.0[i][j][2 * half], self.0[i][j][2 * half + 1]];
            let address = |by_columns, next| matrix.address_of(by_columns, [row + down, col + across + next]);
            // SAFETY: both lie in the checked part. In a row they are neighbours from an even column.
            unsafe {
                match matrix.is_by_columns() {
                    true => unroll!(next in 0..2 => arch::store_shared(address(true, next), pair[next], caller)),
                    false => arch::store_shared(address(false, 0), pair, caller),
                }
            }
        })));
    }
}

impl<S: Real, const M: usize, const N: usize> Accumulator<S, M, N> {
    /// Adds the product of `a` and `b`.
    ///
    /// Products are exact. The tensor cores cut an `f32` sum towards zero, so a long chain of them drifts.
    #[doc(alias("mma.sync", "mma_sync"))]
    #[inline(always)]
    #[track_caller]
    pub fn add_product<T: Factor<Sum = S>>(&mut self, a: &FragmentA<T, M>, b: &FragmentB<T, N>) {
        self.multiply(a, b, false);
    }

    /// Like [`add_product`](Self::add_product), but adds outside the tensor cores, with rounding to nearest. That
    /// takes an addition for each value, and does not drift.
    #[inline(always)]
    #[track_caller]
    pub fn add_product_rounded<T: Factor<Sum = S>>(
        &mut self,
        a: &FragmentA<T, M>,
        b: &FragmentB<T, N>,
    ) {
        self.multiply(a, b, true);
    }

    #[inline(always)]
    #[track_caller]
    fn multiply<T: Factor<Sum = S>>(
        &mut self,
        a: &FragmentA<T, M>,
        b: &FragmentB<T, N>,
        outside: bool,
    ) {
        if const { !is_built::<T>() } {
            omit();
        }
        let (mut a, mut b) = (a.0, b.0);
        if const { matches!(T::FORMAT, Format::Tf32) } {
            unroll!(i in 0..M => unroll!(k in 0..4 => a[i][k] = cast(round_to_tf32(cast(a[i][k])))));
            unroll!(j in 0..N => unroll!(k in 0..2 => b[j][k] = cast(round_to_tf32(cast(b[j][k])))));
        }
        arch::multiply_tiles::<T, M, N>(&mut self.0, &a, &b, outside);
    }

    /// Columns `step * T::DEPTH` and on, rounded to `T`, as the left side of another product. Panics past the last.
    ///
    /// For 16-bit types no value changes its lane. `step` should be a constant, as in [`unroll!`].
    #[inline(always)]
    #[track_caller]
    pub fn to_fragment<T: Factor + Float<Wide = S>>(&self, step: usize) -> FragmentA<T, M> {
        let (lane, mut tiles) = (warp::lane(), [[T::Register::zeroed(); 4]; M]);
        unroll!(i in 0..M => unroll!(piece in 0..4 => {
            let pair = |j: usize| [self.0[i][j][piece % 2 * 2], self.0[i][j][piece % 2 * 2 + 1]];
            tiles[i][piece] = if const { size_of::<T>() == 2 } {
                cast(T::round_pair(pair(2 * step + piece / 2)))
            } else {
                let holder = lane / 4 * 4 + piece / 2 * 2 + lane % 4 / 2;
                let [even, odd] = pair(step);
                let [even, odd] = [warp::shuffle(even, holder), warp::shuffle(odd, holder)];
                cast(T::round_from(if lane % 2 == 0 { even } else { odd }))
            };
        }));
        FragmentA(tiles)
    }
}

/// Adds half of the last digit that the tensor cores keep. Unlike an integer addition, it keeps NaN and infinity.
#[inline(always)]
fn round_to_tf32(value: f32) -> f32 {
    let power = f32::from_bits(value.to_bits() & 0xff80_0000);
    Real::mul_add(power, 1.0 / 2048.0, value)
}
