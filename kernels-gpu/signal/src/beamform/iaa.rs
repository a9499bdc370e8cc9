//! IAA (the iterative adaptive approach) for any geometry. A block takes a bin through every iteration.

use super::bin::{Map, Samples};
use super::covariance::sum_outer_products;
use super::pairs::{ABSENT, PAIRS, Steering};
use super::triangle::{SharedTile, TILE, Tile, Triangle};
use super::{Bin, C, Channel, Direction, Entry, Group, Pair, Place, Snapshot, Strip, TileNumber};
use super::{ZERO, factor, is_positive, status};
use crate::instances;
use inbounds_device::loops::{anchor, below, every, share};
use inbounds_device::prelude::*;

/// `table` and `columns` are as in [`pairs`](super::pairs). The triangle lies in `on_chip` or in
/// `scratch`, as `ON_CHIP` says, and the powers in `power_scratch` if there is one. `line` and
/// `solutions` have a tile for each group of channels.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, instances = instances::cholesky)]
pub fn iaa_cholesky<T: Real, const THREADS: usize, const BLOCKS: usize, const ON_CHIP: bool>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    table: View<Complex<f64>, (Group, Strip, Place), Aligned>,
    columns: View<u64, Pair>,
    iterations: u32,
    loading: f64,
    power: TileMut<f64, (Bin, Direction), Tile2<1, WHOLE>>,
    amplitudes: Option<TileMut<Complex<f64>, (Bin, Direction, Snapshot), Tile3<1, WHOLE, WHOLE>>>,
    statuses: TileMut<u8, Bin, Tile1<1>>,
    power_scratch: Option<TileMut<Complex<f64>, (Bin, Pair), Tile2<1, WHOLE>, Aligned>>,
    scratch: Option<
        TileMut<Complex<f64>, (Bin, TileNumber, Entry), Tile3<1, WHOLE, WHOLE>, Aligned>,
    >,
    powers_on_chip: SharedSlice<Complex<f64>>,
    on_chip: SharedSlice<SharedTile>,
    line: SharedSlice<SharedTile>,
    solutions: SharedSlice<SharedTile>,
    of_warps: Shared<[u32; 16]>,
) where
    Complex<T>: Element,
{
    let (_, Channel(size), Snapshot(snapshots)) = y.shape();
    let scratch = scratch.map(|all| all.at(Bin(0)));
    let (triangle, steering) =
        (Triangle::<ON_CHIP> { size, shared: on_chip, scratch }, Steering::new(table, columns));
    let powers =
        Powers { shared: powers_on_chip, scratch: power_scratch.map(|all| all.at(Bin(0))) };
    let mut samples = Samples::new(y.at(statuses.origin()), gains);
    let amplitudes = amplitudes.as_ref().map(|all| all.at(Bin(0)));
    let map = Map { power: power.at(Bin(0)), amplitudes };
    let (input_status, mut is_definite) = (samples.normalise(of_warps), true);

    // Pass 0 is delay-and-sum. The scale of the powers cancels, except in the last pass.
    for pass in 0..if input_status == status::DONE { iterations + 1 } else { 0 } {
        let is_last = pass == iterations;

        // 1. Build the covariance `R` from the previous pass's powers, and invert its Cholesky factor.
        if pass > 0 {
            let entries = |group, pair| steering.entries(group, pair);
            sum_outer_products(triangle, steering.len(), |pair| powers.get(pair), entries);
            is_definite &= factor::invert(triangle, loading, line);
        }

        // 2. The numerators `a^H R^-1 y`, conjugated, for `TILE` snapshots at a time.
        for first in every(0, TILE, snapshots) {
            let rows = anchor(TILE.min(snapshots - first));
            for place in share(triangle.side() * TILE * TILE) {
                let (channel, row) = (place / TILE, place % TILE);
                let is_real = channel < size && row < rows;
                let sample = if is_real { samples.get(channel, first + row) } else { ZERO };
                Tile::Shared(solutions.at(channel / TILE)).set(row, channel % TILE, sample.conj());
            }
            block::sync();
            if pass > 0 {
                factor::solve(triangle, solutions, rows, line);
            }
            for pairs in steering.share() {
                let sums = Numerators { steering, powers, map, first, rows, is_last };
                match rows {
                    1 => sums.add::<1>(pairs, solutions),
                    _ => sums.add::<TILE>(pairs, solutions),
                }
            }
            block::sync();
        }
        if pass == 0 {
            continue;
        }

        // 3. Divide by the denominators `a^H R^-1 a`, which gives the new powers. The last pass stores them.
        for pairs in steering.share() {
            let squares = triangle.whitened_squares(steering, pairs);
            unroll!(i in 0..PAIRS => if pairs[i] < steering.len() {
                let (columns, mut sums) = (steering.columns(pairs[i]), powers.get(pairs[i]));
                unroll!(side in 0..2 => if columns[side] != ABSENT {
                    is_definite &= is_positive(squares[i][side]);
                    let factor = squares[i][side].quick_recip();
                    sums[side] = sums[side] * factor * factor;
                    let direction = Direction(columns[side] as usize);
                    if !(is_last && map.power.contains(direction)) {
                        return;
                    }
                    let unscale = samples.unscale();
                    map.power.set(direction, sums[side] * samples.mean() * unscale * unscale);
                    let Some(out) = amplitudes else { return };
                    for at in below(snapshots).map(|snapshot| (direction, Snapshot(snapshot))) {
                        out.set(at, out.get(at) * factor * unscale);
                    }
                });
                powers.set(pairs[i], sums);
            });
        }
        block::sync();
    }

    let outcome = map.finish(input_status, is_definite, of_warps);
    if thread::index() == 0 {
        statuses.set(Bin(0), outcome);
    }
}

