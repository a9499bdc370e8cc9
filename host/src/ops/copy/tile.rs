//! Chooses the tile that a block copies, and the patch that walks it.

use super::pair::{Pair, PerAxis, Side};
use inbounds_kernels::copy::RANK;
use std::array;
use std::cmp::Reverse;

/// What a block can take.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    /// The elements in a patch.
    pub(super) places: usize,
    pub(super) steps: usize,
}

impl Capacity {
    /// The patch that covers `tile` by stepping along `axis`, if there is one.
    fn patch(self, tile: PerAxis, axis: usize) -> Option<PerAxis> {
        let mut patch = tile;
        patch[axis] = 1;
        let room = self.places / patch.iter().product::<usize>();
        patch[axis] = tile[axis].next_power_of_two().min(1 << room.checked_ilog2()?);
        (tile[axis] <= patch[axis] * self.steps).then_some(patch)
    }

    fn holds(self, tile: PerAxis) -> bool {
        tile.iter().product::<usize>() <= self.places * self.steps
            && (0..RANK).rev().any(|axis| self.patch(tile, axis).is_some())
    }

    /// The patch for one side and the axis that it steps along: the slowest, which leaves the
    /// threads the longest contiguous runs.
    pub(super) fn walk(self, tile: PerAxis, side: &Side) -> (PerAxis, usize) {
        let walk = |axis| Some((self.patch(tile, axis)?, axis));
        side.order.into_iter().rev().find_map(walk).expect("the tile was chosen to fit")
    }
}

/// A pair cut into tiles. Its axes are in the order in which the blocks take them.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) pair: Pair,
    pub(super) tile: PerAxis,
}

/// The length of a tile's runs on `side`, and the axis that ends them unless the tile is everything.
fn run(shape: PerAxis, tile: PerAxis, side: &Side) -> (usize, Option<usize>) {
    let mut len = 1;
    for axis in side.order {
        len *= tile[axis];
        if tile[axis] < shape[axis] {
            return (len, Some(axis));
        }
    }
    (len, None)
}

impl Cut {
    /// Doubles the tile for as long as it fits, each time so as to lengthen the shorter side's runs.
    pub(super) fn new(pair: &Pair, capacity: Capacity) -> Self {
        let (shape, mut tile) = (pair.shape, [1; RANK]);
        let ends = loop {
            let mut runs = [&pair.to, &pair.from].map(|side| run(shape, tile, side));
            let ends = runs.map(|(_, end)| end);
            runs.sort_by_key(|&(len, _)| len);
            let doubled = |axis: usize| {
                let mut larger = tile;
                larger[axis] = shape[axis].min(2 * tile[axis]);
                (larger[axis] > tile[axis] && capacity.holds(larger)).then_some(larger)
            };
            match runs.iter().filter_map(|&(_, end)| end).chain(pair.to.order).find_map(doubled) {
                Some(larger) => tile = larger,
                None => break ends,
            }
        };

        // Tiles that continue one another's runs share cache lines and DRAM pages, so they go to blocks
        // that run at about the same time.
        let mut order: PerAxis = array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| {
            ends.contains(&Some(axis)).then(|| Reverse(shape[axis].div_ceil(tile[axis])))
        });
        Self { pair: pair.permuted(order), tile: order.map(|axis| tile[axis]) }
    }
}
