//! What graphs, several queues and the memory pool gain, each beside our own plain way, by the host's clock.

use crate::kernels::stencil::diffuse;
use crate::timing::host_seconds;
use anyhow::{Result, bail, ensure};
use inbounds::ndarray::{Array2, Array3, s};
use inbounds::ops::{Matmul, scale};
use inbounds::{Device, Tensor};

/// The time of a case in milliseconds, or with `plain` that of its peer. A wrong result is an error.
pub(crate) fn measure(device: &Device, name: &str, plain: bool) -> Result<f64> {
    let seconds = match name {
        "graph-1000-launches" => stencil(device, plain),
        "overlap-64x16MiB" => round_trips(device, plain),
        "run-allocating-2048" => products(device, plain),
        _ => bail!("{name} is not a case"),
    };
    Ok(seconds? * 1e3)
}

fn stencil(device: &Device, plain: bool) -> Result<f64> {
    const SIDE: usize = 64;
    const STEPS: usize = 1000;
    let mut rng = fastrand::Rng::with_seed(1);
    let start = Array3::from_shape_simple_fn([SIDE; 3], || rng.f32());
    let (on_start, mut a, mut b) =
        (device.upload(&start)?, device.zeros([SIDE; 3])?, device.zeros([SIDE; 3])?);
    let mut steps = || {
        (0..STEPS).try_for_each(|step| {
            let (from, to) = if step % 2 == 0 { (&b, &mut a) } else { (&a, &mut b) };
            let from = if step == 0 { &on_start } else { from };
            device.launch(diffuse, (from.view(), to.view_mut()))
        })
    };
    let seconds = if plain {
        host_seconds(|| steps().and_then(|()| device.sync()))?
    } else {
        let mut graph = device.record(steps)?;
        host_seconds(|| graph.run().and_then(|()| device.sync()))?
    };

    let mut padded = Array3::zeros([SIDE + 2; 3]);
    padded.slice_mut(s![1..=SIDE, 1..=SIDE, 1..=SIDE]).assign(&start.mapv(f64::from));
    for _ in 0..STEPS {
        let mut sum = Array3::<f64>::zeros([SIDE; 3]);
        for [z, y, x] in
            [[1, 1, 1], [0, 1, 1], [2, 1, 1], [1, 0, 1], [1, 2, 1], [1, 1, 0], [1, 1, 2]]
        {
            sum += &padded.slice(s![z..z + SIDE, y..y + SIDE, x..x + SIDE]);
        }
        padded.slice_mut(s![1..=SIDE, 1..=SIDE, 1..=SIDE]).assign(&(sum / 7.0));
    }
    let ratios = b.download()?.mapv(f64::from) / padded.slice(s![1..=SIDE, 1..=SIDE, 1..=SIDE]);
    ensure!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 2e-4), "wrong result");
    Ok(seconds)
}

/// Uploads, scales and downloads each buffer, with a queue for each of the three or else one for all.
fn round_trips(device: &Device, one_queue: bool) -> Result<f64> {
    const BUFFERS: usize = 64;
    const LEN: usize = 4 << 20;
    let value = |buffer: usize, at: usize| (buffer * 1000 + at % 997) as f32;
    let mut buffers = Vec::new();
    for number in 0..BUFFERS {
        let mut buffer = device.pinned([LEN])?;
        buffer.wait()?.indexed_iter_mut().for_each(|(at, place)| *place = value(number, at));
        buffers.push(buffer);
    }
    let another = || if one_queue { Ok(device.clone()) } else { device.new_queue() };
    let (computing, downloading, mut runs) = (another()?, another()?, 0);
    let seconds = host_seconds(|| {
        runs += 1;
        for buffer in &mut buffers {
            let mut tensor = device.unwritten([LEN])?;
            tensor.view_mut().upload_async(buffer)?;
            tensor.move_to(&computing)?;
            scale(&mut tensor, 2.0)?;
            tensor.move_to(&downloading)?;
            tensor.view().download_async(buffer)?;
        }
        buffers.iter_mut().try_for_each(|buffer| buffer.wait().map(drop))
    })?;
    for (number, buffer) in buffers.iter_mut().enumerate() {
        let is_right = |(at, &found): (usize, &f32)| found == value(number, at) * 2f32.powi(runs);
        ensure!(buffer.wait()?.indexed_iter().all(is_right), "wrong result in buffer {number}");
    }
    Ok(seconds)
}

/// Products that are each waited for, into a new tensor or else into one that exists.
fn products(device: &Device, into_existing: bool) -> Result<f64> {
    const SIDE: usize = 2048;
    let mut rng = fastrand::Rng::with_seed(1);
    let a = device.upload(&Array2::from_shape_simple_fn([SIDE; 2], || 2.0 * rng.f32() - 1.0))?;
    let (product, mut out) = (Matmul::new(&a, &a), device.unwritten([SIDE; 2])?);
    let once = |out: &mut Tensor<f32, 2>| match into_existing {
        true => product.run_into(out).and_then(|()| device.sync()),
        false => product.run().and_then(|_result| device.sync()),
    };
    let seconds = host_seconds(|| (0..100).try_for_each(|_| once(&mut out)))?;
    product.run_into(&mut out)?;
    ensure!(product.run()?.download()? == out.download()?, "the two ways differ");
    Ok(seconds)
}
