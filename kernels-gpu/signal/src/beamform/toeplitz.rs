//! IAA for a uniform linear array, whose covariance is Toeplitz. A block takes a bin through every iteration.
//!
//! A steering vector is the successive powers of one root, so a numerator or a denominator is a polynomial in that
//! root. The next covariance is linear in the directions' signal powers, which are sums over the snapshots, so each
//! term is added to it as soon as it is known. No signal power is stored until the last iteration.

use super::bin::{Map, Samples};
use super::fourier::{COLUMNS, PowerSums, RUN, evaluate};
use super::{Bin, C, Channel, Column, Direction, Place, Snapshot, ZERO};
use super::{is_positive, levinson, status};
use crate::instances;
use inbounds_device::loops::{anchor, below, every, share, thread_index};
use inbounds_device::prelude::*;

/// The columns that a warp takes at once.
pub const WARP_COLUMNS: usize = COLUMNS * warp::SIZE;
/// The most channels without `LONG`.
pub const SHORT: usize = levinson::LARGEST[0];
/// The powers of each root that the kernel takes.
pub const POWERS: [u8; 3] = [1, 2, RUN as u8];
/// The power of its root by which each origin is to be multiplied.
pub const ORIGIN_POWER: u8 = 2;

/// The lengths of the kernel's shared arrays, to solve for `group` snapshots at once.
pub const fn shared_lengths(channels: usize, threads: usize, group: usize) -> [usize; 4] {
    let runs = channels.div_ceil(RUN);
    [channels, threads / warp::SIZE * runs, channels + levinson::TERMS, (1 + group) * runs]
}

