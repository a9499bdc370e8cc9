//! Finds what a line or a plane cannot tell apart at any spacing: it hears only part of a direction.

use super::vector::{Vector, dot, norm, plus};
use super::{Geometry, Scan, Warning};

/// Directions closer than this, in radians, count as one.
const APART: f64 = 0.1;

pub(super) fn find(geometry: &Geometry, scan: &Scan) -> Option<Warning> {
    let Some(line) = geometry.as_line() else {
        return mirror_image(geometry.normal()?, scan);
    };
    let level = line.axis[0].hypot(line.axis[1]);
    if level < APART {
        (scan.angles().len() > 1).then_some(Warning::NoAngle)
    } else if scan.elevations().len() > 1 && scan.angles().len() > 1 {
        Some(Warning::NoElevation)
    } else {
        mirror_image([-line.axis[1] / level, line.axis[0] / level, 0.0], scan)
    }
}

/// The scanned direction furthest from the plane with this `normal` whose mirror image the scan spans too.
fn mirror_image(normal: Vector, scan: &Scan) -> Option<Warning> {
    let spans = |degrees: &[f64], value: f64| {
        let (low, high) =
            degrees.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &one| {
                (one.min(low), one.max(high))
            });
        (value - low + 1e-6).rem_euclid(360.0) <= high - low + 2e-6
    };
    let mirrored = scan.directions().into_iter().enumerate().filter_map(|(at, direction)| {
        let image @ [x, y, z] = plus(direction, -2.0 * dot(direction, normal), normal);
        let (gap, twin) = (
            norm(plus(image, -1.0, direction)),
            [x.atan2(y), z.atan2(x.hypot(y))].map(f64::to_degrees),
        );
        (gap > APART && spans(scan.angles(), twin[0]) && spans(scan.elevations(), twin[1]))
            .then_some((gap, at, twin))
    });
    let (_, at, twin) = mirrored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Warning::MirrorImage { direction: scan.degrees(at), twin })
}