/// The powers of each pair's two sides, as one element.
#[derive(Clone, Copy)]
struct Powers<'a> {
    shared: SharedSlice<'a, C>,
    scratch: Option<ViewMut<'a, C, Pair, Aligned>>,
}

impl Powers<'_> {
    #[inline(always)]
    fn get(&self, pair: usize) -> [f64; 2] {
        let Complex { re, im } = match self.scratch {
            Some(scratch) => scratch.get(Pair(pair)),
            None => self.shared.at(pair).get(),
        };
        [re, im]
    }

    #[inline(always)]
    fn set(&self, pair: usize, [re, im]: [f64; 2]) {
        match self.scratch {
            Some(scratch) => scratch.set(Pair(pair), Complex { re, im }),
            None => self.shared.at(pair).set(Complex { re, im }),
        }
    }
}

/// Where the numerators of `rows` snapshots from `first` go.
struct Numerators<'a> {
    steering: Steering<'a>,
    powers: Powers<'a>,
    map: Map<'a>,
    first: usize,
    rows: usize,
    is_last: bool,
}

impl Numerators<'_> {
    /// Adds their squares to the powers of `pairs`, and in the last pass writes them to any amplitudes.
    #[inline(always)]
    fn add<const ROWS: usize>(&self, pairs: [usize; PAIRS], solutions: SharedSlice<SharedTile>) {
        let Self { steering, powers, map, first, rows, is_last } = *self;
        let values = steering
            .project::<ROWS>(pairs, solutions.len(), |group| Tile::Shared(solutions.at(group)));
        unroll!(i in 0..PAIRS => if pairs[i] < steering.len() {
            let columns = steering.columns(pairs[i]);
            let mut sums = if first == 0 { [0.0; 2] } else { powers.get(pairs[i]) };
            unroll!(side in 0..2 => if columns[side] != ABSENT {
                unroll!(row in 0..ROWS => sums[side] = values[i][side][row].norm_sqr_add(sums[side]));
                let (direction, Some(out)) = (Direction(columns[side] as usize), map.amplitudes) else { return };
                unroll!(row in 0..ROWS => if is_last && row < rows && map.power.contains(direction) {
                    out.set((direction, Snapshot(anchor(first) + row)), values[i][side][row].conj());
                });
            });
            powers.set(pairs[i], sums);
        });
    }
}
