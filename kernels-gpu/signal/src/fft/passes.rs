//! A block's FFT of several lines: mixed radix, by decimation in frequency, in place in shared memory.
//!
//! The radices are run-time values, so one kernel takes every length. The first pass gets its points from the kernel
//! and the last hands them back, so a length with two radices crosses shared memory once.

use super::butterfly::butterfly;
use super::{Arithmetic, Butterfly, Place, Strip};
use inbounds_device::index::Axis;
use inbounds_device::loops::{anchor, every, share};
use inbounds_device::prelude::*;

/// Those that have a butterfly, from the largest down.
const RADICES: [u32; 10] = [16, 10, 9, 8, 7, 6, 5, 4, 3, 2];
/// The most points in a butterfly.
pub const MAX_RADIX: usize = RADICES[0] as usize;
/// The most points in a block.
pub const MAX_POINTS: usize = 1 << 13;
/// The places in a strip of twiddle factors: each power, for each of a warp's columns.
pub const STRIP: usize = MAX_RADIX * warp::SIZE;

/// A number up to 2^14, for division by multiplication.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Divisor(u32);

impl Divisor {
    fn new(divisor: u32) -> Self {
        Self((1 << 31) / divisor + 1)
    }

    /// The quotient of a `dividend` below 2^17.
    #[inline(always)]
    fn divide(self, dividend: u32) -> u32 {
        ((u64::from(2 * dividend) * u64::from(self.0)) >> 32) as u32
    }
}

/// How lines of one length are transformed, and how a block holds them.
///
/// In shared memory a line is a row for each point of the first butterfly. Rows are an odd number of points apart, so
/// the later passes, whose neighbouring threads are in neighbouring rows, have few bank conflicts.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Passes {
    /// A byte for each pass, from the lowest.
    pub(super) radices: u64,
    pub(super) len: u32,
    /// The factor of the length that is left for a last pass by plain sums.
    pub(super) rest: u32,
    by_len: Divisor,
    by_row: Divisor,
    pub(super) row_pitch: u32,
    row_padding: u32,
    line_pitch: u32,
    log_lines: u32,
    /// Whether neighbouring threads take neighbouring lines, not points: in the last pass, and in the others.
    ends_across: u32,
    starts_across: u32,
}

/// `len` without its factors 2, 3, 5 and 7.
pub fn rough_part(len: usize) -> usize {
    [2, 3, 5, 7].into_iter().fold(len, |mut rest, prime| {
        while rest > 0 && rest.is_multiple_of(prime) {
            rest /= prime;
        }
        rest
    })
}

/// The fewest radices up to `largest` whose product is `len`, and of those the most even, as falling bytes.
fn factor(len: u32, largest: u32) -> Option<u64> {
    if len == 1 {
        return Some(0);
    }
    let fitting =
        RADICES.into_iter().filter(|&radix| radix <= largest && len.is_multiple_of(radix));
    let ways = fitting.filter_map(|radix| {
        let later = factor(len / radix, radix).filter(|later| later >> 56 == 0)?;
        Some(later << 8 | u64::from(radix))
    });
    ways.min_by_key(|&radices| (radices.ilog2() / 8, !radices))
}

impl Passes {
    /// For blocks of up to `lines` lines of `len` points, both rounded within [`MAX_POINTS`]. `across` says whether the
    /// input's lines, and the output's, lie closer together than their points. `lines` is then a power of two.
    pub fn new(len: usize, lines: usize, across: [bool; 2]) -> Self {
        assert!(0 < len && len * lines <= MAX_POINTS);
        assert!(lines.is_power_of_two() || across == [false; 2]);
        let (len, rest) = (len as u32, rough_part(len) as u32);
        // A thread with a whole line would read alone from its sector.
        let largest = if len as usize <= MAX_RADIX { 7 } else { RADICES[0] };
        let radices = factor(len / rest, largest).expect("it is a product of radices").max(1);
        let rows = u32::from(radices as u8);
        let row = len / rows;
        Self {
            radices,
            len,
            rest,
            by_len: Divisor::new(len),
            by_row: Divisor::new(row),
            row_pitch: row | 1,
            row_padding: (row | 1) - row,
            line_pitch: (rows * (row | 1)) | u32::from(across != [false; 2]),
            log_lines: lines.ilog2(),
            starts_across: across[0].into(),
            ends_across: across[1].into(),
        }
    }

    fn radices(&self) -> impl Iterator<Item = usize> {
        self.radices.to_le_bytes().into_iter().map(usize::from).take_while(|&radix| radix > 0)
    }

    /// The length of a line.
    #[inline(always)]
    pub fn points(&self) -> usize {
        self.len as usize
    }

    /// The line and the point of a block's point of this `number`.
    #[inline(always)]
    pub fn line_and_point(&self, number: usize) -> (usize, usize) {
        let line = self.by_len.divide(number as u32);
        (line as usize, (number as u32 - line * self.len) as usize)
    }

