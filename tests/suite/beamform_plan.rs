//! What a beamformer's plan chooses, warns of and refuses.

use crate::scenes::{C, METHODS, irregular, scan, scene, standard};
use crate::support::{device, refusal};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, Taper, Warning, steps};
use inbounds::{Device, ErrorKind};

fn warnings(settings: Beamform<'_>, snapshots: usize) -> Vec<Warning> {
    settings.plan(&device()).unwrap().warnings(snapshots)
}

fn grid(spacing: [f64; 3], [nx, ny, nz]: [usize; 3]) -> Geometry {
    let place = |m: usize| [m % nx, m / nx % ny, m / nx / ny];
    Geometry::new(
        (0..nx * ny * nz).map(|m| [0, 1, 2].map(|axis| place(m)[axis] as f64 * spacing[axis])),
    )
    .unwrap()
}

#[test]
fn a_plan_runs_frames_of_any_size_with_no_allocation_and_the_same_bits() {
    let (device, scan) = (device(), scan(-60.0, 60.0, 1.0));
    for (geometry, method) in
        METHODS.into_iter().flat_map(|m| [(irregular(5), m), (grid([0.5; 3], [5, 1, 1]), m)])
    {
        let mut plan = Beamform::new(method, &geometry, &scan).plan(&device).unwrap();
        let y = device.upload(&scene(&geometry, [3, 6], 20.0, 1)).unwrap();
        let mut map = plan.run(&y).unwrap();
        let (first, held) = (map.power.download().unwrap(), device.allocated_bytes());
        for (bins, snapshots) in [(1, 1), (0, 2), (2, 5), (3, 6)] {
            let y = y.view().slice(1, ..bins).unwrap().slice(2, ..snapshots).unwrap();
            let (power, status) =
                (map.power.view_mut().slice(0, ..bins), map.status.view_mut().slice(0, ..bins));
            plan.run_into(y, power.unwrap(), status.unwrap()).unwrap();
            assert_eq!(device.allocated_bytes(), held);
        }
        assert_eq!(map.power.download().unwrap(), first);
    }
}

#[test]
fn the_standard_plans_are_small() {
    let (device, (uniform, scan)) = (device(), standard());
    for (geometry, most) in [(uniform, 24_000), (irregular(35), 2_200_000)] {
        let _plan = Beamform::new(Method::Iaa, &geometry, &scan).plan(&device).unwrap();
        assert!(device.allocated_bytes() < most, "{}", device.allocated_bytes());
    }
}

#[test]
fn any_uniform_line_takes_the_fast_form() {
    let scan = scan(-80.0, 80.0, 2.0);
    let is_fast = |geometry: &Geometry| {
        Beamform::new(Method::Iaa, geometry, &scan).plan(&device()).unwrap().is_fast_form()
    };
    let line = |elements, spacing| Geometry::uniform_line(elements, spacing).unwrap();
    let interleaved = Geometry::mimo(&line(7, 0.5), &line(5, 3.5)).unwrap();
    assert_eq!(interleaved.positions()[6], [4.0, 0.0, 0.0]);
    assert!([interleaved, line(256, -0.49), grid([0.3; 3], [1, 1, 9])].iter().all(is_fast));
    let overlapping = Geometry::mimo(&line(2, 1.0), &line(4, 0.5)).unwrap();
    let nearly = Geometry::line([0.0, 0.5, 1.0 + 1e-8, 1.5]).unwrap();
    assert!(
        ![overlapping, nearly, irregular(9), grid([0.5; 3], [3, 1, 3]), line(1, 0.5)]
            .iter()
            .any(is_fast)
    );
}

#[test]
fn iaa_warns_of_a_scan_that_leaves_too_much_out() {
    let (geometry, wide) = standard();
    let narrow = scan(-60.0, 60.0, 0.5);
    let iaa = |geometry, scan| Beamform::new(Method::Iaa, geometry, scan);
    let overlapping = Geometry::line([0.0, 0.5, 1.0, 1.0, 1.5]).unwrap();
    for settings in [iaa(&geometry, &wide), iaa(&geometry, &narrow), iaa(&overlapping, &wide)] {
        assert_eq!(warnings(settings, 1), []);
    }
    let (plane, coarse) = (grid([0.5; 3], [4, 1, 4]), scan(-80.0, 80.0, 10.0));
    for settings in [
        iaa(&geometry, &narrow).guards(false),
        iaa(&plane, &wide).guards(false),
        iaa(&geometry, &coarse),
    ] {
        let [.., warning @ Warning::IllConditioned { condition, .. }] = warnings(settings, 1)[..]
        else {
            panic!("{settings:?}")
        };
        assert!(condition > 1e4 && warning.to_string().contains("ill-conditioned"));
    }
}

