//! The built-in example: a street, as a radar with 3 transmitters and 4 receivers hears it.

use crate::output::to_stdout;
use anyhow::{Result, ensure};
use inbounds::Complex;
use inbounds::ops::beamform::SPEED_OF_LIGHT;
use inbounds::ops::radar::{Chirp, Plan, Point};
use inbounds_io::{Array, Input};
use inbounds_reference::scene::{Reflector, Sensor};

pub(super) const CHIRP: Chirp =
    Chirp { start: 77e9, slope: 20e12, sample_rate: 5e6, period: 40e-6 };
const SAMPLES: usize = 128;
/// The range in metres, the speed in metres per second, the angle in degrees and the level in dB.
const SCENE: [[f64; 4]; 5] = [
    [6.0, 0.0, -35.0, 0.0],
    [12.0, 1.4, 25.0, -10.0],
    [18.0, -6.5, -8.0, -3.0],
    [25.0, 7.0, 12.0, -8.0],
    [31.0, 0.0, 40.0, -12.0],
];
/// The most by which an angle may be off, in degrees.
const ANGLE_ERROR: f64 = 0.5;

pub(super) fn simulate() -> Result<Input> {
    // A mixer's phase grows with the path, so the elements count from the right for the default sign of phase.
    let step = -0.5 * SPEED_OF_LIGHT / CHIRP.carrier(SAMPLES);
    let line = |count: u32, step: f64| {
        (0..count).map(|n| [step * (f64::from(n) - f64::from(count - 1) / 2.0), 0.0, 0.0]).collect()
    };
    let chirp = [CHIRP.start, CHIRP.slope, CHIRP.sample_rate, CHIRP.period];
    let sensor = Sensor {
        chirp,
        loops: 64,
        samples: SAMPLES,
        transmitters: line(3, 4.0 * step),
        receivers: line(4, step),
    };
    let reflectors = SCENE.map(|[range, speed, angle, level]| Reflector {
        range,
        speed,
        direction: [angle, 0.0],
        amplitude: 10f64.powf(level / 20.0),
    });
    let mut rng = fastrand::Rng::with_seed(1);
    let frame = sensor
        .frame(&reflectors)
        .mapv(|echo| echo + Complex::new(rng.f64() - 0.5, rng.f64() - 0.5) * 2.0);
    Ok(Input { name: "the example".to_owned(), array: Array::from_view(frame.into_dyn().view())? })
}

/// Prints each reflector beside its point. It fails if one is off, or missing where it `must_find` all that move.
pub(super) fn compare(plan: &Plan, points: &[Point], must_find: bool) -> Result<()> {
    let text = |range: f64, speed: f64, angle: f64| {
        format!("{range:6.2} m {speed:+6.2} m/s {angle:+6.1} deg")
    };
    to_stdout(format_args!("\n{:>30}{:>34}", "true", "found"))?;
    for [range, speed, angle, _] in SCENE {
        let is_near = |point: &&Point| {
            (point.range - range).abs() <= plan.range_step()
                && (point.speed - speed).abs() <= plan.speed_step()
        };
        let found = points.iter().find(is_near);
        let shown =
            found.map_or("none".to_owned(), |point| text(point.range, point.speed, point.angle));
        to_stdout(format_args!("{}{shown:>34}", text(range, speed, angle)))?;
        let is_right = found
            .map_or(!must_find || speed == 0.0, |point| (point.angle - angle).abs() <= ANGLE_ERROR);
        ensure!(
            is_right,
            "the reflector at {range} m is not found within a cell and {ANGLE_ERROR} degrees"
        );
    }
    Ok(to_stdout("")?)
}
