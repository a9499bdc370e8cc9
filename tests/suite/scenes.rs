//! Simulated samples for the beamformer, and its comparison with the reference.

use inbounds::ndarray::{Array2, Array3, ArrayRef2, ArrayRef3};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, Status, steps};
use inbounds::{Complex, Device};
use inbounds_reference::beamform::{self as reference, Beams};
use std::f64::consts::TAU;

pub(crate) type C = Complex<f64>;

pub(crate) const METHODS: [Method; 3] = [Method::DelayAndSum, Method::Capon, Method::Iaa];

/// 35 elements at half a wavelength, and 320 angles.
pub(crate) fn standard() -> (Geometry, Scan) {
    (Geometry::uniform_line(35, 0.5).unwrap(), scan(-80.0, 80.0, 0.5))
}

pub(crate) fn scan(start: f64, end: f64, step: f64) -> Scan {
    Scan::new(steps(start..end, step).unwrap()).unwrap()
}

/// A line whose elements are each a little off their places.
pub(crate) fn irregular(elements: usize) -> Geometry {
    Geometry::line((0..elements).map(|m| 0.5 * m as f64 + 0.15 * ((m * m) as f64).sin())).unwrap()
}

/// Gaussian noise of power 1.
pub(crate) fn noise(rng: &mut fastrand::Rng) -> C {
    C::from_polar((-(1.0 - rng.f64()).ln()).sqrt(), TAU * rng.f64())
}

/// The phase at `position` of a wave from `angle`.
pub(crate) fn wave([x, y, _]: [f64; 3], angle: f64) -> C {
    let (sin, cos) = angle.to_radians().sin_cos();
    C::cis(TAU * (x * sin + y * cos))
}

/// In each bin, two sources 10 dB apart at random angles, and noise `snr_db` below the first.
pub(crate) fn scene(
    geometry: &Geometry,
    [bins, snapshots]: [usize; 2],
    snr_db: f64,
    seed: u64,
) -> Array3<C> {
    let (rng, positions) = (&mut fastrand::Rng::with_seed(seed), geometry.positions());
    let angles = Array2::from_shape_simple_fn([bins, 2], || 140.0 * rng.f64() - 70.0);
    let sources = Array3::from_shape_simple_fn([bins, snapshots, 2], || noise(rng));
    Array3::from_shape_fn([positions.len(), bins, snapshots], |(m, bin, n)| {
        let source = |i: usize| sources[[bin, n, i]] * wave(positions[m], angles[[bin, i]]);
        source(0) + source(1) * 0.316 + noise(rng) * 10f64.powf(-snr_db / 20.0)
    })
}

pub(crate) fn run(
    device: &Device,
    settings: Beamform<'_>,
    y: &ArrayRef3<C>,
) -> (Array2<f64>, Vec<Status>) {
    let map = settings.plan(device).unwrap().run(&device.upload(y).unwrap()).unwrap();
    (map.power.download().unwrap(), map.statuses().unwrap())
}

/// The reference's name for `method` with its defaults.
pub(crate) fn plain(method: Method, geometry: &Geometry) -> reference::Method {
    match method {
        Method::Iaa => reference::Method::Iaa(4, 1e-6),
        Method::Capon => reference::Method::Capon(1e-3),
        _ => reference::Method::DelayAndSum(vec![1.0; geometry.positions().len()]),
    }
}

pub(crate) fn expected(
    y: &ArrayRef3<C>,
    geometry: &Geometry,
    scan: &Scan,
    method: &reference::Method,
) -> Beams {
    let directions = reference::directions(scan.angles(), scan.elevations());
    reference::beamform(y, geometry.positions(), &directions, method)
}

/// Requires the top 100 dB of each bin to be within 0.001 dB.
#[track_caller]
pub(crate) fn assert_close(power: &ArrayRef2<f64>, expected: &Beams, what: impl std::fmt::Debug) {
    if let Some(mismatch) = expected.power.compare(power).mismatch {
        panic!("{what:?}: {mismatch}");
    }
}

/// Runs `method` with its defaults, and compares it with the reference.
#[track_caller]
pub(crate) fn check(
    device: &Device,
    method: Method,
    geometry: &Geometry,
    scan: &Scan,
    y: &ArrayRef3<C>,
) {
    let (power, statuses) = run(device, Beamform::new(method, geometry, scan), y);
    assert!(statuses.iter().all(|&status| status == Status::Done), "{method:?}: {statuses:?}");
    assert_close(&power, &expected(y, geometry, scan, &plain(method, geometry)), (method, y.dim()));
}
