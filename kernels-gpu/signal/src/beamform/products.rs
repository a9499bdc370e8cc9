//! IAA for many bins of one snapshot, with most of the work left to matrix products on the tensor cores.
//!
//! A covariance is linear in the powers, and a denominator `a^H R^-1 a` in the inverse, both through the table of
//! `a_i conj(a_j)`. All bins share that table, so each step is a real product with a row for each bin. The real parts
//! take the sum of a [pair's](super::pairs) two powers, and the imaginary parts their difference. The kernels here do the
//! rest: they invert, and they divide.

use super::bin::{Map, Samples};
use super::pairs::ABSENT;
use super::triangle::{locate, tiles};
use super::{
    Bin, C, Channel, Column, Direction, Entry, Pair, Part, Snapshot, ZERO, is_positive, status,
};
use crate::instances;
use inbounds_device::loops::{anchor, below, share};
use inbounds_device::prelude::*;

/// The entries that [`sweep`] keeps of a matrix of `channels`: the lower triangle of its square tiles.
pub const fn entries(channels: usize, tile: usize) -> usize {
    tiles(channels.div_ceil(tile)) * tile * tile
}

/// The row and the column of one of those. Neighbouring entries are in neighbouring tiles.
pub fn place_of(entry: usize, channels: usize, tile: usize) -> [usize; 2] {
    let count = tiles(channels.div_ceil(tile));
    let ((row, col), within) = (locate(entry % count), entry / count);
    [row * tile + within / tile, col * tile + within % tile]
}

/// Each bin's samples, calibrated and scaled to about 1, with the factor that undoes that and their status.
#[kernel(threads = 32, instances(<f32>, <f64>))]
pub fn normalise<T: Real>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    out: TileMut<Complex<f64>, (Bin, Channel), Tile2<1, WHOLE>>,
    unscales: TileMut<f64, Bin, Tile1<1>>,
    statuses: TileMut<u8, Bin, Tile1<1>>,
    of_warps: Shared<[u32; 16]>,
) where
    Complex<T>: Element,
{
    let mut samples = Samples::new(y.at(statuses.origin()), gains);
    let status = samples.normalise(of_warps);
    share(samples.channels())
        .for_each(|channel| out.set((Bin(0), Channel(channel)), samples.get(channel, 0)));
    if thread::index() == 0 {
        unscales.set(Bin(0), samples.unscale());
        statuses.set(Bin(0), status);
    }
}

/// Replaces each covariance by its inverse, with `loading`, and solves for the `samples`.
///
/// It is symmetric Gauss-Jordan elimination (the sweep operator), with a tile in each thread's registers. A tile below
/// the diagonal is stored doubled, as it stands for its mirror image too.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, dependent_launch, instances = instances::sweep)]
pub fn sweep<
    const THREADS: usize,
    const BLOCKS: usize,
    const TILE: usize,
    const CHANNELS: usize,
