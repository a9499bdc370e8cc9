//! The columns of a steering table, and the table.

use super::vector::{Vector, dot, phase, times};
use super::{Geometry, MAX_DIRECTIONS, past_limit};
use crate::{Complex, Result};
use ndarray::Array2;
use rayon::prelude::*;

/// Guards lie this many to the beamwidth.
const GUARD_DENSITY: f64 = 4.0;

/// The phase of each of `columns` at each of `positions`, as `[positions, columns]`.
pub(super) fn table(positions: &[Vector], columns: &[Vector]) -> Array2<Complex<f64>> {
    let entry = |at: usize| phase(positions[at / columns.len()], columns[at % columns.len()]);
    let entries =
        (0..positions.len() * columns.len()).into_par_iter().with_min_len(1 << 14).map(entry);
    Array2::from_shape_vec([positions.len(), columns.len()], entries.collect())
        .expect("one entry for each pair")
}

/// For a line, vectors along it whose lengths are the direction cosines that `scan` leaves out.
///
/// They go on to 1, or further if the elements are under half a wavelength apart: noise has such
/// phases too, though no wave does.
pub(super) fn guards(geometry: &Geometry, scan: &[Vector]) -> Result<Vec<Vector>> {
    let Some(line) = geometry.as_line() else { return Ok(Vec::new()) };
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
