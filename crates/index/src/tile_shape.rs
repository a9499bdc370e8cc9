//! Tile extents as types, so that a kernel's signature fixes its launch geometry.

use crate::Axes;
use crate::sealed;

/// The extents of the tiles that an array with axes `A` is cut into.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tile for the axes `{A}`",
    label = "a tile needs one extent for each axis"
)]
pub trait TileShape<A: Axes>: sealed::TileShape<A> + 'static {
    /// The extents, or `None` when the launch chooses them.
    const EXTENTS: Option<&'static [usize]>;
}

/// Tiles whose extents the launch chooses.
#[derive(Clone, Copy, Debug)]
pub enum AnyTile {}

impl<A> sealed::TileShape<A> for AnyTile {}

impl<A: Axes> TileShape<A> for AnyTile {
    const EXTENTS: Option<&'static [usize]> = None;
}

macro_rules! tile_shape {
    ($name:ident, $rank:literal: $($extent:ident),+) => {
        #[doc = concat!("Tiles of rank ", $rank, " with these extents. Any may be [`WHOLE`](crate::WHOLE).")]
        #[derive(Clone, Copy, Debug)]
        pub enum $name<$(const $extent: usize),+> {}

        impl<X: Axes<Array = [usize; $rank]>, $(const $extent: usize),+> sealed::TileShape<X>
            for $name<$($extent),+>
        {
        }

        impl<X: Axes<Array = [usize; $rank]>, $(const $extent: usize),+> TileShape<X>
            for $name<$($extent),+>
        {
            const EXTENTS: Option<&'static [usize]> = Some(&[$($extent),+]);
        }
    };
}

tile_shape!(Tile1, 1: A);
tile_shape!(Tile2, 2: A, B);
tile_shape!(Tile3, 3: A, B, C);
tile_shape!(Tile4, 4: A, B, C, D);
tile_shape!(Tile5, 5: A, B, C, D, E);
tile_shape!(Tile6, 6: A, B, C, D, E, F);