/// `order` lists the channels along the line. A column's root is its phase step from one element to the next, and a
/// direction's origin is its phase at the first element, both conjugated. `polynomials` holds the coefficients of the
/// denominator, and then of each snapshot's numerator.
///
/// One warp for a bin suits many bins, and a larger block few. Over [`SHORT`] channels need `LONG`.
#[kernel(threads = THREADS, blocks_per_sm = BLOCKS, instances = instances::toeplitz)]
pub fn iaa_toeplitz<T: Real, const THREADS: usize, const BLOCKS: usize, const LONG: bool>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    order: View<u32, Channel>,
    roots: View<Complex<f64>, (Place, Column), Aligned>,
    origins: View<Complex<f64>, Direction>,
    iterations: u32,
    loading: f64,
    group: usize,
    power: TileMut<f64, (Bin, Direction), Tile2<1, WHOLE>>,
    amplitudes: Option<TileMut<Complex<f64>, (Bin, Direction, Snapshot), Tile3<1, WHOLE, WHOLE>>>,
    statuses: TileMut<u8, Bin, Tile1<1>>,
    lags: SharedSlice<Complex<f64>>,
    partial_lags: SharedSlice<[f64; 2 * RUN]>,
    predictor: SharedSlice<Complex<f64>>,
    polynomials: SharedSlice<[Complex<f64>; RUN]>,
    inverse_error: Shared<f64>,
    of_warps: Shared<[u32; 16]>,
) where
    Complex<T>: Element,
{
    let mut samples = Samples::new(y.at(statuses.origin()), gains);
    let map = Map { power: power.at(Bin(0)), amplitudes: amplitudes.map(|all| all.at(Bin(0))) };
    let (size, snapshots) = (samples.channels(), samples.snapshots());
    assert!(roots.shape().0.0 == POWERS.len());
    let runs = anchor(size.div_ceil(RUN));
    let next = PowerSums { parts: partial_lags, runs };
    let coefficient = |polynomial: usize, degree: usize| {
        let degree = degree as u32;
        let run = polynomial as u32 * runs as u32 + degree / RUN as u32;
        polynomials.at(run as usize).at((degree % RUN as u32) as usize)
    };
    share(polynomials.len())
        .for_each(|run| unroll!(i in 0..RUN => polynomials.at(run).at(i).set(ZERO)));
    share(predictor.len()).for_each(|row| predictor.at(row).set(ZERO));
    let (input_status, mut is_definite) = (samples.normalise(of_warps), true);

    // Pass 0 is delay-and-sum. The scale of the powers cancels, except in the last pass.
    for pass in 0..if input_status == status::DONE { iterations + 1 } else { 0 } {
        let is_last = pass == iterations;
        next.clear();
        for first in every(0, group, snapshots) {
            // 1. Levinson solve of `R x = y` for a group of snapshots, with a warp for each.
            let group_len = anchor(group.min(snapshots - first));
            for snapshot in every(thread_index() / warp::SIZE, THREADS / warp::SIZE, group_len) {
                let rhs = |row| samples.get(order.get(Channel(row)) as usize, first + snapshot);
                if pass == 0 {
                    for row in every(thread_index() % warp::SIZE, warp::SIZE, size) {
                        coefficient(1 + snapshot, row).set(rhs(row));
                    }
                    continue;
                }
                let inverse = levinson::solve::<LONG>(size, lags, rhs, |row, v, solution| {
                    coefficient(1 + snapshot, row).set(solution);
                    if first + snapshot == 0 {
                        predictor.at(row).set(v);
                    }
                });
                if first + snapshot + thread_index() == 0 {
                    inverse_error.set(inverse);
                }
            }
            block::sync();
            if pass > 0 && first == 0 {
                // The denominator's coefficients are the sums of the diagonals of `R^-1` (Gohberg-Semencul).
                for lag in share(size) {
                    let sum = levinson::diagonal_sum(predictor, size, lag) * inverse_error.get();
                    // The diagonal above the main one adds this term's conjugate, which doubles the real part.
                    coefficient(0, lag).set(sum * if anchor(lag) == 0 { 1.0 } else { 2.0 });
                }
                block::sync();
            }

            let columns = anchor(if is_last { map.directions() } else { roots.shape().1.0 });
            for start in
                every(thread_index() / warp::SIZE * WARP_COLUMNS, THREADS * COLUMNS, columns)
            {
                // 2. Evaluate the denominators `a^H R^-1 a`. A column past the end repeats the last, with weight 0.
                let own = (start + thread_index() % warp::SIZE) as u32;
                let column = |i: usize| (hint::anchor(own) + (i * warp::SIZE) as u32) as usize;
                let (mut root, mut factor) = ([[ZERO; 3]; COLUMNS], [0.0; COLUMNS]);
                unroll!(i in 0..COLUMNS => {
                    let at = Column((column(i) as u32).min(columns as u32 - 1) as usize);
                    unroll!(j in 0..3 => root[i][j] = roots.get((Place(j), at)));
                    factor[i] = if column(i) < columns { 1.0 } else { 0.0 };
                });
                if pass > 0 {
                    let values = evaluate(polynomials, 0, runs, &root);
                    unroll!(i in 0..COLUMNS => {
                        let denominator = values[i].fused_mul(root[i][1]).re;
                        is_definite &= is_positive(denominator);
                        factor[i] *= denominator.quick_recip();
                    });
                }

                // 3. Evaluate the numerators `a^H R^-1 y`, divide to get the amplitudes, and sum their squares.
                let mut sum = [0.0; COLUMNS];
                for snapshot in below(group_len) {
                    let mut values: [C; COLUMNS] =
                        evaluate(polynomials, (1 + snapshot) * runs, runs, &root);
                    unroll!(i in 0..COLUMNS => {
                        values[i] *= factor[i];
                        sum[i] = values[i].norm_sqr_add(sum[i]);
                    });
                    let Some(out) = map.amplitudes.filter(|_| is_last) else { continue };
                    unroll!(i in 0..COLUMNS => if column(i) < columns {
                        let at = Direction(column(i));
                        let amplitude = values[i].fused_mul(origins.get(at)) * samples.unscale();
                        out.set((at, Snapshot(first + snapshot)), amplitude);
                    });
                }

                // 4. Accumulate those into the next covariance's lags or, in the last pass, into the result.
                if !is_last {
                    next.add(sum, &root);
                    continue;
                }
                let unscale = samples.unscale();
                let mean = unscale * samples.mean();
                unroll!(i in 0..COLUMNS => if column(i) < columns {
                    let at = Direction(column(i));
                    let earlier = if first == 0 { 0.0 } else { map.power.get(at) };
                    map.power.set(at, Real::mul_add(sum[i] * mean, unscale, earlier));
                });
            }
            block::sync();
        }
        // 5. Reduce the warps' partial lags into the next covariance's first column, with diagonal loading.
        for lag in share(if is_last { 0 } else { size }) {
            lags.at(lag).set(next.total(lag).conj() * if lag == 0 { 1.0 + loading } else { 1.0 });
        }
        block::sync();
    }

    let outcome = map.finish(input_status, is_definite, of_warps);
    if thread::index() == 0 {
        statuses.set(Bin(0), outcome);
    }
}
