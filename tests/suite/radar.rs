//! The radar's chain: beside the reference, and on scenes from physics.

use crate::scenes::{C, noise, scan};
use crate::support::{Placed, device, is_slow, placements, refusal, runner};
use inbounds::ndarray::{Array4, Array5, ArrayRef4, Axis, s, stack};
use inbounds::ops::beamform::{Beamform, Geometry, Method, SPEED_OF_LIGHT, Scan, steps};
use inbounds::ops::radar::{Chirp, Cloud, Packing, Plan, Point, Radar, range_fft};
use inbounds::{Complex, Device, ErrorKind};
use inbounds_reference::radar::{Cube, maxima, spectrum};
use inbounds_reference::scene::{Reflector, Sensor};
use proptest::prelude::*;

const CHIRP: Chirp = Chirp { start: 77e9, slope: 30e12, sample_rate: 5e6, period: 50e-6 };
const SHAPE: [usize; 4] = [64, 3, 4, 64];

fn single(frame: &ArrayRef4<C>) -> Array5<Complex<f32>> {
    frame.mapv(|z| Complex::new(z.re as f32, z.im as f32)).insert_axis(Axis(0))
}

fn run(device: &Device, radar: Radar<'_>, frame: &ArrayRef4<C>) -> (Plan, Cloud) {
    let mut plan = radar.plan(device).unwrap();
    let cloud = plan.run(&device.upload(&single(frame)).unwrap()).unwrap().remove(0);
    (plan, cloud)
}

/// What 4 receivers on a line hear from these transmitters, in wavelengths, with noise of 30 dB under an echo of 1.
fn hear(transmitters: [[f64; 3]; 3], reflectors: &[Reflector]) -> (Geometry, Array4<C>) {
    let (tx, rx) =
        (Geometry::new(transmitters).unwrap(), Geometry::line([-0.75, -0.25, 0.25, 0.75]).unwrap());
    let metres = |array: &Geometry| {
        array
            .positions()
            .iter()
            .map(|p| p.map(|part| part * SPEED_OF_LIGHT / CHIRP.carrier(SHAPE[3])))
            .collect()
    };
    let chirp = [CHIRP.start, CHIRP.slope, CHIRP.sample_rate, CHIRP.period];
    let sensor = Sensor {
        chirp,
        loops: SHAPE[0],
        samples: SHAPE[3],
        transmitters: metres(&tx),
        receivers: metres(&rx),
    };
    let rng = &mut fastrand::Rng::with_seed(2);
    (
        Geometry::mimo(&tx, &rx).unwrap(),
        sensor.frame(reflectors).mapv(|echo| echo + noise(rng) * 0.03),
    )
}

const IN_LINE: [[f64; 3]; 3] = [[-2.0, 0.0, 0.0], [0.0; 3], [2.0, 0.0, 0.0]];

/// A strong echo between two bins has a mean, whose removal leaves a faint copy of it in the first bin and the last.
fn clear_of_the_ends<'a>() -> Radar<'a> {
    Radar::new(CHIRP, SHAPE).min_range(1.0).max_range(24.0)
}

fn reflector(range: f64, speed: f64, angle: f64) -> Reflector {
    Reflector { range, speed, direction: [angle, 0.0], amplitude: 1.0 }
}

#[track_caller]
fn assert_found(plan: &Plan, points: &[Point], reflector: &Reflector) {
    let is_it = |point: &Point| {
        (point.range - reflector.range).abs() <= plan.range_step()
            && (point.speed - reflector.speed).abs() <= plan.speed_step()
            && (point.angle - reflector.direction[0]).abs() <= 0.5
            && (point.elevation - reflector.direction[1]).abs() <= 0.5
    };
    assert!(points.iter().any(is_it), "{reflector:?} is not among {points:?}");
}

