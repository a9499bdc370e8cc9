//! The range FFT and the Doppler FFT, each fused with what comes before and after it.

use super::{Bin, C, Channel, Doppler, Frame, Loop, Number, Receiver, Transmitter, ZERO};
use crate::fft::passes::{Ends, MAX_RADIX, Passes, Points, Transform, get_all, set_all};
use crate::fft::{Butterfly, End, Leg, Place, Start, Strip, Tap};
use inbounds_device::loops::{anchor, every, share};
use inbounds_device::prelude::*;

/// Those of a block.
const THREADS: usize = 128;
/// The lanes that read one chirp.
const LANES: usize = 16;
/// The samples that each of them reads at once.
const HELD: usize = 16;

/// How 16-bit numbers make a chirp's samples.
pub mod packing {
    /// I0 Q0 I1 Q1.
    pub const PAIRS: u8 = 0;
    /// I0 I1 Q0 Q1.
    pub const TWO_LANES: u8 = 1;
    /// One number each.
    pub const REAL: u8 = 2;
}

/// A window, in the order in which the first pass takes its points.
type Window<'a> = View<'a, f32, (Start, Col), Aligned>;

/// `values`, less their line's `mean` and times the window.
#[inline(always)]
fn windowed<const R: usize>(
    mut values: [C; R],
    mean: Option<C>,
    window: Window,
    at: Points,
) -> [C; R] {
    assert!(window.shape().1.0 == MAX_RADIX);
    if let Some(mean) = mean {
        unroll!(r in 0..R => values[r] -= mean);
    }
    let own = window.at(Start(at.first));
    unroll!(four in 0..R.div_ceil(4) => {
        let weights = own.get_vector::<4>(Col(4 * four));
        unroll!(i in 0..4 => if 4 * four + i < R { values[4 * four + i] *= weights[i] });
    });
    values
}

/// The spectrum of each chirp of `numbers` or else of `samples`, less its mean and windowed, into the cube.
///
/// A tile is one channel's chirps of several loops, which are neighbours in the cube. `means` has one for each.
#[kernel(threads = THREADS, blocks_per_sm = 5, dependent_launch)]
pub fn range_spectra(
    numbers: Option<View<i16, (Frame, Transmitter, Receiver, Loop, Number)>>,
    samples: Option<View<Complex<f32>, (Frame, Transmitter, Receiver, Loop, Number)>>,
    packing: u8,
    q_first: bool,
    window: View<f32, (Start, Col), Aligned>,
    cube: TileMut<Complex<f32>, (Frame, Transmitter, Receiver, Loop, End, Tap)>,
    passes: Passes,
    twiddles: View<Complex<f32>, (Strip, Place), Aligned>,
    butterflies: View<u32, Butterfly>,
    shared: SharedSlice<Complex<f32>>,
    means: SharedSlice<Complex<f32>>,
) {
    let (frame, transmitter, receiver, first_loop, ..) = cube.origin();
    let cube = cube.at(Frame(0)).at(Transmitter(0)).at(Receiver(0));
    let (Loop(lines), group) = (cube.shape().0, warp::Group::<LANES>);

    // 1. Unpack the chirps into shared memory, and find their means.
    for line in every(thread::index() / LANES, THREADS / LANES, lines) {
        let stage = Stage { passes, shared, line, q_first };
        let pair = |re: i16, im: i16| Complex::new(f32::from(re), f32::from(im));
        let own = if let Some(numbers) = numbers {
            let chirp = numbers.at(frame).at(transmitter).at(receiver).at(first_loop + line);
            match packing {
                packing::REAL => stage.unpack::<_, 8, 8, 2>(
                    chirp,
                    #[inline(always)]
                    |run, i| pair(run[i], 0),
                ),
                _ => stage.unpack::<_, 8, 4, 4>(
                    chirp,
                    #[inline(always)]
                    |run, i| match packing {
                        packing::PAIRS => pair(run[2 * i], run[2 * i + 1]),
                        _ => pair(run[i / 2 * 4 + i % 2], run[i / 2 * 4 + i % 2 + 2]),
                    },
                ),
            }
        } else if let Some(samples) = samples {
            let chirp = samples.at(frame).at(transmitter).at(receiver).at(first_loop + line);
            stage.unpack::<_, 2, 2, 8>(
                chirp,
                #[inline(always)]
                |run, i| run[i],
            )
        } else {
            ZERO
        };
        let sum = group.reduce(own, |a, b| a + b);
        if group.lane() == 0 {
            means.at(line).set(sum * (passes.points() as f32).quick_recip());
        }
    }
    block::sync();

    // 2. Transform them.
    Transform { passes, twiddles, butterflies, shared }
        .run(lines, &RangeEnds { means, window, cube });
}

/// The place of one chirp in shared memory.
#[derive(Clone, Copy)]
struct Stage<'a> {
    passes: Passes,
    shared: SharedSlice<'a, C>,
    line: usize,
    q_first: bool,
}

