//! The steps on either side of the beamformer: a detection's snapshot, and the peaks of its map.

use super::{Bin, C, Channel, Detection, Frame, Loop, Rank, Slot, Tally, ZERO};
use crate::beamform::Direction;
use crate::peaks::Sky;
use core::f32::consts::TAU;
use inbounds_device::loops::{below, every};
use inbounds_device::prelude::*;

const THREADS: usize = 256;
/// The lanes that sum one channel.
const LANES: usize = 16;

/// The Doppler spectrum of each channel at each detection, less the phase that its motion adds from one transmitter to
/// the next. A slot with no detection gets zeros.
#[kernel(threads = THREADS, dependent_launch)]
pub fn snapshots(
    cube: View<Complex<f32>, (Frame, Bin, Channel, Loop)>,
    window: View<f32, Loop>,
    receivers: u32,
    removes_static: bool,
    detections: View<Detection, (Frame, Slot)>,
    tallies: View<Tally, Frame>,
    out: TileMut<Complex<f32>, (Frame, Slot, Channel), Tile3<1, 1, WHOLE>>,
) {
    let ((frame, slot, _), (.., Channel(channels), Loop(loops))) = (out.origin(), cube.shape());
    let (out, group) = (out.at(Frame(0)).at(Slot(0)), warp::Group::<LANES>);
    if slot.0 >= tallies.get(frame).count as usize {
        return block::share(channels).for_each(|channel| out.set(Channel(channel), ZERO));
    }
    let Detection { bin, speed, .. } = detections.get((frame, slot));
    let per_loop = (loops as f32).quick_recip();
    for channel in every(thread::index() / LANES, THREADS / LANES, channels) {
        // A transmitter's chirp comes this part of a loop after the first's.
        let delay =
            (channel as u32 / receivers * receivers) as f32 * (channels as f32).quick_recip();
        let line = cube.at(frame).at(Bin(bin as usize)).at(Channel(channel));
        let mut sums = [ZERO; 3];
        for at in every(group.lane(), LANES, loops) {
            let steps = (speed * at as i32 % loops.max(1) as i32) as f32 + speed as f32 * delay;
            let (value, weight) =
                (line.get(Loop(at)), C::cis(-TAU * per_loop * steps) * window.get(Loop(at)));
            sums = [value.mul_add(weight, sums[0]), sums[1] + value, sums[2] + weight];
        }
        let [spectrum, sum, gain] =
            group.reduce(sums, |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
        if group.lane() == 0 {
            out.set(
                Channel(channel),
                if removes_static { gain.mul_add(sum * -per_loop, spectrum) } else { spectrum },
            );
        }
    }
}

/// A peak of a detection's map.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Peak {
    /// Its place in the scan.
    pub direction: u32,
    /// Its power over the strongest peak's. It is 0 after the last peak.
    pub level: f32,
    /// The power of each of its [neighbours](Sky::peak) over its own, less 1.
    pub drops: [f32; 4],
}

/// The strongest peaks of each map, down to `floor` times the strongest's power. A warp has a map.
#[kernel(threads = THREADS, dependent_launch)]
pub fn strongest_peaks(
    maps: View<f64, (Slot, Direction)>,
    sky: Sky,
    floor: f64,
    peaks: TileMut<Peak, (Slot, Rank), Tile2<{ THREADS / warp::SIZE }, WHOLE>>,
) {
    let slot = Slot(warp::index());
    if !peaks.contains((slot, Rank(0))) {
        return;
    }
    let (map, peaks) = (maps.at(peaks.origin().0 + slot.0), peaks.at(slot));
    let power = |direction: u32| map.get(Direction(direction as usize));
    let is_before = |a: (f64, u32), b: (f64, u32)| a.0 > b.0 || a.0 == b.0 && a.1 < b.1;
    let own = || {
        every(warp::lane(), warp::SIZE, map.shape().0)
            .map(|direction| (power(direction as u32), direction as u32))
    };
    let top = warp::reduce(own().fold(0.0, |top, cell| Real::max(top, cell.0)), Real::max);

    // Each round finds the strongest after the last.
    let mut last = (f64::INFINITY, 0);
    for rank in below(peaks.shape().0) {
        let mut best = (0.0, 0);
        if top > 0.0 && last.0 > 0.0 {
            for cell in own().filter(|&cell| cell.0 >= floor * top && is_before(last, cell)) {
                if is_before(cell, best) && sky.peak(power, cell.1).is_some() {
                    best = cell;
                }
            }
        }
        last = warp::reduce(best, |a, b| if is_before(a, b) { a } else { b });
        if warp::lane() == 0 {
            let mut peak = Peak { direction: last.1, level: 0.0, drops: [0.0; 4] };
            if let Some(neighbours) = (last.0 > 0.0).then(|| sky.peak(power, last.1)).flatten() {
                peak.level = (last.0 * top.quick_recip()) as f32;
                unroll!(i in 0..4 => peak.drops[i] = ((power(neighbours[i]) - last.0) * last.0.quick_recip()) as f32);
            }
            peaks.set(Rank(rank), peak);
        }
    }
}
