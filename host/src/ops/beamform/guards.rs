//! The columns that IAA adds for the directions that its scan leaves out.

use super::geometry::Line;
use super::vector::{Vector, across, dot, norm, plus, times};
use super::{Geometry, MAX_DIRECTIONS, past_limit};
use crate::Result;
use std::collections::HashSet;

/// On a line, guards lie this many to the beamwidth.
const GUARD_DENSITY: f64 = 4.0;
/// On a plane, at least this many each way.
const PLANE_DENSITY: f64 = 3.0;
/// The most directions of a scanned area for each point of the guards' grid. More would outweigh the guards, and take the
/// power of a source outside.
const CROWDING: f64 = 4.0;
/// A scanned direction within this many steps of a plane's guard takes its place. Each is so near to at least one.
const COVERED: f64 = 0.73;

/// The guards of a line or a plane. `None` for a volume, and for a plane that would need too many.
pub(super) fn guards(
    geometry: &Geometry,
    scan: &[Vector],
    is_area: bool,
) -> Result<Option<Vec<Vector>>> {
    match geometry.as_line() {
        Some(line) => of_line(geometry, &line, scan).map(Some),
        None => Ok(geometry.normal().and_then(|normal| of_plane(geometry, normal, scan, is_area))),
    }
}

/// Vectors in the plane, on a grid of its two direction cosines, where `scan` has none.
fn of_plane(
    geometry: &Geometry,
    normal: Vector,
    scan: &[Vector],
    is_area: bool,
) -> Option<Vec<Vector>> {
    // The grid's axes are the shadows of the first of x, y and z that lie well in what is left.
    let mut axes = vec![normal];
    for axis in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        let shadow = across(axis, &axes);
        if norm(shadow) > 0.45 {
            axes.push(times(shadow, 1.0 / norm(shadow)));
        }
    }
    let axes = [axes[1], axes[2]];
    let aperture =
        |axis| geometry.baselines().map(|baseline| dot(baseline, axis).abs()).fold(1.0, f64::max);
    let steps = axes.map(|axis| (PLANE_DENSITY * aperture(axis) - 1e-6).ceil());
    let finest =
        (MAX_DIRECTIONS as f64 / (std::f64::consts::PI * steps[0] * steps[1])).sqrt().floor();
    if finest == 0.0 {
        return None;
    }
    let crowding =
        if is_area { scan.len() as f64 / covered(scan, axes, steps).len() as f64 } else { 1.0 };
    let steps = steps.map(|steps| steps * (crowding / CROWDING).sqrt().ceil().min(finest));
    let covered = covered(scan, axes, steps);
    let [rows, cols] = steps.map(|steps| -steps as i32..=steps as i32);
    let grid = rows
        .flat_map(|i| cols.clone().map(move |j| (i, j)))
        .filter(|point| !covered.contains(point));
    let guard = |(i, j): (i32, i32)| {
        let (u, v) = (f64::from(i) / steps[0], f64::from(j) / steps[1]);
        (u.hypot(v) <= 1.0 + 1e-9).then(|| plus(times(axes[0], u), v, axes[1]))
    };
    Some(grid.filter_map(guard).collect())
}

/// The points near `scan`, of a grid with so many `steps` from 0 to 1 along its `axes`.
fn covered(scan: &[Vector], axes: [Vector; 2], steps: [f64; 2]) -> HashSet<(i32, i32)> {
    let near = |&direction: &Vector| {
        let [u, v] = [0, 1].map(|axis| dot(direction, axes[axis]) * steps[axis]);
        let corners =
            [u.floor(), u.ceil()].into_iter().flat_map(move |i| [(i, v.floor()), (i, v.ceil())]);
        corners
            .filter(move |(i, j)| (i - u).hypot(j - v) < COVERED)
            .map(|(i, j)| (i as i32, j as i32))
    };
    scan.iter().flat_map(near).collect()
}

/// Vectors along the line whose lengths are the direction cosines that `scan` leaves out.
///
/// They go on to 1, or further if the elements are under half a wavelength apart: noise has such
/// phases too, though no wave does.
fn of_line(geometry: &Geometry, line: &Line, scan: &[Vector]) -> Result<Vec<Vector>> {
    let aperture = line.aperture;
    let limit = ((geometry.distinct().len() - 1) as f64 / (2.0 * aperture)).max(1.0);
    let cosines = || scan.iter().map(|&direction| dot(direction, line.axis));
    let sides = [(cosines().fold(1.0, f64::min), -limit), (cosines().fold(-1.0, f64::max), limit)]
        .map(|(edge, end)| (edge, end, (GUARD_DENSITY * aperture * (end - edge).abs()).ceil()));
    let total: f64 = sides.iter().map(|&(.., count)| count).sum();
    if total > MAX_DIRECTIONS as f64 {
        return past_limit(format!(
            "the line is {aperture} wavelengths long, so IAA needs {total} guard columns for what the \
             scan leaves out, and the limit is {MAX_DIRECTIONS}: check the positions' unit"
        ));
    }
    let side = |(edge, end, count): (f64, f64, f64)| {
        (1..=count as usize).map(move |number| edge + (end - edge) / count * number as f64)
    };
    Ok(sides.into_iter().flat_map(side).map(|cosine| times(line.axis, cosine)).collect())
}