impl Stage<'_> {
    /// Writes this lane's share of `chirp`, and returns its sum. A run of `N` numbers is `SAMPLES` samples.
    #[inline(always)]
    fn unpack<X: Element, const N: usize, const SAMPLES: usize, const RUNS: usize>(
        self,
        chirp: View<X, Number>,
        sample: impl Fn(&[X; N], usize) -> C,
    ) -> C {
        const { assert!(SAMPLES * RUNS == HELD) };
        let (len, mut sum) = (self.passes.points(), ZERO);
        for first in every(thread::index() % LANES, LANES * RUNS, len.div_ceil(SAMPLES)) {
            let runs = chirp.get_runs::<N, RUNS>(Number(first * N), LANES * N, X::zeroed());
            unroll!(run in 0..RUNS => unroll!(i in 0..SAMPLES => {
                let (point, value) = ((first + run * LANES) * SAMPLES + i, sample(&runs[run], i));
                let value = if self.q_first { Complex::new(value.im, value.re) } else { value };
                sum += value;
                if point < len {
                    self.shared.at(self.passes.place(self.line, point)).set(value);
                }
            }));
        }
        sum
    }
}

struct RangeEnds<'a> {
    means: SharedSlice<'a, C>,
    window: Window<'a>,
    cube: ViewMut<'a, C, (Loop, End, Tap)>,
}

impl Ends<f32> for RangeEnds<'_> {
    #[inline(always)]
    fn load<const R: usize>(&self, at: Points, staged: impl Fn() -> [C; R]) -> [C; R] {
        windowed(staged(), Some(self.means.at(at.line).get()), self.window, at)
    }

    #[inline(always)]
    fn store<const R: usize>(&self, at: Points, values: [C; R]) {
        set_all(self.cube.at(Loop(at.line)).at(End(at.first)), values);
    }
}

/// The mean over the `channels` of the squared Doppler spectrum, windowed and with `removes_static` less its mean.
///
/// A frame of `cube` has a line for each channel of each bin. A launch takes so many channels as are `taken` from the
/// `first` on, and adds to the earlier launches' power. A tile has only one bin, unless all channels are taken.
/// `means` has a place for each of its lines, and `squares` a row of `pitch`.
#[kernel(threads = THREADS, blocks_per_sm = 4, dependent_launch)]
pub fn doppler_power(
    cube: View<Complex<f32>, (Frame, Channel, Start, Leg)>,
    channels: u32,
    first: u32,
    taken: u32,
    removes_static: bool,
    window: View<f32, (Start, Col), Aligned>,
    power: TileMut<f32, (Frame, Bin, Doppler)>,
    passes: Passes,
    twiddles: View<Complex<f32>, (Strip, Place), Aligned>,
    butterflies: View<u32, Butterfly>,
    pitch: u32,
    shared: SharedSlice<Complex<f32>>,
    means: SharedSlice<Complex<f32>>,
    squares: SharedSlice<f32>,
) {
    let ((frame, Bin(first_bin), _), bins) = (power.origin(), power.shape().1.0 as u32);
    let cube = cube.at(frame);
    let (lines, own) = ((bins * taken) as usize, (first_bin as u32 * channels + first) as usize);

    // 1. Static clutter is each line's mean.
    if removes_static {
        let group = warp::Group::<LANES>;
        for line in every(group.index(), THREADS / LANES, lines) {
            let (values, mut sum) = (cube.at(Channel(own + line)), ZERO);
            for start in every(group.lane(), LANES, values.shape().0.0) {
                sum += values.at(Start(start)).get_first::<MAX_RADIX>().iter().sum::<C>();
            }
            let sum = group.reduce(sum, |a, b| a + b);
            if group.lane() == 0 {
                means.at(line).set(sum * (passes.points() as f32).quick_recip());
            }
        }
        block::sync();
    }

    // 2. Transform the lines, and keep their squares.
    let ends = DopplerEnds {
        cube,
        first: own,
        means: removes_static.then_some(means),
        window,
        squares,
        pitch,
    };
    Transform { passes, twiddles, butterflies, shared }.run(lines, &ends);
    block::sync();

    // 3. Add up each bin's, with zero speed moved to the middle.
    let (loops, weight) = (anchor(passes.points()), (hint::anchor(channels) as f32).quick_recip());
    for cell in share(bins as usize * loops) {
        let (bin, row) = passes.line_and_point(cell);
        let frequency = if row < loops / 2 { row + loops.div_ceil(2) } else { row - loops / 2 };
        let start = bin as u32 * taken * pitch + frequency as u32;
        let column = squares.runs::<1>(start as usize, pitch as usize, taken as usize);
        let sum = (0..column.len() as u32)
            .fold(0.0, |sum, line| sum + column.at(line as usize).at(0).get());
        let at = (Frame(0), Bin(bin), Doppler(row));
        power.set(at, Real::mul_add(sum, weight, if first == 0 { 0.0 } else { power.get(at) }));
    }
}

struct DopplerEnds<'a> {
    cube: View<'a, C, (Channel, Start, Leg)>,
    first: usize,
    means: Option<SharedSlice<'a, C>>,
    window: Window<'a>,
    squares: SharedSlice<'a, f32>,
    pitch: u32,
}

impl Ends<f32> for DopplerEnds<'_> {
    #[inline(always)]
    fn load<const R: usize>(&self, at: Points, _: impl Fn() -> [C; R]) -> [C; R] {
        let values = get_all(self.cube.at(Channel(self.first + at.line)).at(Start(at.first)));
        windowed(values, self.means.map(|means| means.at(at.line).get()), self.window, at)
    }

    #[inline(always)]
    fn store<const R: usize>(&self, at: Points, values: [C; R]) {
        let first = at.line as u32 * self.pitch + at.first as u32;
        let own = self.squares.runs::<1>(first as usize, at.step, R).first(R);
        unroll!(r in 0..R => own.at(r).at(0).set(Real::mul_add(values[r].re, values[r].re, values[r].im * values[r].im)));
    }
}
