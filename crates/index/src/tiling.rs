//! Cutting a shape into disjoint tiles. A launch has one block for each tile.

use crate::LayoutError;
use crate::layout::check_count;

/// As a tile's extent: the whole axis, however long. An empty axis too makes one such tile.
pub const WHOLE: usize = usize::MAX;

/// A shape cut into equal tiles, of which the last along each axis may be shorter.
///
/// Tiles are numbered with the last axis varying fastest. Each index lies in exactly one.
#[doc(alias("grid", "gridDim"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling<const N: usize> {
    shape: [usize; N],
    tile: [usize; N],
    counts: [usize; N],
}

impl<const N: usize> Tiling<N> {
    /// Cuts `shape` into tiles of extents `tile`, each at least 1 or [`WHOLE`].
    pub fn new(shape: [usize; N], tile: [usize; N]) -> Result<Self, LayoutError> {
        check_count(shape)?;
        if tile.contains(&0) {
            return Err(LayoutError::EmptyTile { tile: tile.into() });
        }
        let counts = core::array::from_fn(|axis| match tile[axis] {
            WHOLE => 1,
            extent => shape[axis].div_ceil(extent),
        });
        Ok(Self { shape, tile, counts })
    }

    /// The extents of a tile that no edge cuts short.
    pub fn tile_shape(&self) -> [usize; N] {
        self.tile
    }

    /// The number of tiles along each axis.
    pub fn counts(&self) -> [usize; N] {
        self.counts
    }

    /// The number of tiles.
    pub fn len(&self) -> usize {
        self.counts.iter().product()
    }

    /// Whether there are no tiles.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first index and the extents of tile `number`, or `None` past the last tile.
    pub fn get(&self, number: usize) -> Option<([usize; N], [usize; N])> {
        (number < self.len()).then(|| {
            let (mut origin, mut shape, mut rest) = ([0; N], self.shape, number);
            for axis in (0..N).rev() {
                origin[axis] = rest % self.counts[axis] * self.tile[axis];
                shape[axis] = self.tile[axis].min(shape[axis] - origin[axis]);
                rest /= self.counts[axis];
            }
            (origin, shape)
        })
    }
}
