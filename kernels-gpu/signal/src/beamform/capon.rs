//! Capon's method (MVDR). A block takes a bin.

use super::bin::{Map, Samples};
use super::covariance::sum_outer_products;
use super::pairs::{ABSENT, PAIRS, Steering};
use super::triangle::{SharedTile, TILE, Triangle};
use super::{Bin, Channel, Direction, Entry, Group, Pair, Place, Snapshot, Strip, TileNumber};
use super::{ZERO, factor, is_positive, status};
use crate::instances;
use inbounds_device::loops::anchor;
use inbounds_device::prelude::*;

/// `table` and `columns` are as in [`pairs`](super::pairs). The covariance's triangle lies in shared memory (`on_chip`)
/// or global memory (`scratch`), as `ON_CHIP` says. `line` has a tile for each group of channels.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, instances = instances::cholesky)]
pub fn capon<T: Real, const THREADS: usize, const BLOCKS: usize, const ON_CHIP: bool>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    table: View<Complex<f64>, (Group, Strip, Place), Aligned>,
    columns: View<u64, Pair>,
    loading: f64,
    power: TileMut<f64, (Bin, Direction), Tile2<1, WHOLE>>,
    statuses: TileMut<u8, Bin, Tile1<1>>,
    scratch: Option<
        TileMut<Complex<f64>, (Bin, TileNumber, Entry), Tile3<1, WHOLE, WHOLE>, Aligned>,
    >,
    on_chip: SharedSlice<SharedTile>,
    line: SharedSlice<SharedTile>,
    of_warps: Shared<[u32; 16]>,
) where
    Complex<T>: Element,
{
    let (_, Channel(size), Snapshot(snapshots)) = y.shape();
    let scratch = scratch.map(|all| all.at(Bin(0)));
    let (triangle, steering) =
        (Triangle::<ON_CHIP> { size, shared: on_chip, scratch }, Steering::new(table, columns));
    let mut samples = Samples::new(y.at(statuses.origin()), gains);
    let map = Map { power: power.at(Bin(0)), amplitudes: None };
    let (input_status, mut is_definite) = (samples.normalise(of_warps), true);
    if input_status == status::DONE {
        // 1. The sample covariance `R`, and the inverse `W` of its Cholesky factor, with diagonal loading.
        let mean = samples.mean();
        let entries = |group: usize, snapshot| {
            let (mut entries, first) = ([ZERO; TILE], anchor(group * TILE));
            unroll!(i in 0..TILE => if first + i < size {
                entries[i] = samples.get(first + i, snapshot);
            });
            entries
        };
        sum_outer_products(triangle, snapshots, |_| [mean, 0.0], entries);
        is_definite = factor::invert(triangle, loading, line);

        // 2. The power for each steering vector `a` is `1 / (a^H R^-1 a)`, which is `1 / |W a|^2`.
        for pairs in steering.share() {
            let (squares, unscale) =
                (triangle.whitened_squares(steering, pairs), samples.unscale());
            unroll!(i in 0..PAIRS => {
                let columns = steering.columns(pairs[i]);
                unroll!(side in 0..2 => if columns[side] != ABSENT {
                    let direction = Direction(columns[side] as usize);
                    is_definite &= is_positive(squares[i][side]);
                    map.power.set(direction, 1.0 / squares[i][side] * unscale * unscale);
                });
            });
        }
    }
    let outcome = map.finish(input_status, is_definite, of_warps);
    if thread::index() == 0 {
        statuses.set(Bin(0), outcome);
    }
}
