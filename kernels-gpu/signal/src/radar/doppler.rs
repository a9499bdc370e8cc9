//! The Doppler FFT, fused with the sum of its squares over the channels.

use super::window::{Window, windowed};
use super::{Bin, C, Channel, Doppler, Frame, ZERO};
use crate::fft::passes::{Ends, MAX_RADIX, Passes, Points, Transform, get_all};
use crate::fft::{Butterfly, Leg, Place, Start, Strip};
use inbounds_device::loops::{anchor, every, share};
use inbounds_device::prelude::*;

/// Those of a block.
const THREADS: usize = 128;
/// The lanes that find one line's mean.
const LANES: usize = 16;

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
    let (lines, own) = ((bins * taken) as usize, (first_bin as u32 * channels + first) as usize);
    let cube = cube.at(frame);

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
        let mut sum = 0.0;
        for top in every(0, 4, column.len()) {
            unroll!(i in 0..4 => if top + i < column.len() { sum += column.at(top + i).at(0).get() });
        }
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