#[test]
fn a_reflector_is_placed_at_any_speed_short_of_aliasing() {
    let (device, scan) = (device(), scan(-80.0, 80.0, 0.5));
    let top = SPEED_OF_LIGHT / (4.0 * CHIRP.carrier(SHAPE[3]) * CHIRP.period * 3.0);
    for (method, parts) in
        [(Method::DelayAndSum, [0.995, 0.0, -0.61]), (Method::Iaa, [-0.995, 0.26, 0.93])]
    {
        let reflectors = [(5.1, 20.0), (12.3, -52.2), (20.7, 3.3)];
        let reflectors: [_; 3] =
            std::array::from_fn(|i| reflector(reflectors[i].0, parts[i] * top, reflectors[i].1));
        let (array, frame) = hear(IN_LINE, &reflectors);
        let (plan, cloud) = run(
            &device,
            clear_of_the_ends()
                .room(8)
                .beamform(Beamform::new(method, &array, &scan).conjugate(true)),
            &frame,
        );
        assert_eq!(cloud.points.len(), 3, "{cloud:?}");
        reflectors.iter().for_each(|reflector| assert_found(&plan, &cloud.points, reflector));
    }
}

#[test]
fn iaa_gives_one_cell_two_points_and_a_raised_transmitter_gives_elevation() {
    let (device, fan) = (device(), scan(-80.0, 80.0, 0.5));
    let pair =
        [reflector(9.0, 2.0, -20.0), Reflector { amplitude: 0.7, ..reflector(9.0, 2.0, 15.0) }];
    let (array, frame) = hear(IN_LINE, &pair);
    let (plan, cloud) = run(
        &device,
        clear_of_the_ends()
            .room(4)
            .beamform(Beamform::new(Method::Iaa, &array, &fan).conjugate(true)),
        &frame,
    );
    assert!(
        cloud.points.len() == 2
            && (cloud.points[0].level - cloud.points[1].level - 3.1).abs() < 1.0,
        "{cloud:?}"
    );
    (0..2).for_each(|i| assert_found(&plan, &cloud.points[i..=i], &pair[i]));

    let raised = Reflector { direction: [20.0, 10.0], ..reflector(9.0, -4.0, 0.0) };
    let (board, frame) = hear([[-1.0, 0.0, 0.0], [0.0, 0.0, 0.5], [1.0, 0.0, 0.0]], &[raised]);
    let sky =
        Scan::grid(steps(-60.0..60.0, 2.0).unwrap(), steps(-30.0..30.0, 3.0).unwrap()).unwrap();
    let beamform = Beamform::new(Method::DelayAndSum, &board, &sky).conjugate(true);
    let (plan, cloud) = run(&device, Radar::new(CHIRP, SHAPE).room(4).beamform(beamform), &frame);
    assert_found(&plan, &cloud.points, &raised);
    assert!((cloud.points[0].position()[2] - 9.0 * 10f64.to_radians().sin()).abs() < 0.1);
}

#[test]
fn removing_what_is_static_leaves_the_movers_and_their_angles() {
    let (device, scan) = (device(), scan(-80.0, 80.0, 0.5));
    let mover = reflector(9.0, 0.5, 25.0);
    let (array, frame) =
        hear(IN_LINE, &[Reflector { amplitude: 1e3, ..reflector(9.0, 0.0, -30.0) }, mover]);
    let beamform = Beamform::new(Method::DelayAndSum, &array, &scan).conjugate(true);
    let (plan, cloud) = run(
        &device,
        Radar::new(CHIRP, SHAPE).room(4).remove_static(true).beamform(beamform),
        &frame,
    );
    assert_found(&plan, &cloud.points[..1], &mover);
}