#[test]
fn grating_lobes_are_found_in_lines_planes_and_volumes() {
    let has_lobes = |geometry: Geometry, scan: Scan| {
        matches!(
            warnings(Beamform::new(Method::DelayAndSum, &geometry, &scan), 1)[..],
            [Warning::GratingLobes { .. }]
        )
    };
    let line = |spacing| grid([spacing; 3], [8, 1, 1]);
    // A line has them once its spacing is over 1 / (1 + the widest sine).
    assert!(!has_lobes(line(0.5), scan(-90.0, 91.0, 1.0)));
    assert!(
        !has_lobes(line(0.66), scan(-30.0, 30.0, 1.0))
            && has_lobes(line(0.67), scan(-30.0, 30.0, 1.0))
    );
    assert!(has_lobes(Geometry::line([0.0, 2.0, 5.0, 9.0]).unwrap(), scan(-30.0, 30.0, 1.0)));
    assert!(!has_lobes(Geometry::line([0.0, 2.0, 3.5, 4.5, 7.0]).unwrap(), scan(-80.0, 80.0, 1.0)));
    let sky =
        || Scan::grid(steps(0.0..360.0, 10.0).unwrap(), steps(0.0..90.0, 10.0).unwrap()).unwrap();
    for counts in [[4, 4, 1], [3, 3, 3]] {
        assert!(
            !has_lobes(grid([0.45; 3], counts), sky())
                && has_lobes(grid([0.45, 0.9, 0.45], counts), sky())
        );
    }
}

#[test]
fn iaa_without_guards_warns_of_angles_that_are_left_out() {
    let ring = Geometry::new(
        (0..8)
            .map(|m| f64::from(45 * m).to_radians().sin_cos())
            .map(|(x, y)| [0.6 * x, 0.6 * y, 0.0]),
    )
    .unwrap();
    let with =
        |end| warnings(Beamform::new(Method::Iaa, &ring, &scan(-90.0, end, 1.0)).guards(false), 1);
    assert!(
        matches!(with(90.0)[..], [Warning::PartialScan { angle, .. }, ..] if angle.abs() > 90.0)
    );
    assert_eq!(with(270.0), []);
}

#[test]
fn positions_in_metres_get_a_warning() {
    let (geometry, scan) = (Geometry::uniform_line(8, 0.002).unwrap(), scan(-80.0, 80.0, 1.0));
    let found = warnings(Beamform::new(Method::DelayAndSum, &geometry, &scan), 1);
    assert!(found[0].to_string().contains("only 0.014 wavelengths across"));
}

#[test]
fn capon_warns_of_too_few_snapshots() {
    let (geometry, scan) = standard();
    let capon = Beamform::new(Method::Capon, &geometry, &scan);
    assert!(
        warnings(capon, 34)[0].to_string().contains("34 for 35 elements")
            && warnings(capon, 35).is_empty()
    );
}

