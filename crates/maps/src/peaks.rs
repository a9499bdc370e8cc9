//! The peaks of a map.

use super::levels::{Levels, decibels};
use ndarray::{ArrayView2, Axis};
use std::fmt;
use std::io::{self, Write};

/// A direction that is stronger than its neighbours in its bin.
pub struct Peak {
    /// Counted from 0.
    pub bin: usize,
    /// In metres, or else in bins.
    pub range: f64,
    /// In degrees, between the steps of the scan.
    pub angle: f64,
    /// Likewise.
    pub elevation: Option<f64>,
    /// In dB, on the grid.
    pub level: f64,
}

impl fmt::Display for Peak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} dB in bin {}, at {:+.2} degrees", self.level, self.bin, self.angle)?;
        self.elevation.map_or(Ok(()), |elevation| write!(f, " and elevation {elevation:+.2}"))
    }
}

/// The peaks that are shown, strongest first.
pub fn find(map: &Levels<'_>) -> Vec<Peak> {
    let (floor, mut peaks) = (10f64.powf(map.span().start / 10.0), Vec::new());
    for (bin, power) in map.power.axis_iter(Axis(0)).enumerate().skip(map.first_bin) {
        for (at, &level) in
            power.indexed_iter().filter(|&(_, &level)| level >= floor && level > 0.0)
        {
            if let Some((angle, elevation)) = locate(map, power, at) {
                peaks.push(Peak {
                    bin,
                    range: map.range(bin),
                    angle,
                    elevation,
                    level: decibels(level),
                });
            }
        }
    }
    peaks.sort_by(|a, b| b.level.total_cmp(&a.level));
    peaks
}

/// The interpolated angle and elevation of the cell `at`, if it is a peak of `power`.
fn locate(
    map: &Levels<'_>,
    power: ArrayView2<'_, f64>,
    at: (usize, usize),
) -> Option<(f64, Option<f64>)> {
    let ((row, col), (rows, cols)) = (at, power.dim());
    let elevation = map.elevations.map(|sweep| (sweep.values[row], sweep.step));
    let near_rows = row.saturating_sub(1)..rows.min(row + 2);
    // Of equal neighbours, the first is the peak.
    let is_beaten =
        |other: (usize, usize)| power[other] > power[at] || power[other] == power[at] && other < at;
    if elevation.is_some_and(|(degrees, _)| (degrees.abs() - 90.0).abs() < 1e-9) {
        // At a pole all angles are one direction, and the whole next row is its neighbour.
        let mut around = near_rows
            .filter(|&other| other != row)
            .flat_map(|row| (0..cols).map(move |col| (row, col)));
        return (col == 0 && !around.any(is_beaten))
            .then_some((map.angles.values[0], elevation.map(|(at, _)| at)));
    }
    let [left, right] = match map.angles.wraps() {
        true => [col + cols - 1, col + 1].map(|col| col % cols),
        false => [col.saturating_sub(1), (col + 1).min(cols - 1)],
    };
    if near_rows.flat_map(|row| [left, col, right].map(|col| (row, col))).any(is_beaten) {
        return None;
    }
    let shift = |before: (usize, usize), after| vertex([power[before], power[at], power[after]]);
    let turn = if left != col && col != right { shift((row, left), (row, right)) } else { 0.0 };
    let angle = map.angles.values[col] + map.angles.step * turn;
    let rise = if 0 < row && row + 1 < rows { shift((row - 1, col), (row + 1, col)) } else { 0.0 };
    Some((angle, elevation.map(|(degrees, step)| degrees + step * rise)))
}

/// How many steps from the middle of three powers the parabola through their levels has its top.
fn vertex(powers: [f64; 3]) -> f64 {
    let [before, middle, after] = powers.map(decibels);
    Some(0.5 * (before - after) / (before - 2.0 * middle + after))
        .filter(|shift| shift.is_finite())
        .unwrap_or(0.0)
}

/// Writes the list as CSV with a header.
pub fn write(mut file: impl Write, peaks: &[Peak], with_elevation: bool) -> io::Result<()> {
    writeln!(file, "bin,range,angle,{}dB", if with_elevation { "elevation," } else { "" })?;
    peaks.iter().try_for_each(|Peak { bin, range, angle, elevation, level }| {
        let elevation = elevation.map_or(String::new(), |degrees| format!("{degrees:.4},"));
        // Rounded to single precision, a product such as 107 x 0.049 prints as it was meant.
        writeln!(file, "{bin},{},{angle:.4},{elevation}{level:.3}", *range as f32)
    })
}