    /// A line as a matrix with a column for each butterfly of the first pass.
    pub fn input_shape(&self) -> [usize; 2] {
        let radix = usize::from(self.radices as u8);
        [radix, self.points() / radix]
    }

    /// Its spectrum likewise, for the last pass.
    pub fn output_shape(&self) -> [usize; 2] {
        let radix = self.radices().last().filter(|_| self.rest == 1).unwrap_or(1);
        [radix, self.points() / radix]
    }

    /// The points of shared memory that a line takes.
    #[inline(always)]
    pub fn line_pitch(&self) -> usize {
        self.line_pitch as usize
    }

    /// The strips of the twiddle factors' table, and the entries of the butterflies'.
    pub fn table_sizes(&self) -> [usize; 2] {
        let (len, rest) = (self.len as usize, self.rest as usize);
        let (mut span, mut columns, mut butterflies) = (len, 0, len / rest * usize::from(rest > 1));
        for radix in self.radices() {
            span /= radix;
            (columns, butterflies) = (columns + span, butterflies + len / radix);
        }
        [columns.max(rest).div_ceil(warp::SIZE), butterflies]
    }

    /// Whether a line's runs of so many `points` have no padding within them, before the first pass.
    #[inline(always)]
    pub fn keeps_runs(&self, points: usize) -> bool {
        (self.row_pitch - self.row_padding).is_multiple_of(points as u32)
    }

    /// Where `point` of `line` lies in shared memory before the first pass.
    #[inline(always)]
    pub fn place(&self, line: usize, point: usize) -> usize {
        let (line, point) = (line as u32, point as u32);
        (line * self.line_pitch + point + self.by_row.divide(point) * self.row_padding) as usize
    }
}

/// A kernel's own ends of a transform. Each call is for the `R` points of `line` from `first` on, `step` apart.
pub trait Ends<T> {
    /// Their values. `staged` gives what shared memory holds in their [places](Passes::place).
    fn load<const R: usize>(
        &self,
        at: Points,
        staged: impl Fn() -> [Complex<T>; R],
    ) -> [Complex<T>; R];

    /// Takes the spectrum there.
    fn store<const R: usize>(&self, at: Points, values: [Complex<T>; R]);
}

/// Some points of a line.
#[derive(Clone, Copy)]
pub struct Points {
    /// Counted in the block.
    pub line: usize,
    /// The first.
    pub first: usize,
    /// From one to the next.
    pub step: usize,
}

/// All that a block needs for its transforms. [`tables`](super::tables) fills the two views.
#[derive(Clone, Copy)]
pub struct Transform<'a, T> {
    /// The plan.
    pub passes: Passes,
    /// Power `r` of column `c` is at `(c / 32, 32 r + c % 32)`. In place of power 0 stand the roots of the last pass by sums.
    pub twiddles: View<'a, Complex<T>, (Strip, Place), Aligned>,
    /// The place of each one's first point in a line, and in the upper half its column of twiddle factors.
    pub butterflies: View<'a, u32, Butterfly>,
    /// [`Passes::line_pitch`] points for each line.
    pub shared: SharedSlice<'a, Complex<T>>,
}

/// Where the passes have got to.
#[derive(Clone, Copy)]
struct Progress {
    /// The length of the transforms that are left.
    span: u32,
    /// The butterflies of a line so far.
    done: u32,
}

