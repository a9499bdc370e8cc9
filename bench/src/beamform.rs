//! The beamforming cases, and the time that a frame takes from host to host.

use crate::timing::{device_milliseconds, host_percentiles};
use anyhow::{Context, Result, bail, ensure};
use inbounds::ndarray::{Array1, Array2, Array3, Axis};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan, Status, steps};
use inbounds::{Complex, Device};
use inbounds_reference::beamform as reference;

/// The bins that are compared with the reference, evenly spread.
const CHECKED_BINS: usize = 12;

struct Case {
    method: Method,
    geometry: Geometry,
    scan: Scan,
    y: Array3<Complex<f32>>,
}

impl Case {
    fn parse(name: &str) -> Result<Self> {
        let unknown =
            || format!("{name} is not a case: it should be like iaa-MxKxBINS[xN][-irregular]");
        let regular = name.strip_suffix("-irregular");
        let (method, sizes) = match regular.unwrap_or(name).split_once('-') {
            Some(("iaa", sizes)) => (Method::Iaa, sizes),
            Some(("capon", sizes)) => (Method::Capon, sizes),
            Some(("das", sizes)) => (Method::DelayAndSum, sizes),
            _ => bail!(unknown()),
        };
        let sizes: Result<Vec<usize>, _> = sizes.split('x').map(str::parse).collect();
        let (elements, angles, bins, snapshots) = match sizes.with_context(unknown)?[..] {
            [elements, angles, bins] => (elements, angles, bins, 1),
            [elements, angles, bins, snapshots] => (elements, angles, bins, snapshots),
            _ => bail!(unknown()),
        };
        // `peers.py` has the same positions.
        let jitter = if regular.is_some() { 0.15 } else { 0.0 };
        let x = (0..elements).map(|m| 0.5 * m as f64 + jitter * ((m * m) as f64).sin());
        let mut rng = fastrand::Rng::with_seed(1);
        let sample = || Complex::new(2.0 * rng.f32() - 1.0, 2.0 * rng.f32() - 1.0);
        Ok(Self {
            method,
            geometry: Geometry::line(x)?,
            scan: Scan::new(steps(-80.0..80.0, 160.0 / angles as f64)?)?,
            y: Array3::from_shape_simple_fn([elements, bins, snapshots], sample),
        })
    }

    /// The relative error of `power`, or an error if it is out of bounds.
    fn check(&self, power: &Array2<f64>, status: &Array1<u8>) -> Result<f64> {
        ensure!(status.iter().all(|&code| code == Status::Done as u8), "a bin is not done");
        ensure!(power.iter().all(|level| level.is_finite()), "a power is not finite");
        let last = power.nrows().saturating_sub(1);
        let mut bins: Vec<_> = (0..CHECKED_BINS).map(|n| n * last / (CHECKED_BINS - 1)).collect();
        bins.dedup();
        let method = match self.method {
            Method::Iaa => reference::Method::Iaa(4, 1e-6),
            Method::Capon => reference::Method::Capon(1e-3),
            _ => reference::Method::DelayAndSum(vec![1.0; self.y.dim().0]),
        };
        let y = self.y.select(Axis(1), &bins).mapv(|y| Complex::new(y.re.into(), y.im.into()));
        let directions = reference::directions(self.scan.angles(), &[0.0]);
        let expected = reference::beamform(&y, self.geometry.positions(), &directions, &method);
        let comparison = expected.power.compare(&power.select(Axis(0), &bins));
        match comparison.mismatch {
            Some(mismatch) => bail!("wrong result: {mismatch}"),
            None => Ok(comparison.relative_error),
        }
    }
}

/// The time of a case in milliseconds, and its relative error.
pub(crate) fn measure(device: &Device, name: &str) -> Result<(f64, f64)> {
    let case = Case::parse(name)?;
    let mut plan = Beamform::new(case.method, &case.geometry, &case.scan).plan(device)?;
    let (y, bins) = (device.upload(&case.y)?, case.y.dim().1);
    let mut power = device.upload(&Array2::from_elem([bins, case.scan.len()], f64::NAN))?;
    let mut status = device.upload(&Array1::from_elem(bins, u8::MAX))?;
    let milliseconds = device_milliseconds(device, || plan.run_into(&y, &mut power, &mut status))?;
    Ok((milliseconds, case.check(&power.download()?, &status.download()?)?))
}

/// The median and the 99th percentile, in milliseconds, of a standard frame's upload, IAA and downloads.
pub(crate) fn frame_milliseconds(device: &Device) -> Result<[f64; 2]> {
    let case = Case::parse("iaa-35x320x100")?;
    let mut plan = Beamform::new(case.method, &case.geometry, &case.scan).plan(device)?;
    let mut y = device.upload(&case.y)?;
    let mut map = plan.run(&y)?;
    let (mut power, mut status) = (map.power.download()?, map.status.download()?);
    power.fill(f64::NAN);
    let times = host_percentiles(|| {
        y.view_mut().upload(&case.y)?;
        plan.run_into(&y, &mut map.power, &mut map.status)?;
        map.power.view().download_into(&mut power)?;
        Ok(map.status.view().download_into(&mut status)?)
    })?;
    case.check(&power, &status).map(|_| times)
}
