//! How a time is taken. `peers.py` does the same for the peers.

use inbounds::ops::Matmul;
use inbounds::{Device, Result};
use std::time::{Duration, Instant};

const WARM_UPS: usize = 3;
const REPEATS: usize = 15;
/// The side of the product that keeps the GPU busy, for about 0.4 ms, while the host queues the work.
const FILLER: usize = 2048;

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median time of `work` on the device, in milliseconds.
pub(crate) fn device_milliseconds(
    device: &Device,
    mut work: impl FnMut() -> Result<()>,
) -> Result<f64> {
    let zeros = device.zeros::<f32, 2>([FILLER; 2])?;
    let mut unused = device.unwritten([FILLER; 2])?;
    let mut once = || {
        Matmul::new(&zeros, &zeros).run_into(&mut unused)?;
        device.time(&mut work)
    };
    let times = (0..WARM_UPS + REPEATS).map(|_| once()).collect::<Result<Vec<_>>>()?;
    Ok(median(times[WARM_UPS..].to_vec()).as_secs_f64() * 1e3)
}

/// The host's median time to check, plan and queue a matmul of one launch.
pub(crate) fn launch_microseconds(device: &Device) -> Result<f64> {
    // Few enough that the driver's queue never fills.
    const BATCH: u32 = 200;
    let (a, bias) = (device.zeros::<f32, 2>([16, 16])?, device.zeros([16])?);
    let mut out = device.unwritten([16, 16])?;
    let mut batch = || {
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| Matmul::new(&a, &a).bias(&bias).run_into(&mut out))?;
        let each = start.elapsed() / BATCH;
        device.sync().map(|()| each)
    };
    let times = (0..WARM_UPS + REPEATS).map(|_| batch()).collect::<Result<Vec<_>>>()?;
    Ok(median(times[WARM_UPS..].to_vec()).as_secs_f64() * 1e6)
}
