//! Planes, coherent and near sources, and many bins on an irregular array.

use crate::scenes::{
    C, METHODS, assert_close, check, expected, irregular, noise, plain, run, scan, scene, wave,
};
use crate::support::{device, gpu, refusal};
use inbounds::ErrorKind;
use inbounds::ndarray::{Array3, Axis, s};
use inbounds::ops::beamform::{
    Beamform, Geometry, Method, Peak, Scan, Status, Warning, peaks, steps,
};
use inbounds_reference::beamform as reference;
use std::f64::consts::TAU;

/// 8 elements along x, and 4 more above their middle.
fn board() -> Geometry {
    let lower = (0..8).map(|m| [0.5 * f64::from(m), 0.0, 0.0]);
    Geometry::new(lower.chain((2..6).map(|m| [0.5 * f64::from(m), 0.0, 0.5]))).unwrap()
}

fn sky(angles: [f64; 3], elevations: [f64; 3]) -> Scan {
    let [angles, elevations] =
        [angles, elevations].map(|[start, end, step]| steps(start..end, step).unwrap());
    Scan::grid(angles, elevations).unwrap()
}

fn warnings(method: Method, geometry: &Geometry, scan: &Scan) -> Vec<Warning> {
    Beamform::new(method, geometry, scan).plan(&device()).unwrap().warnings(99)
}

#[test]
fn guards_cover_what_a_planes_scan_leaves_out() {
    let (device, board, front) = (device(), board(), sky([-60.0, 60.0, 4.0], [-30.0, 30.0, 5.0]));
    assert_eq!(warnings(Method::Iaa, &board, &front), []);
    // A source in the scan, and one 20 dB stronger beside it.
    let heard = |angle, elevation| {
        reference::steering(board.positions(), &reference::directions(&[angle], &[elevation]))
    };
    let rng = &mut fastrand::Rng::with_seed(1);
    let y = (heard(20.0, 10.0) + heard(-78.0, 5.0) * 10.0)
        .mapv(|y| y + noise(rng) * 0.01)
        .insert_axis(Axis(2));
    check(&device, Method::Iaa, &board, &front, &y);
    let found =
        peaks(&run(&device, Beamform::new(Method::Iaa, &board, &front), &y).0, &front, 40.0)
            .unwrap();
    let is_source = |peak: &Peak| {
        (peak.angle - 20.0).abs() < 1.0
            && (peak.elevation - 10.0).abs() < 2.5
            && peak.level.abs() < 1.5
    };
    // The scan's edge has the flank of the other.
    let inside = found.iter().find(|peak| peak.angle > -59.0);
    assert!(inside.is_some_and(is_source), "{found:?}");
}

#[test]
fn a_fine_scan_does_not_outweigh_the_guards() {
    let square =
        Geometry::new((0..16).map(|m| [0.5 * f64::from(m % 4), 0.0, 0.5 * f64::from(m / 4)]))
            .unwrap();
    let heard = |angle, elevation| {
        reference::steering(square.positions(), &reference::directions(&[angle], &[elevation]))
    };
    let (rng, fine) =
        (&mut fastrand::Rng::with_seed(1), sky([-60.0, 60.0, 2.0], [-30.0, 30.0, 2.0]));
    let y = (heard(20.0, 10.0) + heard(-20.0, 45.0))
        .mapv(|y| y + noise(rng) * 0.03)
        .insert_axis(Axis(2));
    let found =
        peaks(&run(&device(), Beamform::new(Method::Iaa, &square, &fine), &y).0, &fine, 10.0)
            .unwrap();
    assert!(
        matches!(found[..], [peak] if (peak.angle - 20.0).hypot(peak.elevation - 10.0) < 1.0),
        "{found:?}"
    );
    assert_eq!(warnings(Method::Iaa, &square, &scan(-80.0, 80.0, 1.0)), [Warning::OneElevation]);
}

