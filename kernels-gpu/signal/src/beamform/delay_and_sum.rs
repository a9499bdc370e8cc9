//! Delay-and-sum, in two launches: one finds each bin's status, and one the map.

use super::bin::{Samples, status_of};
use super::{Bin, C, Channel, Column, Direction, Snapshot, ZERO, status};
use inbounds_device::loops::{below, every, share};
use inbounds_device::prelude::*;

const THREADS: usize = 64;
const WARPS: usize = THREADS / warp::SIZE;
/// The directions that a thread takes.
const COLUMNS: usize = 2;
/// The snapshots that a block takes at once, from one bin or several.
pub const ROWS: usize = 8;
/// The most directions in a block's tile.
pub const DIRECTIONS: usize = THREADS * COLUMNS;

/// Finds the bins that are zero or not finite, with a warp for each.
#[kernel(threads = THREADS, instances(<f32>, <f64>))]
pub fn survey<T: Real>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    statuses: TileMut<u8, Bin, Tile1<WARPS>>,
) where
    Complex<T>: Element,
{
    if statuses.contains(Bin(warp::index())) {
        let samples = Samples::new(y.at(Bin(statuses.origin().0 + warp::index())), gains);
        let magnitude = warp::reduce(samples.magnitude(warp::lane(), warp::SIZE), u32::max);
        if warp::lane() == 0 {
            statuses.set(Bin(warp::index()), status_of(magnitude));
        }
    }
}

/// `filters` are the steering vectors times the taper, over the taper's sum. A tile has up to
/// [`DIRECTIONS`] directions, and `rows` has an item for each channel.
#[kernel(threads = THREADS, blocks_per_sm = 6, instances(<f32>, <f64>))]
pub fn delay_and_sum<T: Real>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    filters: View<Complex<f64>, (Channel, Column)>,
    statuses: View<u8, Bin>,
    power: TileMut<f64, (Bin, Direction)>,
    amplitudes: Option<TileMut<Complex<f64>, (Bin, Direction, Snapshot)>>,
    rows: SharedSlice<[Complex<f64>; ROWS]>,
) where
    Complex<T>: Element,
{
    let ((Bin(first_bin), Direction(start)), (Bin(bins), Direction(directions))) =
        (power.origin(), power.shape());
    let (_, Channel(channels), Snapshot(snapshots)) = y.shape();
    let (total, mean) = (bins * snapshots, 1.0 / snapshots as f64);
    // This is a GEMM whose rows are the snapshots of the tile's first bin, then those of its second, and so on.
    let (mut bin, mut snapshot, mut sums) = (0, 0, [0.0; COLUMNS]);
    for first in every(0, ROWS, total) {
        // 1. Load `ROWS` rows into shared memory, conjugated. Each thread loads from one row.
        let row = first + thread::index() % ROWS;
        let source = (row < total).then(|| (first_bin + row / snapshots, row % snapshots));
        for place in share(channels * ROWS) {
            let sample = source.map_or(ZERO, |(bin, snapshot)| {
                Samples::new(y.at(Bin(bin)), gains).get(place / ROWS, snapshot).conj()
            });
            rows.at(place / ROWS).at(place % ROWS).set(sample);
        }
        block::sync();

        // 2. Multiply them by the filters. The epilogue accumulates power, and stores it at a bin's last snapshot.
        if warp::index() * warp::SIZE * COLUMNS < directions {
            let own = |i: usize| (warp::index() * COLUMNS + i) * warp::SIZE + warp::lane();
            let filter = |i| filters.transposed().at(Column(start + own(i).min(directions - 1)));
            let values = project(rows, [filter(0), filter(1)]);
            unroll!(row in 0..ROWS => if first + row < total {
                let is_finite = statuses.get(Bin(first_bin + bin)) != status::NOT_FINITE;
                let ends = snapshot + 1 == snapshots;
                unroll!(i in 0..COLUMNS => if own(i) < directions {
                    let value = values[i][row].conj() * if is_finite { 1.0 } else { f64::NAN };
                    let direction = Direction(own(i));
                    if let Some(out) = &amplitudes {
                        out.set((Bin(bin), direction, Snapshot(snapshot)), value);
                    }
                    sums[i] = value.norm_sqr_add(sums[i]);
                    if ends {
                        power.set((Bin(bin), direction), core::mem::take(&mut sums[i]) * mean);
                    }
                });
                (bin, snapshot) = if ends { (bin + 1, 0) } else { (bin, snapshot + 1) };
            });
        }
        block::sync();
    }
}

/// The product of each of the staged rows with each of `filters`.
#[inline(always)]
fn project(
    rows: SharedSlice<[C; ROWS]>,
    filters: [View<C, Channel>; COLUMNS],
) -> [[C; ROWS]; COLUMNS] {
    let read = |channel| [filters[0].get(Channel(channel)), filters[1].get(Channel(channel))];
    let mut sums = [[ZERO; ROWS]; COLUMNS];
    // Mainloop over the channels. The filters are in global memory, so each entry is prefetched a step ahead.
    let mut ahead = read(0);
    for channel in below(rows.len()) {
        let next = (channel as u32 + 1).min(rows.len() as u32 - 1);
        let weights = core::mem::replace(&mut ahead, read(next as usize));
        unroll!(row in 0..ROWS => {
            let sample = rows.at(channel).at(row).get();
            unroll!(i in 0..COLUMNS => sums[i][row] = sample.mul_add(weights[i], sums[i][row]));
        });
    }
    sums
}
