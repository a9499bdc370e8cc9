//! How a time is taken. `peers.py` does the same for the peers.

use inbounds::ops::{self, Matmul};
use inbounds::{Device, Result, Tensor};
use std::time::{Duration, Instant};

const WARM_UPS: usize = 3;
const REPEATS: usize = 15;
/// The side of the product that keeps the GPU busy, for about 0.4 ms, while the host queues the work.
const FILLER: usize = 2048;

/// That product's operand and result.
pub(crate) struct Filler([Tensor<f32, 2>; 2]);

impl Filler {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self([device.zeros([FILLER; 2])?, device.unwritten([FILLER; 2])?]))
    }

    pub(crate) fn run(&mut self) -> Result<()> {
        let [zeros, unused] = &mut self.0;
        Matmul::new(&*zeros, &*zeros).run_into(unused)
    }
}

/// The median of the times that `once` gives after a warm-up, in seconds.
fn typical(mut once: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let mut times = (0..WARM_UPS + REPEATS).map(|_| once()).collect::<Result<Vec<_>>>()?;
    times[WARM_UPS..].sort();
    Ok(times[WARM_UPS + REPEATS / 2].as_secs_f64())
}

/// The median time of `work` on the device, in milliseconds.
pub(crate) fn device_milliseconds(
    device: &Device,
    mut work: impl FnMut() -> Result<()>,
) -> Result<f64> {
    device_milliseconds_after(device, &mut (), |()| Ok(()), |()| work())
}

/// The same for `work` that changes `state`, which `restore` puts back outside the time.
pub(crate) fn device_milliseconds_after<S>(
    device: &Device,
    state: &mut S,
    restore: impl Fn(&mut S) -> Result<()>,
    mut work: impl FnMut(&mut S) -> Result<()>,
) -> Result<f64> {
    let mut filler = Filler::new(device)?;
    let seconds = typical(|| {
        restore(state)?;
        filler.run()?;
        device.time(|| work(state))
    })?;
    Ok(seconds * 1e3)
}

/// The median time that the host spends in `work`, in seconds.
pub(crate) fn host_seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    typical(|| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    })
}

/// The median and the 99th percentile of the milliseconds that `work` takes, in 5,000 runs.
pub(crate) fn host_percentiles(
    mut work: impl FnMut() -> anyhow::Result<()>,
) -> anyhow::Result<[f64; 2]> {
    const RUNS: usize = 5000;
    let once = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut times = (0..WARM_UPS + RUNS).map(once).collect::<anyhow::Result<Vec<_>>>()?;
    times[WARM_UPS..].sort();
    Ok([50, 99].map(|percent| times[WARM_UPS + RUNS * percent / 100].as_secs_f64() * 1e3))
}

/// The host's median times to check, plan and queue a matmul of one launch, and a permute.
pub(crate) fn launch_microseconds(device: &Device) -> Result<[f64; 2]> {
    // Few enough that the driver's queue never fills.
    const BATCH: u32 = 200;
    let each = |work: &mut dyn FnMut() -> Result<()>| {
        typical(|| {
            let start = Instant::now();
            (0..BATCH).try_for_each(|_| work())?;
            let each = start.elapsed() / BATCH;
            device.sync().map(|()| each)
        })
    };
    let (a, bias) = (device.zeros::<f32, 2>([16, 16])?, device.zeros([16])?);
    let mut out = device.unwritten([16, 16])?;
    let matmul = each(&mut || Matmul::new(&a, &a).bias(&bias).run_into(&mut out))?;
    let (cube, mut out) = (device.zeros::<f32, 3>([64; 3])?, device.unwritten([64; 3])?);
    let permute = each(&mut || ops::copy(cube.view().transposed(), &mut out))?;
    Ok([matmul * 1e6, permute * 1e6])
}
