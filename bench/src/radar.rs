//! The radar cases, and the time that a frame takes from its samples on the host to its points there.

use crate::timing::{device_milliseconds, host_percentiles};
use anyhow::{Context, Result, bail, ensure};
use inbounds::ndarray::{Array4, Array5, Axis};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, steps};
use inbounds::ops::radar::{Chirp, DEFAULT_GUARD, DEFAULT_THRESHOLD, DEFAULT_TRAINING, Radar};
use inbounds::{Complex, Device};
use inbounds_reference::radar::{Cube, maxima};
use std::f64::consts::TAU;

const CHIRP: Chirp = Chirp { start: 77e9, slope: 60e12, sample_rate: 5e6, period: 60e-6 };
/// In each frame.
const TARGETS: usize = 200;

/// Noise, and tones on a lattice of cells, as pairs of I and Q.
fn frame([loops, transmitters, receivers, samples]: [usize; 4]) -> Array4<i16> {
    let mut rng = fastrand::Rng::with_seed(1);
    let phases = |len: usize, turns: f64| {
        Vec::from_iter((0..len).map(|n| Complex::cis(TAU * turns * n as f64)))
    };
    let tone = |n: usize| {
        let [speed, range] =
            [(n % 10) as f64 / 10.0, ((n / 10) as f64 + 0.5) / (TARGETS / 10) as f64];
        [
            phases(loops, speed),
            phases(transmitters * receivers, 0.8 * rng.f64() - 0.4),
            phases(samples, range),
        ]
    };
    let tones = Vec::from_iter((0..TARGETS).map(tone));
    let echoes =
        Array4::from_shape_fn([loops, transmitters, receivers, samples], |(l, t, r, n)| {
            tones.iter().map(|[a, b, c]| a[l] * b[t * receivers + r] * c[n]).sum::<Complex<f64>>()
                * 50.0
        });
    Array4::from_shape_fn([loops, transmitters, receivers, 2 * samples], |(l, t, r, n)| {
        let echo = echoes[[l, t, r, n / 2]];
        (if n % 2 == 0 { echo.re } else { echo.im }) as i16 + rng.i16(-1000..=1000)
    })
}

/// The time of `radar-FRAMESxLOOPSxTXxRXxSAMPLES` in milliseconds, to the list of detections, and the power's relative error.
pub(crate) fn measure(device: &Device, name: &str) -> Result<(f64, f64)> {
    let unknown =
        || format!("{name} is not a case: it should be like radar-FRAMESxLOOPSxTXxRXxSAMPLES");
    let sizes: Result<Vec<usize>, _> =
        name.trim_start_matches("radar-").split('x').map(str::parse).collect();
    let [frames, loops, transmitters, receivers, samples] = sizes.with_context(unknown)?[..] else {
        bail!(unknown())
    };
    let shape = [loops, transmitters, receivers, samples];
    let (mut plan, numbers) = (Radar::new(CHIRP, shape).frames(frames).plan(device)?, frame(shape));
    let all = device
        .upload(&numbers)?
        .view()
        .broadcast([frames, loops, transmitters, receivers, 2 * samples])?
        .to_tensor()?;
    let milliseconds = device_milliseconds(device, || plan.queue(&all))?;

    let clouds = plan.clouds()?;
    let power = plan.power().select::<2>(0, frames - 1)?.download()?;
    let sample = |(l, t, r, n): (usize, usize, usize, usize)| {
        Complex::new(numbers[[l, t, r, 2 * n]].into(), numbers[[l, t, r, 2 * n + 1]].into())
    };
    let expected = Cube::new(&Array4::from_shape_fn(shape, sample), samples, false).power;
    let count = maxima(&expected.values, DEFAULT_GUARD, DEFAULT_TRAINING)
        .iter()
        .filter(|cell| cell.1 > DEFAULT_THRESHOLD)
        .count();
    ensure!(
        clouds.iter().all(|cloud| cloud.points.len() == count),
        "{} points, and the reference has {count}",
        clouds[0].points.len()
    );
    let comparison = expected.compare(&power);
    match comparison.mismatch {
        Some(mismatch) => bail!("wrong result: {mismatch}"),
        None => Ok((milliseconds, comparison.relative_error)),
    }
}

/// The median and the 99th percentile, in milliseconds, of a frame of 128 x 3 x 4 x 256 with IAA, from pinned memory.
pub(crate) fn frame_milliseconds(device: &Device) -> Result<[f64; 2]> {
    let (shape, array, scan) =
        ([128, 3, 4, 256], Geometry::uniform_line(12, 0.5)?, Scan::new(steps(-80.0..80.0, 0.5)?)?);
    let mut plan = Radar::new(CHIRP, shape)
        .beamform(Beamform::new(Method::Iaa, &array, &scan))
        .plan(device)?;
    let numbers: Array5<i16> = frame(shape).insert_axis(Axis(0));
    let mut on_device = device.upload::<i16, 5>(&numbers)?;
    let mut on_host = device.pinned(on_device.shape())?;
    on_host.wait()?.assign(&numbers);
    host_percentiles(|| {
        on_device.view_mut().upload_async(&mut on_host)?;
        let points = plan.run(&on_device)?[0].points.len();
        ensure!(points >= TARGETS, "only {points} points of {TARGETS}");
        Ok(())
    })
}
