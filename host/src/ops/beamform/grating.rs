//! Finds directions that an array cannot tell from others far away.
//!
//! Two directions look alike if their difference makes a whole number of turns along every baseline.
//! So it does along the shortest independent ones, which leaves few differences to try.

use super::Geometry;
use super::vector::{Vector, across, dot, norm, phase, plus};
use crate::Complex;

/// A lobe counts if its amplitude is this part of the main lobe's: 0.9 dB down.
const ALIKE: f64 = 0.9;
/// The most turns along a shortest baseline that are tried.
const TURNS: f64 = 16.0;
/// A baseline is independent of others if the sine of its angle to them is above this.
const INDEPENDENT: f64 = 0.1;

/// The number of a direction of `scan` that has a grating lobe.
pub(super) fn find(geometry: &Geometry, scan: &[Vector]) -> Option<usize> {
    let mut basis = Vec::new();
    while let Some(next) = geometry
        .baselines()
        .filter(|&baseline| norm(across(baseline, &basis)) > INDEPENDENT * norm(baseline))
        .min_by(|&a, &b| norm(a).total_cmp(&norm(b)))
    {
        basis.push(next);
    }
    // Each of these makes one turn along its baseline, and none along the others.
    let dual = |at: usize| {
        let own = across(basis[at], &[&basis[..at], &basis[at + 1..]].concat());
        own.map(|part| part / dot(own, own))
    };
    let mut differences = vec![[0.0; 3]];
    for (at, &baseline) in basis.iter().enumerate() {
        let (turns, dual) = ((2.0 * norm(baseline)).min(TURNS) as i32, dual(at));
        let along = |sum: Vector| (-turns..=turns).map(move |n| plus(sum, n.into(), dual));
        differences = differences.into_iter().flat_map(along).collect();
    }

    let positions = geometry.positions();
    let is_alike = |&difference: &Vector| {
        let sum: Complex<f64> = positions.iter().map(|&position| phase(position, difference)).sum();
        sum.norm() >= ALIKE * positions.len() as f64
    };
    // A line or a plane sees only part of a direction, and the rest can make up a unit vector.
    let seen: Vec<_> = scan.iter().map(|&u| plus(u, -1.0, across(u, &basis))).collect();
    let has_twin = |difference: Vector| {
        let excess = |at: usize| norm(plus(seen[at], 1.0, difference)) - (1.0 - 1e-9);
        let is_real = basis.len() < 3 || (0..seen.len()).any(|at| excess(at) >= 0.0);
        let inside = (0..seen.len()).filter(|&at| is_real && excess(at) < 0.0);
        inside.max_by(|&a, &b| excess(a).total_cmp(&excess(b)))
    };
    differences.retain(|&difference| difference != [0.0; 3] && norm(difference) < 2.0);
    differences.into_iter().filter(is_alike).find_map(has_twin)
}