#[test]
fn a_scan_of_what_the_array_cannot_measure_gets_a_warning() {
    let (board, line) = (board(), Geometry::uniform_line(8, 0.5).unwrap());
    let upright = Geometry::new((0..8).map(|m| [0.0, 0.0, 0.5 * f64::from(m)])).unwrap();
    let flat = Geometry::new(board.positions().iter().map(|&[x, _, z]| [x, z, 0.0])).unwrap();
    let [level, above, around] = [[0.0, 1.0, 1.0], [10.0, 60.0, 5.0], [-30.0, 30.0, 5.0]];
    for (geometry, angles, elevations, cause) in [
        (&board, [0.0, 360.0, 4.0], around, "mirror images"),
        (&line, [-70.0, 130.0, 1.0], level, "mirror images"),
        (&flat, [0.0, 360.0, 4.0], around, "mirror images"),
        (&line, [-60.0, 60.0, 1.0], around, "measures no elevation"),
        (&upright, [-60.0, 60.0, 1.0], level, "measures no angle"),
        (&flat, [0.0, 360.0, 4.0], above, ""),
        (&upright, level, around, ""),
        (&line, [-80.0, 80.0, 1.0], level, ""),
    ] {
        let is_asked = |warning: &Warning| !matches!(warning, Warning::GratingLobes { .. });
        let said = warnings(Method::DelayAndSum, geometry, &sky(angles, elevations))
            .into_iter()
            .filter(is_asked);
        let said = String::from_iter(said.map(|warning| warning.to_string()));
        assert!(
            said.contains(cause) && said.is_empty() == cause.is_empty(),
            "{angles:?} at {elevations:?}: {said}"
        );
    }
}

#[test]
fn smoothing_lets_capon_find_coherent_sources() {
    let (device, scan, rng) = (device(), scan(-60.0, 60.0, 0.5), &mut fastrand::Rng::with_seed(2));
    // The elements are in no order, and one is out of phase.
    let line = Geometry::line([3.0, 0.0, 1.0, 7.0, 4.0, 6.0, 2.0, 5.0].map(|m| 0.5 * m)).unwrap();
    let (signal, mut gains) = (Vec::from_iter((0..200).map(|_| noise(rng))), [C::ONE; 8]);
    let y = Array3::from_shape_fn([8, 2, 200], |(m, _, n)| {
        signal[n] * (wave(line.positions()[m], -5.0) + wave(line.positions()[m], 10.0))
            + noise(rng) * 0.03
    });
    let mut raw = y.clone();
    gains[2] = C::I;
    raw.index_axis_mut(Axis(0), 2).mapv_inplace(|y| y / gains[2]);
    let (looks, subarray) = reference::smoothed(&y, line.positions(), 6);
    for method in METHODS {
        let (power, subarray) = (
            run(
                &device,
                Beamform::new(method, &line, &scan).calibration(&gains).smoothing(6),
                &raw,
            )
            .0,
            Geometry::new(subarray.clone()).unwrap(),
        );
        assert_close(
            &power,
            &expected(&looks, &subarray, &scan, &plain(method, &subarray)),
            method,
        );
        let found = peaks(&power.slice(s![..1, ..]), &scan, 10.0).unwrap();
        let has = |angle: f64| found[..2].iter().any(|peak| (peak.angle - angle).abs() < 0.5);
        assert!(method != Method::Capon || has(-5.0) && has(10.0), "{found:?}");
    }
    for (geometry, length, cause) in
        [(&line, 9, "from 2 to 8 elements"), (&board(), 4, "evenly spaced")]
    {
        assert!(
            refusal(
                Beamform::new(Method::Capon, geometry, &scan).smoothing(length).plan(&device),
                ErrorKind::Value
            )
            .contains(cause)
        );
    }
}

