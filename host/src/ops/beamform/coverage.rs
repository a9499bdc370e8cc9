//! Finds directions that an array hears and its scan leaves out.

use super::steering::Steering;
use super::vector::Vector;
use super::{Scan, steps};
use ndarray::Axis;

/// A direction is covered if its steering vector is this much like that of a scanned one: 3 dB down.
const ALIKE: f64 = 0.7;

/// An angle that is in the beam of no scanned angle, at the scan's elevation nearest the horizon.
pub(super) fn find_gap(positions: &[Vector], scan: &Scan) -> Option<f64> {
    let elevation = scan.elevations().iter().copied().min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let probes = steps(-180.0..180.0, 5.0).ok()?;
    let at = |angles: &[f64]| {
        Some(
            Steering::far(positions)
                .table(&Scan::grid(angles.to_vec(), [elevation]).ok()?.directions()),
        )
    };
    let products = at(&probes)?.t().mapv(|entry| entry.conj()).dot(&at(scan.angles())?);
    let best = products.fold_axis(Axis(1), 0.0, |best: &f64, product| best.max(product.norm_sqr()));
    let (worst, &likeness) = best.indexed_iter().min_by(|a, b| a.1.total_cmp(b.1))?;
    (likeness.sqrt() < ALIKE * positions.len() as f64).then(|| probes[worst])
}