/// Requires the plan's power and points to be the reference's, for this `frame` of its last run.
#[track_caller]
fn assert_as_reference(
    plan: &Plan,
    (frame, cloud): (usize, &Cloud),
    cube: &Cube,
    ring: [usize; 2],
    threshold: f64,
) {
    let power = plan.power().select::<2>(0, frame).unwrap().download().unwrap();
    assert_eq!(cube.power.compare(&power).mismatch, None);
    let expected = maxima(&power.mapv(f64::from), ring[0], ring[1]);
    for (cell, snr) in &expected {
        match cloud.points.iter().find(|point| [point.row, point.bin] == *cell) {
            Some(point) => assert!(
                *snr > threshold - 1e-3 && (point.snr == *snr || (point.snr - snr).abs() < 1e-3),
                "{point:?}: {snr}"
            ),
            None => assert!(*snr < threshold + 1e-3, "{cell:?} at {snr} dB is missed"),
        }
    }
    assert!(
        cloud
            .points
            .iter()
            .all(|point| expected.iter().any(|(cell, _)| [point.row, point.bin] == *cell))
    );
    assert!(cloud.points.is_sorted_by(|a, b| a.level >= b.level));
}

#[test]
fn any_shape_packing_ring_and_layout_is_as_the_reference() {
    let device = device();
    let lens = || prop_oneof![6 => 2usize..24, 1 => prop::sample::select(vec![37, 64, 130, 255])];
    let packings = prop::sample::select(vec![
        None,
        Some(Packing::Pairs),
        Some(Packing::TwoLanes),
        Some(Packing::Real),
    ]);
    let cases = (
        (lens(), 1usize..3, 1usize..4, lens()),
        packings,
        any::<[bool; 2]>(),
        (0usize..4, 1usize..20),
        placements(),
    );
    let test = |(
        (loops, tx, rx, half),
        packing,
        [q_first, remove_static],
        (guard, training),
        place,
    ): (_, Option<Packing>, [bool; 2], _, _)| {
        let (rng, loops) =
            (&mut fastrand::Rng::with_seed(3), if remove_static { loops } else { loops - 1 });
        let samples =
            if packing == Some(Packing::TwoLanes) { 2 * half } else { usize::max(half, 3) };
        let is_real = packing == Some(Packing::Real);
        let whole = |z: C| {
            C::new(
                (z.re * 900.0 + 300.0).round(),
                if is_real { 0.0 } else { (z.im * 900.0).round() },
            )
        };
        let frames =
            Array5::from_shape_simple_fn([2, loops, tx, rx, samples], || whole(noise(rng)));
        let stored = frames.mapv(|z| if q_first && !is_real { [z.im, z.re] } else { [z.re, z.im] });

        let radar = Radar::new(CHIRP, [loops, tx, rx, samples])
            .packing(packing.unwrap_or_default())
            .q_first(q_first);
        let radar =
            radar.remove_static(remove_static).guard(guard).training(training).threshold(2.0);
        let mut plan = radar.frames(3).room(loops * samples).plan(&device).unwrap();
        let number = |(f, l, t, r, n): (usize, usize, usize, usize, usize)| {
            let (sample, part) = match packing {
                Some(Packing::Real) => (n, 0),
                Some(Packing::TwoLanes) => (n / 4 * 2 + n % 2, n / 2 % 2),
                _ => (n / 2, n % 2),
            };
            stored[[f, l, t, r, sample]][part] as i16
        };
        let clouds = if packing.is_some() {
            let numbers = Array5::from_shape_fn(
                [2, loops, tx, rx, if is_real { samples } else { 2 * samples }],
                number,
            );
            plan.run(Placed::new(&device, &numbers, place, 7).view())
        } else {
            plan.run(
                Placed::new(
                    &device,
                    &stored.mapv(|[re, im]| Complex::new(re as f32, im as f32)),
                    place,
                    Complex::I,
                )
                .view(),
            )
        };
        for (frame, cloud) in clouds.unwrap().iter().enumerate() {
            let cube = Cube::new(
                &frames.index_axis(Axis(0), frame),
                if is_real { samples / 2 + 1 } else { samples },
                remove_static,
            );
            assert_as_reference(&plan, (frame, cloud), &cube, [guard, training], 2.0);
        }
        Ok(())
    };
    runner(&device, 24).run(&cases, test).unwrap();
}

