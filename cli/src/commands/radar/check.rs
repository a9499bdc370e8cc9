//! `--check`: each step of a frame beside the reference.

use super::args::RadarArgs;
use crate::commands::beams::Beamformer;
use anyhow::{Result, ensure};
use inbounds::Complex;
use inbounds::ops::radar::{Cloud, Plan};
use inbounds_reference::Comparison;
use inbounds_reference::radar::{Cube, maxima};
use ndarray::{ArrayRef2, ArrayRef4};

/// A cell this many dB from the threshold may fall either way.
const DOUBT_DB: f64 = 1e-3;
/// The least part of its cell's highest power that the reference has in a cell's strongest direction.
const AS_STRONG: f64 = 0.99;

/// Returns the comparison of the power. The detections are judged on our own power, as rounding can change which cell is highest.
pub(super) fn frame(
    args: &RadarArgs,
    beamformer: &Beamformer<'_>,
    plan: &Plan,
    samples: &ArrayRef4<Complex<f64>>,
    (power, cloud): (&ArrayRef2<f32>, &Cloud),
) -> Result<Comparison> {
    let cube = Cube::new(samples, power.ncols(), args.remove_static);
    let ([nearest, furthest], mut found) =
        (args.ranges(), maxima(&power.mapv(f64::from), args.guard, args.training));
    let bins =
        inbounds_maps::shown_bins(power.ncols(), Some(plan.range_step()), nearest, Some(furthest));
    found.retain(|&([_, bin], snr)| bins.contains(&bin) && snr > args.threshold - DOUBT_DB);
    for point in &cloud.points {
        let cell = [point.row, point.bin];
        ensure!(
            found.iter().any(|&(other, _)| other == cell),
            "cell {cell:?} is detected, and should not be"
        );
    }
    for (cell, snr) in found {
        let Some(point) = cloud.points.iter().find(|point| [point.row, point.bin] == cell) else {
            ensure!(
                snr < args.threshold + DOUBT_DB || cloud.dropped > 0,
                "cell {cell:?} is not detected, at {snr:.2} dB"
            );
            continue;
        };
        let map = beamformer.expected(cube.snapshot(cell, point.speed / plan.speed_step()))?.values;
        let nearest = |degrees: &[f64], to: f64| {
            let gap = |&at: &usize| ((degrees[at] - to + 180.0).rem_euclid(360.0) - 180.0).abs();
            (0..degrees.len()).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0)
        };
        let (angles, elevations) = (beamformer.scan.angles(), beamformer.scan.elevations());
        let level = map[[
            0,
            nearest(elevations, point.elevation) * angles.len() + nearest(angles, point.angle),
        ]];
        // A cell of nothing but rounding errors has no direction.
        let is_resolved = cube.power.values[cell] > 1e3 * cube.power.tolerance[cell];
        ensure!(
            !is_resolved || map.iter().all(|&other| level >= AS_STRONG * other),
            "cell {cell:?} has no strongest peak at {:+.2} degrees",
            point.angle
        );
    }
    Ok(cube.power.compare(power))
}
