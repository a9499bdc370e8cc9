//! Scenes with a known answer, and bins that have none.

use crate::scenes::{C, METHODS, check, irregular, noise, run, scan, scene, standard, wave};
use crate::support::{device, is_slow};
use inbounds::ndarray::{Array1, Array3, ArrayRef1, Axis, s};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Status, Taper};

fn decibels(power: &ArrayRef1<f64>) -> Array1<f64> {
    power.mapv(|level| 10.0 * level.log10())
}

/// The places of the maxima, from the highest down.
fn maxima(levels: &Array1<f64>) -> Vec<usize> {
    let is_peak = |&k: &usize| levels[k] > levels[k - 1] && levels[k] >= levels[k + 1];
    let mut peaks: Vec<_> = (1..levels.len() - 1).filter(is_peak).collect();
    peaks.sort_by(|&a, &b| levels[b].total_cmp(&levels[a]));
    peaks
}

#[test]
fn iaa_resolves_two_degrees_and_delay_and_sum_does_not() {
    let (device, (geometry, scan)) = (device(), standard());
    let (trials, rng) = (if is_slow(&device) { 60 } else { 200 }, &mut fastrand::Rng::with_seed(1));
    let centres: Vec<_> = (0..trials).map(|_| 0.5 * rng.f64() - 0.25).collect();
    let y = Array3::from_shape_fn([35, trials, 1], |(m, trial, _)| {
        let (position, centre) = ([0.5 * (m as f64 - 17.0), 0.0, 0.0], centres[trial]);
        wave(position, centre - 1.0)
            + C::I * wave(position, centre + 1.0)
            + noise(rng) * 10f64.powf(-1.5)
    });
    let resolved = |method| {
        let (power, _) = run(&device, Beamform::new(method, &geometry, &scan), &y);
        let is_resolved = |&trial: &usize| {
            let levels = decibels(&power.row(trial));
            let peaks = maxima(&levels);
            let (left, right) = (peaks[0].min(peaks[1]), peaks[0].max(peaks[1]));
            let dip =
                levels.slice(s![left..right]).fold(f64::INFINITY, |low, &level| low.min(level));
            let is_near =
                |k: usize, side: f64| (scan.angles()[k] - centres[trial] - side).abs() <= 1.0;
            is_near(left, -1.0) && is_near(right, 1.0) && dip <= levels[peaks[1]] - 3.0
        };
        (0..trials).filter(is_resolved).count() as f64 / trials as f64
    };
    let (iaa, das) = (resolved(Method::Iaa), resolved(Method::DelayAndSum));
    assert!(iaa >= 0.95 && das <= 0.02, "IAA resolves {iaa}, and delay-and-sum {das}");
}

#[test]
fn a_ramp_has_one_beam_and_twin_peaks() {
    let (device, (geometry, scan)) = (device(), standard());
    let y = Array3::from_shape_fn([35, 2, 1], |(m, bin, _)| C::new((320 * m + bin) as f64, 1.0));
    let levels =
        |method| decibels(&run(&device, Beamform::new(method, &geometry, &scan), &y).0.row(0));
    let das = levels(Method::DelayAndSum);
    assert!(maxima(&das)[0] == 160 && (das[160] - 74.712).abs() < 1e-3, "{}", das[160]);
    let iaa = levels(Method::Iaa);
    for &peak in &maxima(&iaa)[..2] {
        assert!(
            scan.angles()[peak].abs() == 0.5 && (iaa[peak] - 76.81).abs() < 0.01,
            "{}",
            iaa[peak]
        );
    }
}

#[test]
fn quarter_turns_come_from_thirty_degrees_with_their_own_power() {
    let (device, scan) = (device(), scan(-80.0, 80.0, 0.5));
    let geometry = Geometry::uniform_line(8, 0.5).unwrap();
    let y = Array3::from_shape_fn([8, 1, 1], |(m, ..)| 3.0 * C::I.powu(m as u32));
    let settings = |method| Beamform::new(method, &geometry, &scan);
    let tapered = settings(Method::DelayAndSum).taper(Taper::Hann);
    for settings in METHODS.map(settings).into_iter().chain([tapered]) {
        for (conjugate, angle) in [(false, 30.0), (true, -30.0)] {
            let levels = decibels(&run(&device, settings.conjugate(conjugate), &y).0.row(0));
            let peak = maxima(&levels)[0];
            assert_eq!(scan.angles()[peak], angle);
            assert!((levels[peak] - 10.0 * 9f64.log10()).abs() < 1e-3, "{settings:?}");
        }
    }
}