#[test]
fn the_longest_lines_and_more_channels_than_a_block_holds() {
    let (device, rng) = (device(), &mut fastrand::Rng::with_seed(4));
    let many = if is_slow(&device) { 4 } else { 300 };
    for shape in
        [[4096, 1, 2, 3], [3, 1, 1, 4096], [8, 5, 15, many], [128, 3, 4, many], [2, 1, 1, 1021]]
    {
        let frame = Array4::from_shape_simple_fn(shape, || noise(rng));
        let (plan, cloud) =
            run(&device, Radar::new(CHIRP, shape).threshold(4.0).room(9000), &frame);
        assert_as_reference(&plan, (0, &cloud), &Cube::new(&frame, shape[3], false), [2, 8], 4.0);
    }
}

/// Tones in these cells, counted from zero speed, over noise of power 1.
fn tones(shape @ [loops, .., samples]: [usize; 4], cells: &[(f64, f64, f64)]) -> Array4<C> {
    let rng = &mut fastrand::Rng::with_seed(5);
    Array4::from_shape_fn(shape, |(l, _, _, n)| {
        let tone = |&(row, bin, size): &(f64, f64, f64)| {
            C::from_polar(
                size,
                std::f64::consts::TAU
                    * (row * l as f64 / loops as f64 + bin * n as f64 / samples as f64),
            )
        };
        cells.iter().map(tone).sum::<C>() + noise(rng)
    })
}

#[test]
fn a_cell_100_db_over_the_noise_spoils_no_ring() {
    let (device, shape) = (device(), [64, 1, 4, 128]);
    let frame = tones(shape, &[(5.0, 30.0, 1e5 / 60.0), (-20.0, 80.0, 0.2)]);
    let (plan, cloud) = run(&device, Radar::new(CHIRP, shape), &frame);
    assert_as_reference(&plan, (0, &cloud), &Cube::new(&frame, 128, false), [2, 8], 12.0);
    assert_eq!(
        Vec::from_iter(cloud.points.iter().map(|point| [point.row, point.bin])),
        [[37, 30], [12, 80]]
    );
}

#[test]
fn nan_or_a_dead_channel_spoils_no_other_frame_and_a_graph_repeats() {
    let (device, scan, shape) = (device(), scan(-60.0, 60.0, 2.0), [16, 2, 2, 32]);
    let (good, array) =
        (single(&tones(shape, &[(3.0, 9.0, 4.0)])), Geometry::uniform_line(4, 0.5).unwrap());
    let mut frames = stack(Axis(0), &[good.index_axis(Axis(0), 0); 5]).unwrap();
    frames[[1, 7, 1, 0, 20]].im = f32::NAN;
    frames.slice_mut(s![2, .., .., 1, ..]).fill(Complex::ZERO);
    frames.slice_mut(s![3, .., .., .., ..]).fill(Complex::ZERO);
    let mut plan = Radar::new(CHIRP, shape)
        .frames(5)
        .room(3)
        .beamform(Beamform::new(Method::Iaa, &array, &scan))
        .plan(&device)
        .unwrap();
    assert!(
        plan.warnings()[0].contains("it has 2 and 5 in Doppler, and 2 and 8 in range"),
        "{:?}",
        plan.warnings()
    );

    let (mut on_device, bytes) = (device.upload(&frames).unwrap(), device.allocated_bytes());
    let clouds = plan.run(&on_device).unwrap();
    assert_eq!(device.allocated_bytes(), bytes);
    assert_eq!(
        Vec::from_iter(
            clouds
                .iter()
                .map(|cloud| (cloud.is_spoilt, cloud.points.first().map(|point| point.bin)))
        ),
        [(false, Some(9)), (true, None), (false, Some(9)), (false, None), (false, Some(9))]
    );
    assert_eq!(clouds[0], clouds[4]);

    let mut graph = device.record(|| plan.queue(&on_device)).unwrap();
    on_device.view_mut().upload(&frames.slice(s![..;-1, .., .., .., ..])).unwrap();
    graph.run().unwrap();
    assert!(plan.clouds().unwrap().iter().rev().eq(&clouds));
}