#[test]
fn tapers_are_the_usual_windows() {
    let close = |taper: Taper, geometry: Geometry, expected: &[f64]| {
        let weights = taper.weights(&geometry).unwrap();
        assert!(weights.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{weights:?}");
    };
    close(Taper::Hann, grid([0.1; 3], [5, 1, 1]), &[0.0, 0.5, 1.0, 0.5, 0.0]);
    close(
        Taper::Nuttall,
        grid([0.5; 3], [5, 1, 1]),
        &[0.0003628, 0.2269824, 1.0, 0.2269824, 0.0003628],
    );
    close(Taper::Hann, Geometry::line([1.0, 0.0, 2.0, 0.5]).unwrap(), &[1.0, 0.0, 0.0, 0.5]);
    close(Taper::Hann, grid([0.5; 3], [3, 1, 2]), &[0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    let corner =
        Geometry::new([[0., 0., 0.], [1., 0., 0.], [2., 0., 0.], [0., 0., 1.], [0., 0., 2.]])
            .unwrap();
    assert!(refusal(Taper::Hann.weights(&corner), ErrorKind::Value).contains("edge"));
}

#[test]
fn steps_leave_the_end_out() {
    let count = |start, end, step| steps(start..end, step).unwrap().len();
    assert_eq!(
        [
            count(-80.0, 80.0, 0.1),
            count(1.0, 1.3, 0.1),
            count(0.0, 1.0, 0.3),
            count(9.0, 0.0, -3.0)
        ],
        [1600, 3, 4, 3]
    );
    for (end, step) in [(0.0, 1.0), (1.0, 0.0), (1.0, -1.0), (f64::NAN, 1.0), (f64::INFINITY, 1.0)]
    {
        refusal(steps(0.0..end, step), ErrorKind::Value);
    }
}

#[test]
fn limits_and_bad_settings_are_named() {
    use ErrorKind::{Limit, Shape, Value};
    let (device, (geometry, scan)) = (device(), standard());
    let plan = |settings: Beamform<'_>, kind| refusal(settings.plan(&device), kind);
    let iaa = Beamform::new(Method::Iaa, &geometry, &scan);
    let in_millimetres = Geometry::line([0.0, 3e5, 1e6]).unwrap();
    for (text, cause) in [
        (refusal(Geometry::uniform_line(257, 0.5), Limit), "257 elements, and the limit is 256"),
        (refusal(Geometry::line(std::iter::repeat(0.0)), Limit), "over 256"),
        (refusal(Geometry::mimo(&geometry, &geometry), Limit), "1225 elements"),
        (refusal(Geometry::line([]), Value), "at least one"),
        (refusal(Geometry::line([0.0, f64::NAN]), Value), "position 1"),
        (refusal(Geometry::uniform_line(4, 0.0), Value), "spacing"),
        (refusal(steps(0.0..65537.0, 1.0), Limit), "65537 directions, and the limit is 65536"),
        (refusal(Scan::grid([0.0; 257], [0.0; 256]), Limit), "65792 directions"),
        (refusal(Scan::new([0.0, f64::INFINITY]), Value), "angle 1"),
        (plan(iaa.loading(-1.0), Value), "beamform: the loading is -1"),
        (plan(iaa.iterations(1001), Limit), "1001 iterations"),
        (plan(iaa.taper(Taper::Hann), Value), "for delay-and-sum"),
        (plan(iaa.calibration(&[C::ONE; 3]), Shape), "3 gains and the array 35"),
        (plan(iaa.calibration(&[C::from(f64::NAN); 35]), Value), "gain 0"),
        (plan(Beamform::new(Method::Iaa, &in_millimetres, &scan), Limit), "positions' unit"),
    ] {
        assert!(text.contains(cause), "{text}");
    }
}

#[test]
fn data_that_do_not_fit_the_plan_are_refused() {
    let (device, (geometry, scan)) = (device(), standard());
    let mut plan = Beamform::new(Method::Capon, &geometry, &scan).plan(&device).unwrap();
    let zeros = |shape| device.zeros::<C, 3>(shape).unwrap();
    let (y, mut waves) = (zeros([35, 2, 1]), zeros([2, 320, 1]));
    let mut map = plan.run(&y).unwrap();
    let elsewhere = Device::checking_simulator().zeros::<C, 3>([35, 2, 1]).unwrap();
    for (text, cause) in [
        (
            refusal(plan.run(&zeros([100, 35, 1])), ErrorKind::Shape),
            "100 elements, but the array has 35",
        ),
        (refusal(plan.run(&zeros([35, 2, 0])), ErrorKind::Shape), "no snapshot"),
        (refusal(plan.run(&elsewhere), ErrorKind::WrongDevice), "the input is on"),
        (
            refusal(
                plan.run_into(&y, map.power.view_mut().transposed(), &mut map.status),
                ErrorKind::Shape,
            ),
            "`power` is [320, 2]",
        ),
        (
            refusal(
                plan.run_with_amplitudes_into(&y, &mut map.power, &mut map.status, &mut waves),
                ErrorKind::Value,
            ),
            "no amplitudes",
        ),
    ] {
        assert!(text.contains(cause), "{text}");
    }
}
