//! Fills the tables of a transform. The device does that, so a transform needs no plan and no upload.

use super::passes::{Passes, STRIP};
use super::roots::{root, rounded};
use super::{Butterfly, Frequency, Line, Place, Point, Strip};
use inbounds_device::prelude::*;

/// Those of each block here.
pub const THREADS: usize = 128;

/// The two tables of a [`Transform`](super::passes::Transform), in the sizes that `passes` gives.
#[kernel(threads = THREADS, dependent_launch, instances(<f32>, <f64>))]
pub fn fill_tables<T: Real>(
    grid: Grid,
    passes: Passes,
    twiddles: ScatterView<Complex<T>, (Strip, Place)>,
    butterflies: ScatterView<u32, Butterfly>,
) where
    Complex<T>: Element,
{
    for at in grid.share(twiddles.shape().0.0 * STRIP) {
        let (strip, place) = (at / STRIP, at % STRIP);
        let (column, power) = (strip * warp::SIZE + place % warp::SIZE, place / warp::SIZE);
        let (mut column, mut span, mut radices) = (column as u32, passes.len, passes.radices);
        // A pass has a column for each point of the transforms that it leaves.
        while power > 0 && column >= span / radix(radices) && radices >> 8 != 0 {
            span /= radix(radices);
            (column, radices) = (column - span, radices >> 8);
        }
        let (power, order) = if power > 0 { (power as u32, span) } else { (1, passes.rest) };
        twiddles.set(
            (Strip(strip), Place(place)),
            rounded(root((column * power).into(), order.into())),
        );
    }
    for at in grid.share(butterflies.shape().0) {
        butterflies.set(Butterfly(at), locate(passes, at as u32));
    }
}

#[inline(always)]
fn radix(radices: u64) -> u32 {
    u32::from(radices as u8).max(1)
}

/// The entry of the butterfly of this `number`.
///
/// Within its pass, the number's lowest digits are the results that it takes from the earlier passes. So the last pass
/// gives the spectrum in its natural order.
#[inline(always)]
fn locate(Passes { radices, len, row_pitch, .. }: Passes, mut number: u32) -> u32 {
    let mut later = radices;
    while later != 0 && number >= len / radix(later) {
        (number, later) = (number - len / radix(later), later >> 8);
    }
    let (mut earlier, mut span, mut place, mut column) = (radices, len, 0, 0);
    while earlier != later {
        span /= radix(earlier);
        place += number % radix(earlier) * if earlier == radices { row_pitch } else { span };
        (number, column, earlier) = (number / radix(earlier), column + span, earlier >> 8);
    }
    (place + number) | (column + number) << 16
}

/// The twiddle factors between the two steps of a long transform, of `len` points.
#[kernel(threads = THREADS, dependent_launch, instances(<f32>, <f64>))]
pub fn fill_factors<T: Real>(len: u64, factors: TileMut<Complex<T>, (Frequency, Line)>)
where
    Complex<T>: Element,
{
    for cell in factors.cells() {
        let (Frequency(frequency), Line(line)) = cell.index();
        cell.set(rounded(root((frequency * line) as u64, len)));
    }
}

/// Bluestein's `exp(-j pi n^2 / len)` for each `n` between `-len` and `len`, wrapped into `padded` points.
#[kernel(threads = THREADS, dependent_launch)]
pub fn fill_chirp(len: usize, padded: usize, chirp: TileMut<Complex<f64>, Point>) {
    for cell in chirp.cells() {
        let n = cell.index().0.min(padded - cell.index().0);
        let value = root((n * n) as u64, 2 * len as u64);
        cell.set(if n < len { value } else { Complex::new(0.0, 0.0) });
    }
}
