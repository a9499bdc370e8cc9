//! The directions that a map covers.

use super::vector::Vector;
use super::{bad_setting, past_limit};
use crate::Result;
use std::ops::Range;

/// The most directions in a scan: its angles times its elevations. A later release may raise it.
pub const MAX_DIRECTIONS: usize = 1 << 16;

/// Each of some angles at each of some elevations, in degrees.
///
/// Direction `e * angles + a` is the unit vector `(sin a cos e, cos a cos e, sin e)`. With x east and
/// y north, an angle is a compass bearing.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    angles: Vec<f64>,
    elevations: Vec<f64>,
}

/// The start of `range` and each `step` from it, with the end left out. The step may be negative.
pub fn steps(range: Range<f64>, step: f64) -> Result<Vec<f64>> {
    let Range { start, end } = range;
    // An end that a step misses only by rounding is still left out.
    let count = ((end - start) / step * (1.0 - 1e-12)).ceil();
    if !(count >= 1.0 && count.is_finite()) {
        return bad_setting(format!("steps of {step} do not lead from {start} to {end}"));
    }
    if count > MAX_DIRECTIONS as f64 {
        return past_limit(format!(
            "steps of {step} from {start} to {end} give {count} directions, and the limit is \
             {MAX_DIRECTIONS}: take a longer step"
        ));
    }
    Ok((0..count as usize).map(|number| start + number as f64 * step).collect())
}

impl Scan {
    /// `angles` from broadside, at elevation 0.
    pub fn new(angles: impl IntoIterator<Item = f64>) -> Result<Self> {
        Self::grid(angles, [0.0])
    }

    /// Each of `angles` at each of `elevations`, up to [`MAX_DIRECTIONS`] in all.
    pub fn grid(
        angles: impl IntoIterator<Item = f64>,
        elevations: impl IntoIterator<Item = f64>,
    ) -> Result<Self> {
        let scan =
            Self { angles: gather("angle", angles)?, elevations: gather("elevation", elevations)? };
        if scan.len() > MAX_DIRECTIONS {
            return past_limit(format!(
                "{} angles at {} elevations are {} directions, and the limit is {MAX_DIRECTIONS}: \
                 take longer steps",
                scan.angles.len(),
                scan.elevations.len(),
                scan.len()
            ));
        }
        Ok(scan)
    }

    /// The angles, in degrees.
    pub fn angles(&self) -> &[f64] {
        &self.angles
    }

    /// The elevations, in degrees.
    pub fn elevations(&self) -> &[f64] {
        &self.elevations
    }

    /// The number of directions.
    #[allow(clippy::len_without_is_empty, reason = "a scan is never empty")]
    pub fn len(&self) -> usize {
        self.angles.len() * self.elevations.len()
    }

    /// The angle and the elevation of a direction.
    pub(super) fn degrees(&self, direction: usize) -> [f64; 2] {
        [self.angles[direction % self.angles.len()], self.elevations[direction / self.angles.len()]]
    }

    pub(super) fn directions(&self) -> Vec<Vector> {
        let at_elevation = |elevation: &f64| {
            let (up, level) = elevation.to_radians().sin_cos();
            self.angles.iter().map(move |angle| {
                let (sin, cos) = angle.to_radians().sin_cos();
                [sin * level, cos * level, up]
            })
        };
        self.elevations.iter().flat_map(at_elevation).collect()
    }
}

fn gather(name: &str, degrees: impl IntoIterator<Item = f64>) -> Result<Vec<f64>> {
    let degrees: Vec<_> = degrees.into_iter().take(MAX_DIRECTIONS + 1).collect();
    if degrees.len() > MAX_DIRECTIONS {
        return past_limit(format!("there are more {name}s than the limit of {MAX_DIRECTIONS}"));
    }
    if degrees.is_empty() {
        return bad_setting(format!("a scan needs at least one {name}"));
    }
    match degrees.iter().position(|value| !value.is_finite()) {
        Some(at) => bad_setting(format!("{name} {at} is {}, and must be finite", degrees[at])),
        None => Ok(degrees),
    }
}
