//! Every beamforming kernel against the reference.

use crate::scenes::{
    C, METHODS, assert_close, check, expected, irregular, noise, plain, run, scan, scene, standard,
};
use crate::support::{Placed, device, gpu, is_slow, placements, runner};
use inbounds::Complex;
use inbounds::ndarray::{Array1, Array2, Array3, Axis, s};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, Status, Taper, steps};
use inbounds_reference::beamform as reference;
use proptest::prelude::*;

/// Uniform lines in any order and direction, irregular and overlapping lines, planes and volumes.
fn geometry(kind: usize, elements: usize, rng: &mut fastrand::Rng) -> Geometry {
    let mut places: Vec<_> = (0..elements).map(|m| m as f64).collect();
    rng.shuffle(&mut places);
    let mut near = |place: f64| place + 0.2 * rng.f64() - 0.1;
    let positions = places.into_iter().map(|m| match kind {
        0 => [0.5 * m, 0.0, 0.0],
        1 => [1.25 + 0.375 * m, -2.0 + 0.125 * m, 0.5],
        2 => [near(0.5 * m), 0.0, 0.0],
        3 => [0.5 * (m * 0.8).floor(), 0.0, 0.0],
        4 => [0.5 * (m % 4.0), 0.0, 0.5 * (m / 4.0).floor()],
        _ => [
            near(0.6 * (m % 3.0)),
            near(0.6 * (m / 3.0 % 3.0).floor()),
            near(0.6 * (m / 9.0).floor()),
        ],
    });
    Geometry::new(positions).unwrap()
}

#[test]
fn any_geometry_layout_and_setting_matches_the_reference() {
    let device = device();
    let sizes = (1usize..20, 1usize..5, prop_oneof![Just(1), 2usize..20], 30usize..200);
    let settings = (0usize..6, 0usize..4, any::<[bool; 3]>(), 0usize..4);
    let cases = (sizes, settings, prop::array::uniform3(placements()), any::<u64>());
    let test = |((elements, bins, snapshots, angles), settings, at, seed): (_, _, [_; 3], u64)| {
        let (kind, method, [conjugate, calibrated, single], iterations): (usize, usize, _, _) =
            settings;
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (geometry, method) = (geometry(kind, elements, rng), METHODS[method.min(2)]);
        let scan = match kind {
            ..4 => scan(-60.0, 70.0, 130.0 / angles as f64),
            _ => Scan::grid(steps(0.0..360.0, 15.0).unwrap(), steps(-80.0..90.0, 20.0).unwrap())
                .unwrap(),
        };
        let gains = Array1::from_shape_simple_fn(elements, || {
            if calibrated { 1.0 + 0.1 * noise(rng) } else { C::ONE }
        });
        let mut settings =
            Beamform::new(method, &geometry, &scan).iterations(iterations).conjugate(conjugate);
        if calibrated {
            settings = settings.calibration(gains.as_slice().unwrap());
        }
        let same = match method {
            Method::Iaa => reference::Method::Iaa(iterations, 1e-6),
            Method::DelayAndSum if kind < 4 && iterations > 0 => {
                settings = settings.taper(Taper::Nuttall);
                reference::Method::DelayAndSum(Taper::Nuttall.weights(&geometry).unwrap())
            }
            _ => plain(method, &geometry),
        };

        let narrow = scene(&geometry, [bins, snapshots], 30.0, seed)
            .mapv(|y| Complex::new(y.re as f32, y.im as f32));
        let wide = narrow.mapv(|y| C::new(y.re.into(), y.im.into()));
        let mut power =
            Placed::new(&device, &Array2::from_elem([bins, scan.len()], f64::NAN), at[1], -1.0);
        let mut status = Placed::new(&device, &Array1::from_elem(bins, 9), at[2], 8u8);
        let poison = Array3::from_elem([bins, scan.len(), snapshots], C::from(f64::NAN));
        let mut waves = Placed::new(&device, &poison, at[2], C::I);
        let mut plan = settings.plan(&device).unwrap();
        let with_waves = !single && method != Method::Capon;
        let (y32, y64) = (
            Placed::new(&device, &narrow, at[0], Complex::from(f32::NAN)),
            Placed::new(&device, &wide, at[0], C::from(f64::NAN)),
        );
        match (single, with_waves) {
            (true, _) => plan.run_into(y32.view(), power.view_mut(), status.view_mut()),
            (_, false) => plan.run_into(y64.view(), power.view_mut(), status.view_mut()),
            _ => plan.run_with_amplitudes_into(
                y64.view(),
                power.view_mut(),
                status.view_mut(),
                waves.view_mut(),
            ),
        }
        .unwrap();

        // The other sign is the usual one on conjugated data.
        let turn = |value: C| if conjugate { value.conj() } else { value };
        let y = (wide
            * gains.slice(s![.., inbounds::ndarray::NewAxis, inbounds::ndarray::NewAxis]))
        .mapv(turn);
        let expected = expected(&y, &geometry, &scan, &same);
        assert_eq!(status.download(), Array1::from_elem(bins, Status::Done as u8));
        assert_close(&power.download(), &expected, method);
        if with_waves {
            let errors = waves.download().mapv(turn) - &expected.amplitudes;
            assert!(errors.iter().all(|error| error.norm() < 1e-6), "{method:?}'s amplitudes");
        }
        Ok(())
    };
    runner(&device, 120).run(&cases, test).unwrap();
}