#[test]
fn a_focus_finds_a_source_an_aperture_away() {
    let (device, scan, line) = (
        device(),
        scan(-80.0, 80.0, 0.5),
        Geometry::line((0..16).map(|m| 0.5 * (f64::from(m) - 7.5))).unwrap(),
    );
    let ((sin, cos), rng) = (25f64.to_radians().sin_cos(), &mut fastrand::Rng::with_seed(3));
    let y = Array3::from_shape_fn([16, 1, 20], |(m, _, n)| {
        C::cis(n as f64 - TAU * (7.5 * sin - line.positions()[m][0]).hypot(7.5 * cos))
            + noise(rng) * 0.03
    });
    for (method, conjugate) in METHODS.into_iter().zip([false, true, true]) {
        let settings = Beamform::new(method, &line, &scan).focus(7.5).conjugate(conjugate);
        let power = run(&device, settings, &y.mapv(|y| if conjugate { y.conj() } else { y })).0;
        let directions = reference::directions(scan.angles(), &[0.0]);
        assert_close(
            &power,
            &reference::focused(
                &y,
                line.positions(),
                &directions,
                &plain(method, &line),
                Some(7.5),
            ),
            method,
        );
        assert!((peaks(&power, &scan, 3.0).unwrap()[0].angle - 25.0).abs() < 0.2);
    }
}

#[test]
fn a_peak_is_interpolated_between_uneven_steps_and_across_a_full_turn() {
    let parabola = |scan: &Scan, top: f64| {
        let level = |angle: &f64| {
            (-((angle - top + 180.0).rem_euclid(360.0) - 180.0).powi(2) / 400.0).exp()
        };
        let power = inbounds::ndarray::Array::from_iter(scan.angles().iter().map(level))
            .insert_axis(Axis(0));
        Vec::from_iter(
            peaks(&power, scan, 3.0).unwrap().iter().map(|peak| (peak.angle * 1e6).round() / 1e6),
        )
    };
    assert_eq!(parabola(&Scan::new([0.0, 7.0, 10.0, 20.0]).unwrap(), 11.0), [11.0]);
    assert_eq!(parabola(&scan(0.0, 360.0, 10.0), -2.0), [-2.0]);
    assert_eq!(parabola(&scan(0.0, 90.0, 10.0), -2.0), [0.0]);
}

#[test]
fn iaa_by_matrix_products_is_as_the_reference_up_to_100_db() {
    let (device, fan) = (device(), scan(-80.0, 80.0, 1.0));
    let arrays = [
        (irregular(2), &fan),
        (board(), &sky([-60.0, 60.0, 8.0], [-30.0, 30.0, 10.0])),
        (irregular(22), &fan),
        (irregular(35), &fan),
        (irregular(41), &scan(-50.0, 80.0, 1.0)),
    ];
    for ((geometry, scan), loading) in arrays.into_iter().zip([1e-6, 1e-6, 1e-8, 1e-8, 1e-6]) {
        let mut y = scene(&geometry, [6, 1], 20.0, 4);
        y.slice_mut(s![.., 1..3, ..]).assign(&(scene(&geometry, [2, 1], 100.0, 5) * 1e60));
        y.slice_mut(s![.., 3, ..]).fill(C::ZERO);
        y[[1, 4, 0]].re = f64::INFINITY;
        let (power, statuses) = run(
            &device,
            Beamform::new(Method::Iaa, &geometry, scan).loading(loading).__always_by_products(),
            &y,
        );
        assert_eq!(
            statuses,
            [
                Status::Done,
                Status::Done,
                Status::Done,
                Status::Zero,
                Status::NotFinite,
                Status::Done
            ]
        );
        assert_close(
            &power,
            &expected(&y, &geometry, scan, &reference::Method::Iaa(4, loading)),
            y.dim(),
        );
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn large_batches_by_matrix_products_are_as_the_cholesky_form() {
    let (device, scan) = (gpu(), scan(-80.0, 80.0, 0.25));
    for (elements, bins) in [(12, 30_000), (35, 12_000), (75, 700)] {
        let geometry = irregular(elements);
        let (y, settings) =
            (scene(&geometry, [bins, 1], 70.0, 6), Beamform::new(Method::Iaa, &geometry, &scan));
        let (by_products, by_cholesky) =
            (run(&device, settings, &y).0, run(&device, settings.fast_form(false), &y).0);
        let worst = (by_products / by_cholesky)
            .fold(0.0, |worst: f64, ratio| worst.max((ratio - 1.0).abs()));
        assert!(0.0 < worst && worst < 2e-4, "{elements} elements: {worst:e}");
    }
}