#[test]
fn a_full_list_keeps_the_nearest_and_limits_of_range_spare_its_room() {
    let (device, shape) = (device(), [32, 1, 2, 64]);
    let (frame, radar) = (
        tones(shape, &[(3.0, 5.0, 2.0), (-9.0, 25.0, 4.0), (0.0, 45.0, 8.0)]),
        Radar::new(CHIRP, shape).room(2),
    );
    let bins = |radar| {
        let (_, cloud) = run(&device, radar, &frame);
        (Vec::from_iter(cloud.points.iter().map(|point| point.bin)), cloud.dropped)
    };
    assert_eq!(
        [bins(radar), bins(radar.min_range(3.0)), bins(radar.max_range(3.0))],
        [(vec![25, 5], 1), (vec![45, 25], 0), (vec![5], 0)]
    );
}

#[test]
fn bad_settings_and_frames_are_refused() {
    let (device, scan, array) =
        (device(), scan(-60.0, 60.0, 2.0), Geometry::uniform_line(4, 0.5).unwrap());
    let radar = Radar::new(CHIRP, [8, 2, 2, 16]);
    for (radar, kind, cause) in [
        (
            Radar::new(Chirp { slope: -1.0, ..CHIRP }, SHAPE),
            ErrorKind::Value,
            "the chirp's slope is -1",
        ),
        (Radar::new(CHIRP, [8, 0, 2, 16]), ErrorKind::Shape, "[8, 0, 2, 16] as [loops,"),
        (Radar::new(CHIRP, [8, 1, 1, 4097]), ErrorKind::Limit, "4096 samples"),
        (
            Radar::new(CHIRP, [1, 1, 1, 16]).remove_static(true),
            ErrorKind::Shape,
            "more than one loop",
        ),
        (
            Radar::new(CHIRP, [8, 1, 1, 15]).packing(Packing::TwoLanes),
            ErrorKind::Shape,
            "an even number",
        ),
        (radar.threshold(f64::NAN), ErrorKind::Value, "the threshold is NaN"),
        (radar.training(0), ErrorKind::Value, "a training cell"),
        (radar.room(0), ErrorKind::Value, "the room is 0"),
        (radar.min_range(30.0), ErrorKind::Value, "no bin lies from 30 to inf m"),
        (
            radar.beamform(Beamform::new(Method::Capon, &array, &scan)),
            ErrorKind::Value,
            "too few for Capon",
        ),
        (
            Radar::new(CHIRP, SHAPE).beamform(Beamform::new(Method::Iaa, &array, &scan)),
            ErrorKind::Shape,
            "needs 12 elements, but it has 4",
        ),
    ] {
        let message = refusal(radar.plan(&device), kind);
        assert!(message.starts_with("radar: ") && message.contains(cause), "{message}");
    }
    let mut plan = radar.plan(&device).unwrap();
    let message =
        refusal(plan.run(&device.zeros::<i16, 5>([1, 8, 2, 2, 16]).unwrap()), ErrorKind::Shape);
    assert!(
        message
            .contains("int16 [1, 8, 2, 2, 16], and the plan takes up to 1 frames of [8, 2, 2, 32]"),
        "{message}"
    );
    refusal(plan.run(&device.zeros::<i16, 5>([2, 8, 2, 2, 32]).unwrap()), ErrorKind::Shape);
    assert_eq!(plan.run(&device.zeros::<i16, 5>([0, 8, 2, 2, 32]).unwrap()).unwrap(), []);
}

#[test]
fn the_range_fft_alone_is_as_the_reference() {
    let (device, rng) = (device(), &mut fastrand::Rng::with_seed(6));
    for samples in [3, 131, 300] {
        let chirps = Array4::from_shape_simple_fn([1, 2, samples, 3], || noise(rng) + 5.0);
        let ours = range_fft(&device.upload(&chirps.index_axis(Axis(0), 0)).unwrap())
            .unwrap()
            .download()
            .unwrap();
        assert!((spectrum(&chirps, 2, true) - ours).iter().all(|error| error.norm() < 1e-14));
    }
}
