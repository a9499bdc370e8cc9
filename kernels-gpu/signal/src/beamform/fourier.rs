//! Non-uniform DFTs: sums over the powers of *roots*, which are points on the unit circle. Each thread has its own.
//!
//! Powers are taken five at a time (a *run*). Relative to the middle one, the others are the conjugate pairs `w^+-1`
//! and `w^+-2`, which share their real products. That takes 12 instructions where five steps of Horner's rule take 20.

use super::{C, ZERO, times_i};
use inbounds_device::loops::{anchor, below, every, share, thread_index};
use inbounds_device::prelude::*;

/// The roots that a thread takes at once.
pub(super) const COLUMNS: usize = 4;
/// The powers in a run.
pub(super) const RUN: usize = 5;

/// A root's first, second and fifth powers.
pub(super) type Root = [C; 3];

/// Evaluates a polynomial at each of `roots`, divided by the root's square. Its coefficients are the runs from `first`
/// to `first + runs`.
#[inline(always)]
pub(super) fn evaluate(
    coefficients: SharedSlice<[C; RUN]>,
    first: usize,
    runs: usize,
    roots: &[Root; COLUMNS],
) -> [C; COLUMNS] {
    let (mut values, last) = ([ZERO; COLUMNS], (first + runs - 1) as u32);
    for done in below(runs) {
        let (run, mut terms) = (coefficients.at((last - done as u32) as usize), [ZERO; RUN]);
        unroll!(i in 0..RUN => terms[i] = run.at(i).get());
        unroll!(i in 0..COLUMNS => values[i] = values[i].mul_add(roots[i][2], terms[2]));
        unroll!(apart in 0..2 => {
            let (high, low) = (terms[3 + apart], terms[1 - apart]);
            let (even, odd) = (high + low, times_i(high - low));
            unroll!(i in 0..COLUMNS => {
                let Complex { re: cos, im: sin } = roots[i][apart];
                values[i] = odd.mul_real_add(sin, even.mul_real_add(cos, values[i]));
            });
        });
    }
    values
}

/// For each power `k`, the sum of `weight * root^k` over all roots, kept as a partial sum for each warp.
pub(super) struct PowerSums<'a> {
    /// By warp and run. With `t` for a weight times the run's middle power, these are the sums of `t`,
    /// `t cos`, `t sin`, `t cos 2` and `t sin 2`: five real parts and then five imaginary ones.
    pub(super) parts: SharedSlice<'a, [f64; 2 * RUN]>,
    pub(super) runs: usize,
}

impl PowerSums<'_> {
    #[inline(always)]
    pub(super) fn clear(&self) {
        for run in share(self.parts.len()) {
            unroll!(i in 0..RUN => self.parts.at(run).set_vector(2 * i, [0.0; 2]));
        }
    }

    /// Adds each lane's `weights`.
    #[inline(always)]
    pub(super) fn add(&self, weights: [f64; COLUMNS], roots: &[Root; COLUMNS]) {
        let mut terms = [ZERO; COLUMNS];
        let (lane, first) =
            (thread_index() % warp::SIZE, anchor(thread_index() / warp::SIZE * self.runs));
        let place = place_of_total(lane);
        unroll!(i in 0..COLUMNS => {
            let term = roots[i][1] * weights[i];
            terms[i] = if lane < 16 { term } else { -times_i(term) };
        });
        let store = |run: usize, total: f64| {
            if place < 2 * RUN {
                let part = self.parts.at(run).at(place);
                part.set(part.get() + total);
            }
        };
        // Software pipelining: a run's shuffles are a dependent chain, so they overlap the next run's products.
        let (mut halves, last) = (next_run(&mut terms, roots, lane), first + self.runs - 1);
        for run in every(first, 1, last) {
            let total = sum_over_half(halves, lane);
            halves = next_run(&mut terms, roots, lane);
            store(run, total);
        }
        store(last, sum_over_half(halves, lane));
    }

    /// The sum of every warp's part for `power`.
    #[inline(always)]
    pub(super) fn total(&self, power: usize) -> C {
        let (run, place) = (power as u32 / RUN as u32, power as u32 % RUN as u32);
        let apart = place.abs_diff(2) as usize;
        let (mut even, mut odd) = (ZERO, ZERO);
        for run in every(run as usize, self.runs, self.parts.len()).map(|run| self.parts.at(run)) {
            let sum = |at: usize| Complex::new(run.at(at).get(), run.at(RUN + at).get());
            even += sum((2 * apart).saturating_sub(1));
            odd += sum(2 * apart);
        }
        times_i(odd).mul_real_add(f64::from((place as i32 - 2).signum()), even)
    }
}

/// Returns a run's five sums over this lane and the one 16 away, and advances `terms` to the next run.
///
/// The lower lane gets the real parts and the upper the imaginary ones. The upper's `terms` are times -i,
/// so that both keep their real parts.
#[inline(always)]
fn next_run(terms: &mut [C; COLUMNS], roots: &[Root; COLUMNS], lane: usize) -> [f64; RUN] {
    let mut sums = [ZERO; RUN];
    unroll!(i in 0..COLUMNS => {
        let ([once, twice, next], term) = (roots[i], terms[i]);
        let factors = [1.0, once.re, once.im, twice.re, twice.im];
        unroll!(j in 0..RUN => {
            sums[j] = if i == 0 { term * factors[j] } else { term.mul_real_add(factors[j], sums[j]) };
        });
        terms[i] = term.fused_mul(next);
    });
    let (mut halves, sign) = ([0.0; RUN], if lane < 16 { -1.0 } else { 1.0 });
    unroll!(j in 0..RUN => halves[j] = Real::mul_add(warp::shuffle(sums[j].im, lane ^ 16), sign, sums[j].re));
    halves
}

/// Sums five numbers over each half of the warp, for the lanes that [`place_of_total`] says.
///
/// It is a reduce-scatter: in each round a lane hands over half of its values, so it takes 7 shuffles, not 20.
#[inline(always)]
fn sum_over_half(five: [f64; RUN], lane: usize) -> f64 {
    let reduce_scatter = |low: f64, high: f64, bit: usize| {
        let (kept, given) = if lane & bit == 0 { (low, high) } else { (high, low) };
        kept + warp::shuffle(given, lane ^ bit)
    };
    let all_reduce = |both: f64, bit: usize| both + warp::shuffle(both, lane ^ bit);
    let three = [
        reduce_scatter(five[0], five[1], 8),
        reduce_scatter(five[2], five[3], 8),
        all_reduce(five[4], 8),
    ];
    all_reduce(reduce_scatter(reduce_scatter(three[0], three[1], 4), all_reduce(three[2], 4), 2), 1)
}

/// Where the total that `lane` gets belongs, or past the end if another lane stores it.
#[inline(always)]
fn place_of_total(lane: usize) -> usize {
    let bit = |bit: usize| usize::from(lane & bit != 0);
    match lane % 16 {
        0 | 4 | 8 | 12 => RUN * bit(16) + 2 * bit(4) + bit(8),
        2 => RUN * bit(16) + 4,
        _ => 2 * RUN,
    }
}
