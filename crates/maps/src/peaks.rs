//! The list of a map's peaks.

use super::levels::Levels;
use anyhow::Result;
use inbounds::ops::beamform::{self, Scan};
use ndarray::s;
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
pub fn find(map: &Levels<'_>) -> Result<Vec<Peak>> {
    let elevations = map.elevations.map_or(vec![0.0], |sweep| sweep.values.clone());
    let (scan, shown) = (
        Scan::grid(map.angles.values.clone(), elevations)?,
        map.power.slice(s![map.first_bin.., .., ..]),
    );
    let found =
        beamform::peaks(&shown.to_shape([shown.dim().0, scan.len()])?, &scan, map.dynamic_range)?;
    let placed = |beamform::Peak { bin, angle, elevation, level, .. }| {
        let bin = map.first_bin + bin;
        Peak {
            bin,
            range: map.range(bin),
            angle,
            elevation: map.elevations.map(|_| elevation),
            level,
        }
    };
    Ok(found.into_iter().map(placed).collect())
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
