//! A matrix in shared memory, and how a warp reads fragments from it.

use super::Operand;
use crate::abi::Label;
use crate::arch::{self, Caller};
use crate::element::VECTOR_BYTES;
use crate::{Element, Shared, SharedArray, check, unroll, warp};
use bytemuck::Zeroable;
use core::marker::PhantomData;

/// `ROWS` by `COLS` elements of shared memory, stored by rows or by columns.
pub struct SharedMatrix<'a, T, const ROWS: usize, const COLS: usize> {
    // Invariant: for all of `'a`, the rows or, if `by_columns`, the columns are contiguous in this block's shared
    // memory, `pitches[by_columns]` bytes apart from `address` on. The address and that pitch are multiples of 16.
    address: u32,
    /// Both are kept, so that each is a constant even where the order is not.
    pitches: [u32; 2],
    by_columns: bool,
    label: Label,
    marker: PhantomData<Shared<'a, T>>,
}

impl<T, const ROWS: usize, const COLS: usize> Clone for SharedMatrix<'_, T, ROWS, COLS> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const ROWS: usize, const COLS: usize> Copy for SharedMatrix<'_, T, ROWS, COLS> {}

impl<'a, T: Element, const ROWS: usize, const COLS: usize> SharedMatrix<'a, T, ROWS, COLS> {
    /// The matrix whose rows are `rows`. Each holds `COLS` elements, and a multiple of 16 bytes.
    ///
    /// [`Padded`](crate::Padded) rows spare most loads their bank conflicts.
    #[inline(always)]
    pub fn new<R: SharedArray<Item = T>>(rows: Shared<'a, [R; ROWS]>) -> Self {
        const {
            assert!(R::LEN == COLS, "the array's rows must have the matrix's columns");
            assert!(R::BYTES.is_multiple_of(VECTOR_BYTES), "a row must be a multiple of 16 bytes");
        }
        // SAFETY: an array whose size is a multiple of 16 bytes starts on one.
        unsafe { Self::from_parts(rows.address(), [R::BYTES as u32, 0], false, rows.label()) }
    }

    /// # Safety
    /// The arguments must meet the type's invariant.
    #[inline(always)]
    pub(super) unsafe fn from_parts(
        address: u32,
        pitches: [u32; 2],
        by_columns: bool,
        label: Label,
    ) -> Self {
        Self { address, pitches, by_columns, label, marker: PhantomData }
    }

    /// The same memory with its axes swapped.
    #[inline(always)]
    pub fn transposed(&self) -> SharedMatrix<'a, T, COLS, ROWS> {
        let pitches = [self.pitches[1], self.pitches[0]];
        // SAFETY: the rows of one are the columns of the other.
        unsafe { SharedMatrix::from_parts(self.address, pitches, !self.by_columns, self.label) }
    }

    #[inline(always)]
    pub(super) fn is_by_columns(&self) -> bool {
        self.by_columns
    }

    /// The address of an element, if the matrix is stored `by_columns`.
    #[inline(always)]
    pub(super) fn address_of(&self, by_columns: bool, place: [usize; 2]) -> u32 {
        self.address + self.offset_of(by_columns, place)
    }

    #[inline(always)]
    fn offset_of(&self, by_columns: bool, [row, col]: [usize; 2]) -> u32 {
        let (outer, inner) = if by_columns { (col, row) } else { (row, col) };
        let pitch = self.pitches[usize::from(by_columns)];
        outer as u32 * pitch + (inner * size_of::<T>()) as u32
    }

    /// Requires a part of these `extents` to lie inside, at a `corner` of multiples of 8.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check_part(&self, corner: [usize; 2], extents: [usize; 2]) {
        check::multiple(corner[0], 8, self.label);
        check::multiple(corner[1], 8, self.label);
        check::index(corner[0].saturating_add(extents[0] - 1), ROWS, self.label);
        check::index(corner[1].saturating_add(extents[1] - 1), COLS, self.label);
    }
}

impl<T: Operand, const ROWS: usize, const COLS: usize> SharedMatrix<'_, T, ROWS, COLS> {
    /// A fragment of `TILES` tiles from `corner` on, each `4 * LEN` rows by `T::DEPTH` columns.
    ///
    /// A tile is made of `LEN` pieces of 8 rows by half the depth, which go down and then across. Lane `l` has
    /// register `l % 4` of row `l / 4` of each.
    #[inline(always)]
    #[track_caller]
    pub(super) fn fragment<const TILES: usize, const LEN: usize>(
        &self,
        corner @ [top, left]: [usize; 2],
    ) -> [[T::Register; LEN]; TILES] {
        self.check_part(corner, [TILES * 4 * LEN, T::DEPTH]);
        let (lane, caller) = (warp::lane(), Caller::here());
        // The corner of a piece in the part, counted through all tiles.
        let piece = |number: usize| {
            let (tile, place) = (number / LEN, number % LEN);
            [tile * 4 * LEN + place % (LEN / 2) * 8, place / (LEN / 2) * T::DEPTH / 2]
        };
        // The address of this lane's place in the part. Its offset is hidden, so that all steps of a loop share one
        // register for it, and differ by constants.
        let lane_address = |by_columns: bool, [row, col]: [usize; 2]| {
            let offset = self.offset_of(by_columns, [top + row, col]);
            self.address + arch::opaque_count(offset) + self.offset_of(by_columns, [0, left])
        };
        let mut tiles = [[T::Register::zeroed(); LEN]; TILES];
        let registers = tiles.as_flattened_mut();
        macro_rules! load {
            ($by_columns:literal) => {
                if const { size_of::<T>() == 2 || size_of::<T>() == 4 && !$by_columns } {
                    arch::keep_converged();
                    unroll!(four in 0..(TILES * LEN).div_ceil(4) => {
                        // Eight lanes name the lines of each piece. There may be only two pieces left.
                        let count = (TILES * LEN - 4 * four).min(4);
                        let [row, col] = piece(lane / 8 % count);
                        let line = if $by_columns { [row, col + lane % 8] } else { [row + lane % 8, col] };
                        let address = lane_address($by_columns, line) + self.offset_of($by_columns, [four * 16, 0]);
                        // SAFETY: the line's 16 bytes lie in the checked part, and start on a multiple of 16.
                        let words = unsafe { arch::ldmatrix::<$by_columns>(address, count, caller) };
                        unroll!(i in 0..4 => if i < count {
                            registers[4 * four + i] = bytemuck::cast(words[i]);
                        });
                    });
                } else {
                    let first = lane_address($by_columns, [lane / 4, lane % 4]);
                    unroll!(number in 0..TILES * LEN => {
                        let offset = self.offset_of($by_columns, piece(number));
                        // SAFETY: the element lies in the checked part.
                        registers[number] = unsafe { arch::load_shared(first + offset, caller) };
                    });
                }
            };
        }
        if self.by_columns {
            load!(true)
        } else {
            load!(false)
        }
        tiles
    }
}