>(
    samples: View<Complex<f64>, (Bin, Channel)>,
    loading: f64,
    matrices: TileMut<f64, (Bin, Part, Entry), Tile3<1, WHOLE, WHOLE>>,
    solutions: TileMut<Complex<f64>, (Bin, Channel), Tile2<1, WHOLE>>,
    statuses: TileMut<u8, Bin, Tile1<1>>,
    columns: Shared<[[Complex<f64>; CHANNELS]; 2]>,
    pivots: Shared<[f64; 2]>,
    rights: Shared<[Complex<f64>; 2]>,
) {
    const {
        assert!(
            tiles(CHANNELS / TILE) <= THREADS
                && CHANNELS <= 2 * THREADS
                && CHANNELS.is_multiple_of(TILE)
        )
    };
    let (samples, matrix) = (samples.at(statuses.origin()), matrices.at(Bin(0)));
    let size = samples.shape().0.min(CHANNELS);
    let count = tiles(size.div_ceil(TILE)).max(1);
    // A thread with no tile repeats the last, and writes nothing.
    let (number, has_tile) = (thread::index().min(count - 1), thread::index() < count);
    let (row, col) = locate(number);

    // 1. Load the tile, and up to two entries of the right side. Each entry of the diagonal is the sum of the powers.
    let (mut tile, load) = ([[ZERO; TILE]; TILE], loading * matrix.get((Part(0), Entry(0))));
    unroll!(i in 0..TILE => {
        let part = |part| matrix.at(Part(part)).get_runs::<1, TILE>(Entry(i * TILE * count + number), count, 0.0);
        let (re, im) = (part(0), part(1));
        unroll!(j in 0..TILE => tile[i][j] = Complex::new(re[j][0], im[j][0]));
    });
    let own = |i: usize| thread::index() + i * THREADS;
    let mut side = [0, 1].map(|i| samples.try_get(Channel(own(i))).unwrap_or(ZERO));

    let mut is_definite = true;
    for group in below(size.div_ceil(TILE)) {
        unroll!(k in 0..TILE => if let step = group * TILE + k && step < size {
            // 2. Move the pivot's row and column to shared memory, and leave zeros. With -1 in the pivot's place there, one
            // update serves every entry. Steps take two buffers in turn, so one barrier is enough.
            let (row, col) = (anchor(row).min(CHANNELS / TILE - 1), anchor(col).min(CHANNELS / TILE - 1));
            let (column, pivot, right) = (columns.at(step % 2), pivots.at(step % 2), rights.at(step % 2));
            if has_tile && row == group && col != group {
                unroll!(j in 0..TILE => column.at(col * TILE + j).set(tile[k][j].conj()));
            }
            if has_tile && col == group {
                unroll!(i in 0..TILE => column.at(row * TILE + i).set(tile[i][k]));
                if row == group {
                    column.at(step).set(Complex::new(-1.0, 0.0));
                    pivot.set(tile[k][k].re + load);
                }
            }
            unroll!(i in 0..2 => if own(i) == step { right.set(core::mem::take(&mut side[i])) });
            unroll!(i in 0..TILE => {
                tile[k][i] = if row == group { ZERO } else { tile[k][i] };
                tile[i][k] = if col == group { ZERO } else { tile[i][k] };
            });
            block::sync();

            // 3. The rank-one update.
            let (diagonal, right) = (pivot.get(), right.get());
            is_definite &= is_positive(diagonal);
            let (factor, mut across) = (-diagonal.quick_recip(), [ZERO; TILE]);
            unroll!(j in 0..TILE => across[j] = column.at(col * TILE + j).get().conj() * factor);
            unroll!(i in 0..TILE => {
                let down = column.at(row * TILE + i).get();
                unroll!(j in 0..TILE => tile[i][j] = down.mul_add(across[j], tile[i][j]));
            });
            unroll!(i in 0..2 => if own(i) < size {
                side[i] = column.at(own(i)).get().mul_add(right * factor, side[i]);
            });
        });
    }

    // 4. The tiles now hold minus the inverse.
    let (count, number) = (anchor(count), anchor(number));
    let weight = if row == col { -1.0 } else { -2.0 };
    unroll!(i in 0..TILE => if has_tile {
        let (mut re, mut im, first) = ([[0.0]; TILE], [[0.0]; TILE], Entry(i * TILE * count + number));
        unroll!(j in 0..TILE => (re[j], im[j]) = ([tile[i][j].re * weight], [tile[i][j].im * weight]));
        matrix.at(Part(0)).set_runs(first, count, re);
        matrix.at(Part(1)).set_runs(first, count, im);
    });
    unroll!(i in 0..2 => if own(i) < size { solutions.set((Bin(0), Channel(own(i))), side[i]) });
    if thread::index() == 0 && !is_definite && statuses.get(Bin(0)) == status::DONE {
        statuses.set(Bin(0), status::BREAKDOWN);
    }
}

/// Turns each pair's two `numerators` into powers. `weights` hold the parts of its denominators unless it `is_first`, and
/// get the sum and the difference of the powers. The last iteration has a `power` to write.
#[kernel(threads = 64, dependent_launch)]
pub fn divide(
    numerators: View<Complex<f64>, (Bin, Column), Aligned>,
    columns: View<u64, Pair>,
    unscales: View<f64, Bin>,
    is_first: bool,
    weights: TileMut<f64, (Bin, Part, Pair), Tile3<1, WHOLE, WHOLE>>,
    statuses: TileMut<u8, Bin, Tile1<1>>,
    power: Option<TileMut<f64, (Bin, Direction), Tile2<1, WHOLE>>>,
    of_warps: Shared<[u32; 16]>,
) {
    let (bin, weights, power) =
        (statuses.origin(), weights.at(Bin(0)), power.map(|all| all.at(Bin(0))));
    let (numerators, unscale, so_far) =
        (numerators.at(bin), unscales.get(bin), statuses.get(Bin(0)));
    let mut is_definite = true;
    for pair in share(columns.shape().0) {
        let (both, mut powers) = (columns.get(Pair(pair)), [0.0; 2]);
        let values: [C; 2] = numerators.get_vector(Column(2 * pair));
        let part = |part| weights.get((Part(part), Pair(pair)));
        let (even, odd) = if is_first { (1.0, 0.0) } else { (part(0), part(1)) };
        unroll!(side in 0..2 => if let column = (both >> (32 * side)) as u32 && column != ABSENT {
            let denominator = if side == 0 { even + odd } else { even - odd };
            is_definite &= is_positive(denominator);
            powers[side] = (values[side] * denominator.quick_recip()).norm_sqr_add(0.0);
            if let Some(power) = power.filter(|power| power.contains(Direction(column as usize))) {
                power.set(Direction(column as usize), powers[side] * unscale * unscale);
            }
        });
        weights.set((Part(0), Pair(pair)), powers[0] + powers[1]);
        weights.set((Part(1), Pair(pair)), powers[0] - powers[1]);
    }
    let is_definite = is_definite || so_far != status::DONE;
    let outcome = super::bin::outcome(so_far, is_definite, of_warps);
    if let Some(power) = power {
        Map { power, amplitudes: None }.fill_unless_done(outcome);
    }
    if thread::index() == 0 {
        statuses.set(Bin(0), outcome);
    }
}
