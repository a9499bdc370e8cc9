//! Cell-averaging CFAR, and the list of the cells that it finds.

use super::{Bin, Detection, Doppler, Frame, Slot, Tally, Word};
use inbounds_device::loops::{below, every};
use inbounds_device::prelude::*;

/// The bins that a warp tests.
const BINS: usize = 4;
const WARPS: usize = 4;
/// The bins of a ring that are in flight at once.
const BATCH: usize = 21;
/// Those of the block that makes a frame's list.
const LISTERS: usize = 512;

/// Which cells are detected. Each pair is for range, and then for Doppler.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Ring {
    /// How many cells each way are left out of the ring.
    pub guard: [u32; 2],
    /// How many it reaches. In Doppler that is under half the rows.
    pub reach: [u32; 2],
    /// The first bin that is tested, and the one after the last.
    pub bins: [u32; 2],
    /// The least ratio of a cell to the ring's mean.
    pub threshold: f32,
}

/// For 32 rows of a bin, a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Marks {
    detected: u32,
    not_finite: u32,
}

/// `row`, which is under twice `rows`, wrapped.
#[inline(always)]
fn wrapped(row: u32, rows: u32) -> Doppler {
    Doppler(row.min(row.wrapping_sub(rows)) as usize)
}

impl Ring {
    /// The cells in a ring with so many bins, of which `inner` lie within the guard.
    #[inline(always)]
    fn count(&self, bins: u32, inner: u32) -> f32 {
        (bins * (2 * self.reach[1] + 1) - inner * (2 * self.guard[1] + 1)) as f32
    }

    /// A level that no cell of this lane can pass the threshold under, given the sum of its row in the bins around them.
    ///
    /// It comes from the part of the ring that the warp holds already, and rules out nearly all noise.
    #[inline(always)]
    fn floor(&self, own: f32) -> f32 {
        /// For the rounding of two different sums.
        const MARGIN: f32 = 0.999;
        let offsets =
            every(self.guard[1] as usize + 1, 1, (self.reach[1] as usize + 1).min(warp::SIZE));
        let beside = |offset| {
            warp::shuffle_up(own, offset).unwrap_or(0.0)
                + warp::shuffle_down(own, offset).unwrap_or(0.0)
        };
        let sum = offsets.fold(0.0, |sum, offset| sum + beside(offset));
        let most = self.count(2 * self.reach[0] + 1, self.guard[0] + 1);
        if self.reach[0] >= BINS as u32 {
            sum * most.quick_recip() * self.threshold * MARGIN
        } else {
            0.0
        }
    }

    /// The ring's mean around a cell. The whole warp calls it for one cell.
    ///
    /// It adds the ring's own cells and subtracts none, so a strong cell inside costs no accuracy.
    #[inline(always)]
    fn mean(&self, power: View<f32, (Bin, Doppler)>, [bin, row]: [u32; 2]) -> f32 {
        let (Bin(bins), Doppler(rows)) = power.shape();
        let around = |reach: u32| (bin.saturating_sub(reach), (bin + reach + 1).min(bins as u32));
        let ((near, far), (hole, hole_end), rows) =
            (around(self.reach[0]), around(self.guard[0]), rows as u32);
        let mut sum = 0.0;
        for offset in every(warp::lane(), warp::SIZE, 2 * self.reach[1] as usize + 1)
            .map(|offset| offset as u32)
        {
            let other = wrapped(wrapped(row + offset, rows).0 as u32 + rows - self.reach[1], rows);
            let is_beside = offset.abs_diff(self.reach[1]) > self.guard[1];
            let (skipped, len) = if is_beside { (0, 0) } else { (hole, hole_end - hole) };
            for first in every(near as usize, BATCH, far as usize) {
                let line = power
                    .line::<Bin>((Bin(first), other), 0)
                    .window(Bin(0), Bin(far as usize - first));
                let values = line.get_first::<BATCH>();
                unroll!(i in 0..BATCH => sum += if ((first + i) as u32).wrapping_sub(skipped) < len { 0.0 } else { values[i] });
            }
        }
        warp::reduce(sum, |a, b| a + b) * self.count(far - near, hole_end - hole).quick_recip()
    }
}