#[test]
fn guards_keep_a_narrow_scan_right() {
    let (device, (geometry, _), scan) = (device(), standard(), scan(-60.0, 60.0, 0.5));
    let rng = &mut fastrand::Rng::with_seed(2);
    let y = Array3::from_shape_fn([35, 10, 1], |(m, ..)| {
        wave(geometry.positions()[m], 10.0) + 0.1 * noise(rng)
    });
    let right = |guards| {
        let (power, _) =
            run(&device, Beamform::new(Method::Iaa, &geometry, &scan).guards(guards), &y);
        power.outer_iter().filter(|row| row.iter().all(|&level| level <= row[140])).count()
    };
    assert!(right(true) == 10 && right(false) <= 3);
}

#[test]
fn a_bad_bin_gets_its_status_and_harms_no_other() {
    let (device, scan) = (device(), scan(-80.0, 80.0, 1.0));
    for geometry in [Geometry::uniform_line(9, 0.5).unwrap(), irregular(9)] {
        let clean = scene(&geometry, [6, 3], 20.0, 1);
        let mut y = clean.clone();
        y.index_axis_mut(Axis(1), 1).fill(C::new(0.0, -0.0));
        (y[[8, 2, 2]].im, y[[0, 4, 0]].re) = (f64::NAN, f64::NEG_INFINITY);
        for method in METHODS {
            let settings = Beamform::new(method, &geometry, &scan);
            let ((power, statuses), (unharmed, _)) =
                (run(&device, settings, &y), run(&device, settings, &clean));
            use Status::{Done, NotFinite, Zero};
            assert_eq!(statuses, [Done, Zero, NotFinite, Done, NotFinite, Done]);
            assert_eq!(power.select(Axis(0), &[0, 3, 5]), unharmed.select(Axis(0), &[0, 3, 5]));
            assert!(power.row(1).iter().all(|&level| level == 0.0));
            assert!(power.select(Axis(0), &[2, 4]).iter().all(|level| level.is_nan()));
            if method == Method::Capon {
                continue;
            }
            let mut waves = device.upload(&Array3::from_elem([6, scan.len(), 3], C::ONE)).unwrap();
            let (mut plan, y) = (settings.plan(&device).unwrap(), device.upload(&y).unwrap());
            let mut map = plan.run(&y).unwrap();
            plan.run_with_amplitudes_into(&y, &mut map.power, &mut map.status, &mut waves).unwrap();
            let waves = waves.download().unwrap();
            assert!(waves.index_axis(Axis(0), 1).iter().all(|&wave| wave == C::ZERO));
            assert!(waves.select(Axis(0), &[2, 4]).iter().all(|wave| wave.is_nan()));
        }
    }
}

#[test]
fn a_singular_covariance_gives_a_finite_map_or_a_status() {
    let (device, scan) = (device(), scan(-80.0, 80.0, 1.0));
    let geometry = Geometry::uniform_line(8, 0.5).unwrap();
    let mut dead = scene(&geometry, [1, 20], 20.0, 1);
    dead.index_axis_mut(Axis(0), 3).fill(C::ZERO);
    for y in [dead, Array3::ones([8, 1, 1])] {
        check(&device, Method::Capon, &geometry, &scan, &y);
        let (power, statuses) =
            run(&device, Beamform::new(Method::Capon, &geometry, &scan).loading(0.0), &y);
        assert!(statuses == [Status::Breakdown] && power.iter().all(|level| level.is_nan()));
    }
    // One direction and no guards make IAA's covariance all ones.
    let (broadside, y) = (crate::scenes::scan(0.0, 1.0, 1.0), Array3::ones([8, 1, 1]));
    for fast_form in [true, false] {
        let settings =
            Beamform::new(Method::Iaa, &geometry, &broadside).guards(false).fast_form(fast_form);
        let (power, statuses) = run(&device, settings.loading(0.0), &y);
        assert!(statuses == [Status::Breakdown] && power.iter().all(|level| level.is_nan()));
        assert!((run(&device, settings, &y).0[[0, 0]] - 1.0).abs() < 1e-6);
    }
}

#[test]
fn the_size_of_the_samples_changes_only_the_exponent() {
    let (device, scan) = (device(), scan(-80.0, 80.0, 2.0));
    for geometry in [Geometry::uniform_line(7, 0.5).unwrap(), irregular(7)] {
        let y = scene(&geometry, [1, 2], 40.0, 1);
        for method in METHODS {
            let settings = Beamform::new(method, &geometry, &scan);
            for factor in [2f64.powi(-480), 2f64.powi(505)] {
                let (power, statuses) = run(&device, settings, &(&y * factor));
                assert_eq!(statuses, [Status::Done]);
                assert_eq!(power, run(&device, settings, &y).0 * factor * factor, "{method:?}");
            }
        }
    }
}
