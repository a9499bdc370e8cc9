//! The range FFT, fused with the unpacking of the samples.

use super::window::{Window, windowed};
use super::{C, Frame, Loop, Number, Receiver, Transmitter, ZERO};
use crate::fft::passes::{Ends, Passes, Points, Transform, set_all};
use crate::fft::{Butterfly, End, Place, Start, Strip, Tap};
use inbounds_device::loops::{anchor, every};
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
    let transform = Transform { passes, twiddles, butterflies, shared };
    // Where the two parts of a sample lie in the 64 bits that hold it and its neighbour: for the first, and for the second.
    let (to_q, to_next) = if packing == packing::PAIRS { (16, 32) } else { (32, 16) };
    let (re, im) = if q_first { (to_q, 0) } else { (0, to_q) };
    let shifts = [[re, im], [re + to_next, im + to_next]];
    for line in every(thread::index() / LANES, THREADS / LANES, lines) {
        let stage = Stage { transform: &transform, line };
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
                    |run, i| {
                        let (mut both, [re, im]) = (0, shifts[i % 2]);
                        unroll!(j in 0..4 => both |= u64::from(run[i / 2 * 4 + j] as u16) << (16 * j));
                        pair(both.wrapping_shr(re) as i16, both.wrapping_shr(im) as i16)
                    },
                ),
            }
        } else if let Some(samples) = samples {
            let chirp = samples.at(frame).at(transmitter).at(receiver).at(first_loop + line);
            stage.unpack::<_, 2, 2, 8>(
                chirp,
                #[inline(always)]
                |run, i| if q_first { Complex::new(run[i].im, run[i].re) } else { run[i] },
            )
        } else {
            ZERO
        };
        let sum = group.reduce(own, |a, b| a + b);
        if group.lane() == 0 {
            means.at(line).set(sum * (transform.passes.points() as f32).quick_recip());
        }
    }
    block::sync();

    // 2. Transform them.
    transform.run(lines, &RangeEnds { means, window, cube });
}

/// The place of one chirp in shared memory.
#[derive(Clone, Copy)]
struct Stage<'a> {
    transform: &'a Transform<'a, f32>,
    line: usize,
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
        let Transform { passes, shared, .. } = self.transform;
        let (len, mut sum) = (passes.points(), ZERO);
        for first in every(thread::index() % LANES, LANES * RUNS, len.div_ceil(SAMPLES)) {
            let runs = chirp.get_runs::<N, RUNS>(Number(first * N), LANES * N, X::zeroed());
            let (mut values, start) =
                ([[ZERO; SAMPLES]; RUNS], |run: usize| (first + run * LANES) * SAMPLES);
            unroll!(run in 0..RUNS => unroll!(i in 0..SAMPLES => {
                values[run][i] = sample(&runs[run], i);
                sum += values[run][i];
            }));
            if passes.keeps_runs(SAMPLES) {
                unroll!(run in 0..RUNS => if start(run) < len {
                    let places = shared.runs::<1>(passes.place(self.line, start(run)), 1, SAMPLES).first(SAMPLES);
                    unroll!(i in 0..SAMPLES => places.at(i).at(0).set(values[run][i]));
                });
            } else {
                unroll!(run in 0..RUNS => unroll!(i in 0..SAMPLES => if start(run) + i < len {
                    shared.at(passes.place(self.line, anchor(start(run) + i))).set(values[run][i]);
                }));
            }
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
