//! The peaks of a map.

use super::Scan;
use crate::{Error, ErrorKind, Result};
use inbounds_kernels::signal::peaks::Sky;
use ndarray::ArrayRef2;
use std::ops::Range;

/// A direction that is stronger than its neighbours in its bin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak {
    /// The map's row.
    pub bin: usize,
    /// In degrees: the top of a parabola through three levels. On the scan's edge it is the scan's own.
    pub angle: f64,
    /// Likewise.
    pub elevation: f64,
    /// In dB, at the scanned direction.
    pub level: f64,
}

/// The peaks of a downloaded map of `scan`, strongest first, down to `dynamic_range` dB below its strongest finite level.
pub fn peaks(power: &ArrayRef2<f64>, scan: &Scan, dynamic_range: f64) -> Result<Vec<Peak>> {
    if power.ncols() != scan.len() {
        let message = format!(
            "peaks: the map is {:?}, and the scan has {} directions",
            power.shape(),
            scan.len()
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let top = power.iter().filter(|level| level.is_finite()).fold(0.0, |top, level| level.max(top));
    let (floor, sky) = (top * 10f64.powf(-dynamic_range / 10.0), scan.sky());
    let strong = power.indexed_iter().filter(|&(_, &level)| level >= floor && level > 0.0);
    let mut peaks = Vec::from_iter(strong.filter_map(|((bin, direction), &level)| {
        let at = |other: u32| power[[bin, other as usize]];
        let ratios = sky.peak(at, direction as u32)?.map(|other| at(other) / level);
        let [angle, elevation] = scan.interpolate(direction, ratios);
        Some(Peak { bin, angle, elevation, level: 10.0 * level.log10() })
    }));
    peaks.sort_by(|a, b| b.level.total_cmp(&a.level));
    Ok(peaks)
}

/// Those of so many `bins`, `step` apart, from the `nearest` range to the `furthest`. One that misses only by rounding is kept.
#[doc(hidden)]
pub fn bins_between(bins: usize, step: f64, nearest: f64, furthest: f64) -> Range<usize> {
    let end = furthest / step * (1.0 + 1e-12) + 1.0;
    (nearest / step * (1.0 - 1e-12)).ceil() as usize..bins.min(end as usize)
}

impl Scan {
    /// Whether one more step after the last angle leads to the first.
    fn wraps(&self) -> bool {
        let [first, second, ..] = *self.angles() else { return false };
        let last = self.angles()[self.angles().len() - 1];
        ((last + (second - first) - first).abs() - 360.0).abs() < 1e-6
    }

    pub(crate) fn sky(&self) -> Sky {
        let row_of = |pole: f64| {
            self.elevations().iter().position(|elevation| (elevation - pole).abs() < 1e-9)
        };
        Sky {
            rows: self.elevations().len() as u32,
            cols: self.angles().len() as u32,
            wraps: self.wraps().into(),
            poles: [90.0, -90.0].map(|pole| row_of(pole).map_or(u32::MAX, |row| row as u32)),
        }
    }

    /// The angle and the elevation of a peak at `direction`, given its [neighbours'](Sky::peak) powers over its own.
    pub(crate) fn interpolate(
        &self,
        direction: usize,
        [left, right, before, after]: [f64; 4],
    ) -> [f64; 2] {
        let cols = self.angles().len();
        [
            vertex(self.angles(), direction % cols, self.wraps(), [left, right]),
            vertex(self.elevations(), direction / cols, false, [before, after]),
        ]
    }
}

/// The top of the parabola through the levels at `degrees[at]` and on either side, where the powers have these `ratios` to its own.
fn vertex(degrees: &[f64], at: usize, wraps: bool, ratios: [f64; 2]) -> f64 {
    let gap = |to: usize| match degrees.get(to.wrapping_sub(1)..to + 1) {
        Some(pair) => pair[1] - pair[0],
        None if wraps => degrees[1] - degrees[0],
        None => f64::NAN,
    };
    let (back, on, [behind, ahead]) = (gap(at), gap(at + 1), ratios.map(f64::ln));
    let shift = 0.5 * (behind * on * on - ahead * back * back) / (behind * on + ahead * back);
    degrees[at] + if shift.is_finite() && back * on > 0.0 { shift } else { 0.0 }
}