impl<T: Real> Transform<'_, T>
where
    Complex<T>: Arithmetic<T>,
{
    /// Transforms so many `lines`. Every thread of the block calls it, and it neither starts nor ends with a barrier.
    #[inline(always)]
    pub fn run(&self, lines: usize, ends: &impl Ends<T>) {
        assert!(self.twiddles.shape().1.0 == STRIP);
        let mut at = Progress { span: self.passes.len, done: 0 };
        let radices = every(0, 8, 64).map(|shift| (self.passes.radices >> shift) as u8);
        for radix in radices.take_while(|&radix| radix != 0) {
            macro_rules! by_radix {
                ($($radix:literal = $a:literal * $b:literal),+) => {
                    match radix {
                        $($radix => self.pass::<$radix, $a, $b>(lines, at, ends),)+
                        _ => self.pass::<1, 1, 1>(lines, at, ends),
                    }
                };
            }
            at = by_radix!(
                16 = 4 * 4,
                10 = 2 * 5,
                9 = 3 * 3,
                8 = 2 * 4,
                7 = 7 * 1,
                6 = 2 * 3,
                5 = 5 * 1,
                4 = 4 * 1,
                3 = 3 * 1,
                2 = 2 * 1
            );
            if at.span == 1 {
                return;
            }
            block::sync();
        }
        self.pass_by_sums(lines, at, ends);
    }

    /// This thread's share of a pass in which a line has `count` jobs of `size` points, each as its line and number.
    #[inline(always)]
    fn jobs(
        &self,
        lines: usize,
        [count, size]: [u32; 2],
        is_last: bool,
    ) -> impl Iterator<Item = (u32, u32)> {
        let Passes { by_len, log_lines, starts_across, ends_across, .. } = self.passes;
        let is_across = if is_last { ends_across } else { starts_across } != 0;
        let total = if is_across { count << log_lines } else { count * lines as u32 };
        share(total as usize).map(move |job| {
            let (job, line) = (job as u32, by_len.divide(job as u32 * size));
            match is_across {
                true => (job & ((1 << log_lines) - 1), job >> log_lines),
                false => (line, job - line * count),
            }
        })
    }

    #[inline(always)]
    fn twiddle_column(&self, column: u32) -> impl Fn(usize) -> Complex<T> {
        let strip = self.twiddles.at(Strip(column as usize / warp::SIZE));
        move |power| strip.get(Place(column as usize % warp::SIZE + power * warp::SIZE))
    }

    /// One pass of radix `R`.
    #[inline(always)]
    fn pass<const R: usize, const A: usize, const B: usize>(
        &self,
        lines: usize,
        Progress { span, done }: Progress,
        ends: &impl Ends<T>,
    ) -> Progress {
        let Passes { len, row_pitch, line_pitch, .. } = self.passes;
        let (count, span) = (hint::anchor(len) / R as u32, span / R as u32);
        let (is_first, is_last) = (done == 0, span == 1);
        for (line, number) in self.jobs(lines, [count, R as u32], is_last) {
            if line >= lines as u32 {
                continue;
            }
            // 1. Find the butterfly's points, and load them.
            let entry = self.butterflies.get(Butterfly((done + number) as usize));
            let points = Points {
                line: line as usize,
                first: number as usize,
                step: anchor(count as usize),
            };
            let own = || {
                let step = hint::anchor(if is_first { row_pitch } else { span });
                let first = line * line_pitch + (entry & 0xffff);
                self.shared.runs::<1>(first as usize, step as usize, R).first(R)
            };
            let mut values = match is_first {
                true => ends.load(
                    points,
                    #[inline(always)]
                    || read(own()),
                ),
                false => read::<_, R>(own()),
            };

            // 2. Transform them, and hand them back or on.
            values = butterfly::<T, R, A, B>(values);
            if is_last {
                ends.store(points, values);
                continue;
            }
            let (own, twiddle) = (own(), self.twiddle_column(entry >> 16));
            unroll!(r in 0..R => own.at(r).at(0).set(match r {
                0 => values[r],
                _ => values[r].fused_mul(twiddle(r)),
            }));
        }
        Progress { span, done: done + count }
    }

    /// The last pass, for a factor with no butterfly. A thread sums one point of the spectrum.
    #[inline(always)]
    fn pass_by_sums(&self, lines: usize, Progress { span, done }: Progress, ends: &impl Ends<T>) {
        /// Separate sums keep the rounding error near that of butterflies.
        const SUMS: usize = 4;
        let Passes { len, line_pitch, .. } = self.passes;
        let count = (len / span.max(1)).max(1);
        for (line, point) in self.jobs(lines, [len, 1], true).filter(|job| job.0 < lines as u32) {
            let entry = self.butterflies.get(Butterfly((done + point % count) as usize));
            let (first, step) = (line * line_pitch + (entry & 0xffff), point / count);
            let (mut sums, mut power) = ([Complex::new(T::ZERO, T::ZERO); SUMS], 0);
            for batch in every(0, SUMS, span as usize) {
                unroll!(i in 0..SUMS => if batch + i < span as usize {
                    let value = self.shared.at(first as usize + batch + i).get();
                    sums[i] = value.mul_add(self.twiddle_column(power)(0), sums[i]);
                    power = (power + step).min((power + step).wrapping_sub(span));
                });
            }
            let at = Points { line: line as usize, first: point as usize, step: 1 };
            ends.store(at, [(sums[0] + sums[1]) + (sums[2] + sums[3])]);
        }
    }
}

/// The elements of `points`. Panics unless there are `R`.
#[inline(always)]
pub(crate) fn get_all<X: Element, A: Axis, const R: usize>(points: View<X, A>) -> [X; R] {
    assert!(points.shape().into() == R);
    points.get_first()
}

/// Writes them, likewise.
#[inline(always)]
pub(crate) fn set_all<X: Element, A: Axis, const R: usize>(points: ViewMut<X, A>, values: [X; R]) {
    assert!(points.shape().into() == R);
    points.set_first(values);
}

#[inline(always)]
fn read<X: Element, const R: usize>(points: SharedSlice<[X; 1]>) -> [X; R] {
    let mut values = [X::zeroed(); R];
    unroll!(r in 0..R => values[r] = points.at(r).at(0).get());
    values
}
