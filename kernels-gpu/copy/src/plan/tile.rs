//! Chooses the tile that a block copies, and the patch that walks it.

use super::pair::{Pair, PerAxis, Side};
use crate::RANK;

/// What a block can take.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub(super) threads: usize,
    /// The elements that a thread moves in a step.
    pub(super) packed: usize,
    pub(super) steps: usize,
}

/// For coalescing, this many adjacent threads access contiguous memory (a sector or more), where the tile allows.
const MIN_RUN: usize = 8;

impl Capacity {
    /// The patch with which `side` covers `tile`, and the axis that it steps along: the slowest that
    /// will do, which leaves the threads the longest runs.
    fn walk(self, tile: PerAxis, side: &Side) -> Option<(PerAxis, usize)> {
        let len: usize = tile.iter().product();
        side.order.into_iter().rev().filter(|&axis| tile[axis] > 1 || len <= self.threads).find_map(
            |axis| {
                let mut patch = tile;
                let room = (self.threads * self.packed / (len / tile[axis])).checked_ilog2()?;
                patch[axis] = tile[axis].next_power_of_two().min(1 << room);
                let coalesced = run(tile, patch, side).0 >= len.min(MIN_RUN * self.packed);
                (coalesced && tile[axis] <= patch[axis] * self.steps).then_some((patch, axis))
            },
        )
    }
}

/// A tile, with the patch and the stepping axis for each of the source and the destination.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) tile: PerAxis,
    pub(super) walks: [(PerAxis, usize); 2],
}

/// The length of the runs that `part` has on `side`, and the axis that ends them unless it is `whole`.
fn run(whole: PerAxis, part: PerAxis, side: &Side) -> (usize, Option<usize>) {
    let mut len = 1;
    for axis in side.order {
        len *= part[axis];
        if part[axis] < whole[axis] {
            return (len, Some(axis));
        }
    }
    (len, None)
}

impl Cut {
    /// Doubles the tile for as long as it fits, each time so as to lengthen the shorter side's runs.
    /// `reader` is the side in whose order the source is read.
    pub(super) fn new(pair: &Pair, reader: &Side, capacity: Capacity) -> Self {
        let Capacity { threads, packed, steps } = capacity;
        let walks = |tile| Some([capacity.walk(tile, reader)?, capacity.walk(tile, &pair.to)?]);
        let fits = |tile: PerAxis| {
            let len: usize = tile.iter().product();
            len <= threads || len <= threads * packed * steps && walks(tile).is_some()
        };
        let mut tile = [1; RANK];
        loop {
            let (to, from) = (run(pair.shape, tile, &pair.to), run(pair.shape, tile, &pair.from));
            let ends = if to.0 <= from.0 { [to.1, from.1] } else { [from.1, to.1] };
            let doubled = |axis: usize| {
                let mut larger = tile;
                larger[axis] = pair.shape[axis].min(2 * tile[axis]);
                (larger[axis] > tile[axis] && fits(larger)).then_some(larger)
            };
            match ends.into_iter().flatten().chain(pair.to.order).find_map(doubled) {
                Some(larger) => tile = larger,
                None => return Self { tile, walks: walks(tile).expect("the tile fits") },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Capacity, Cut, Pair, run};
    use inbounds_device::index::Layout;

    #[test]
    fn both_sides_of_a_large_permute_get_long_runs_from_a_full_tile() {
        let capacity = Capacity { threads: 256, packed: 1, steps: 32 };
        for shape in [[500, 600, 700], [4000, 8000, 3], [2, 4000, 8000], [4000, 4, 8000]] {
            for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
                let from = Layout::row_major(shape).unwrap().permute(order).unwrap();
                let pair = Pair::new(from, Layout::row_major(from.shape()).unwrap(), 4);
                let Cut { tile, walks } = Cut::new(&pair, &pair.from, capacity);
                assert!(tile.iter().product::<usize>() > 4096, "{from}: {tile:?}");
                for (side, (patch, _)) in [pair.from, pair.to].iter().zip(walks) {
                    assert!(run(pair.shape, patch, side).0 >= 16, "{from}: {patch:?} of {tile:?}");
                }
            }
        }
    }
}