#[test]
fn the_standard_array_is_right_at_any_snr_in_both_forms() {
    let (device, (geometry, scan)) = (device(), standard());
    for snr_db in [-10.0, 20.0, 60.0, 100.0, 300.0] {
        let y = scene(&geometry, [if is_slow(&device) { 2 } else { 20 }, 1], snr_db, 1);
        let expected = expected(&y, &geometry, &scan, &plain(Method::Iaa, &geometry));
        let [fast, direct] = [true, false].map(|fast_form| {
            let settings = Beamform::new(Method::Iaa, &geometry, &scan).fast_form(fast_form);
            assert_eq!(settings.plan(&device).unwrap().is_fast_form(), fast_form);
            run(&device, settings, &y).0
        });
        assert_close(&fast, &expected, ("fast", snr_db));
        assert_close(&direct, &expected, ("direct", snr_db));
        let apart = (&fast - &direct).abs();
        assert!(
            apart
                .iter()
                .zip(&expected.power.tolerance)
                .all(|(apart, allowed)| *apart <= allowed / 10.0)
        );
        check(&device, Method::Capon, &geometry, &scan, &scene(&geometry, [2, 40], snr_db, 2));
    }
}

/// Many bins take other kernels than few.
#[test]
fn many_bins_give_what_few_do() {
    let device = device();
    let bins = device.info().multiprocessors * 6 + 1;
    let scan = scan(-50.0, 50.0, 0.5);
    for geometry in [Geometry::uniform_line(6, 0.5).unwrap(), irregular(6)] {
        for method in METHODS {
            check(&device, method, &geometry, &scan, &scene(&geometry, [bins, 3], 20.0, 3));
        }
    }
}

/// The powers of so many directions lie in scratch memory, which takes the bins in batches.
#[test]
fn large_batches_share_the_scratch_memory() {
    let (device, geometry) = (device(), irregular(3));
    let y = scene(&geometry, [device.info().multiprocessors * 12 + 1, 1], 20.0, 4);
    check(&device, Method::Iaa, &geometry, &scan(0.0, 55.0, 0.05), &y);
}

/// These straddle the rows that a warp can hold, and what fits in the shared memory of each architecture.
#[test]
fn large_arrays_up_to_the_limit() {
    let device = device();
    let sizes: &[_] = if is_slow(&device) {
        &[33, 70, 100, 161]
    } else {
        &[32, 33, 64, 65, 76, 77, 96, 97, 152, 153, 160, 161, 255, 256]
    };
    for &elements in sizes {
        let (scan, bins) =
            (scan(-80.0, 80.0, 100.0 / elements as f64), if is_slow(&device) { 1 } else { 2 });
        for geometry in [Geometry::uniform_line(elements, 0.5).unwrap(), irregular(elements)] {
            let y = scene(&geometry, [bins, 5], 40.0, 5);
            METHODS.into_iter().for_each(|method| check(&device, method, &geometry, &scan, &y));
        }
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn large_batches_of_the_longest_arrays() {
    let device = gpu();
    let scan = scan(-80.0, 80.0, 0.4);
    for geometry in [Geometry::uniform_line(256, 0.5).unwrap(), irregular(256)] {
        let y = scene(&geometry, [9 * device.info().multiprocessors, 2], 40.0, 6);
        let (power, _) = run(&device, Beamform::new(Method::Iaa, &geometry, &scan), &y);
        let some = [0, 4, y.dim().1 - 1];
        let expected =
            expected(&y.select(Axis(1), &some), &geometry, &scan, &plain(Method::Iaa, &geometry));
        assert_close(&power.select(Axis(0), &some), &expected, "256 elements");
    }
}

#[test]
fn large_scans_up_to_the_limit() {
    let device = device();
    let scan = scan(-64.0, 64.0, 128.0 / 65536.0);
    for geometry in [Geometry::uniform_line(4, 0.5).unwrap(), irregular(4)] {
        let y = scene(&geometry, [1, 2], 20.0, 7);
        METHODS.into_iter().for_each(|method| check(&device, method, &geometry, &scan, &y));
    }
}