/// Marks each cell that is the highest of its 3 x 3 and passes the `ring`, and sets its `noise`.
///
/// A lane has a row. The warp tests the rings of its few local maxima together, one after another.
#[kernel(threads = WARPS * warp::SIZE, blocks_per_sm = 7, dependent_launch)]
pub fn detect(
    power: View<f32, (Frame, Bin, Doppler)>,
    ring: Ring,
    marks: TileMut<Marks, (Frame, Bin, Word), Tile3<1, { WARPS * BINS }, 1>>,
    noise: ScatterView<f32, (Frame, Bin, Doppler)>,
) {
    let (frame, Bin(first_bin), Word(word)) = marks.origin();
    let (power, own_bin) = (power.at(frame), warp::index() * BINS);
    let ((Bin(bins), Doppler(rows)), first) = (power.shape(), first_bin + own_bin);
    let row = word * warp::SIZE + warp::lane();

    // 1. This row's levels and the highest of it and its two neighbours, from the bin before the warp's to the one after.
    let read = |row: usize| {
        let (at, mut levels) = (wrapped(row as u32, rows as u32), [0.0; BINS + 2]);
        let rest = power.line::<Bin>((Bin(first), at), 0).get_first::<{ BINS + 1 }>();
        levels[0] = power.try_get((Bin(first) - 1, at)).unwrap_or(0.0);
        unroll!(i in 0..BINS + 1 => levels[i + 1] = rest[i]);
        levels
    };
    let (mut levels, mut highest) = ([0.0; BINS + 2], [0.0; BINS + 2]);
    if row < rows {
        let (before, after) = (read(row + rows - 1), read(row + 1));
        levels = read(row);
        unroll!(i in 0..BINS + 2 => highest[i] = Real::max(levels[i], Real::max(before[i], after[i])));
    }
    let floor = ring.floor(levels.iter().sum());

    // 2. Test each local maximum.
    for i in below(BINS.min(bins.saturating_sub(first))) {
        let (bin, level) = (first + i, levels[1]);
        let is_top =
            level > floor && level >= Real::max(highest[0], Real::max(highest[1], highest[2]));
        let is_tested = (ring.bins[0]..ring.bins[1]).contains(&(bin as u32));
        let (mut candidates, mut is_detected) = (warp::ballot(is_top && is_tested), false);
        while candidates != 0 {
            let lane = candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let cell = [bin as u32, (word * warp::SIZE + lane) as u32];
            let mean = ring.mean(power, cell);
            if lane == warp::lane() && level > mean * ring.threshold {
                is_detected = true;
                noise.set((frame, Bin(bin), Doppler(row)), mean);
            }
        }
        let (detected, not_finite) = (warp::ballot(is_detected), warp::ballot(!level.is_finite()));
        if warp::lane() == 0 {
            marks.set((Frame(0), Bin(own_bin + i), Word(0)), Marks { detected, not_finite });
        }
        unroll!(j in 0..BINS + 1 => (levels[j], highest[j]) = (levels[j + 1], highest[j + 1]));
    }
}

/// Lists each frame's marked cells by bin and then by row, as far as there is room. `marks` has a frame's words in that order.
#[kernel(threads = LISTERS, dependent_launch)]
pub fn list(
    marks: View<Marks, (Frame, Word)>,
    power: View<f32, (Frame, Bin, Doppler)>,
    noise: View<f32, (Frame, Bin, Doppler)>,
    detections: TileMut<Detection, (Frame, Slot), Tile2<1, WHOLE>>,
    tallies: TileMut<Tally, Frame, Tile1<1>>,
    of_warps: Shared<[(u32, u32); LISTERS / warp::SIZE]>,
) {
    // 1. Count the cells in each thread's stretch of words.
    let frame = tallies.origin();
    let (marks, power, noise) = (marks.at(frame), power.at(frame), noise.at(frame));
    let (Word(words), rows) = (marks.shape(), power.shape().1.0 as u32);
    let stretch = words.div_ceil(LISTERS);
    let own = || every(thread::index() * stretch, 1, words.min((thread::index() + 1) * stretch));
    let counts = own()
        .map(|word| marks.get(Word(word)))
        .map(|word| (word.detected.count_ones(), word.not_finite));
    let merge = |a: (u32, u32), b: (u32, u32)| (a.0 + b.0, a.1 | b.1);
    let scan = block::scan(counts.fold((0, 0), merge), merge, of_warps);
    let is_spoilt = scan.total.1 != 0;
    if thread::index() == 0 {
        tallies.set(
            Frame(0),
            Tally { count: if is_spoilt { 0 } else { scan.total.0 }, is_spoilt: is_spoilt.into() },
        );
    }

    // 2. Write them after those of the earlier threads.
    let (mut slot, words_in_bin) =
        (Slot(scan.exclusive.map_or(0, |before| before.0 as usize)), rows.div_ceil(32).max(1));
    for word in own() {
        let (bin, mut left) = (word as u32 / words_in_bin, marks.get(Word(word)).detected);
        while left != 0 && detections.contains((Frame(0), slot)) {
            let row = word as u32 % words_in_bin * 32 + left.trailing_zeros();
            let at = |row: u32| (Bin(bin as usize), Doppler(row as usize));
            // With an even number of rows, the first is the top speed both ways. Its stronger neighbour tells which.
            let is_away =
                row == 0 && rows.is_multiple_of(2) && power.get(at(rows - 1)) > power.get(at(1));
            let speed = if is_away { rows as i32 / 2 } else { row as i32 - rows as i32 / 2 };
            detections.set(
                (Frame(0), slot),
                Detection { bin, speed, power: power.get(at(row)), noise: noise.get(at(row)) },
            );
            (left, slot) = (left & (left - 1), slot + 1);
        }
    }
}
