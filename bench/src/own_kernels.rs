//! The kernels of `examples/gallery`, as their functions launch them: allocations and clearing count.

use crate::timing::device_milliseconds;
use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use gallery::Body;
use inbounds::ndarray::{Array1, Array2, Array3, s};
use inbounds::{Device, bf16};

/// The time of a case in milliseconds, and its largest error beside the largest value. `None` if it is no such case.
pub(crate) fn measure(device: &Device, name: &str) -> Option<Result<(f64, f64)>> {
    let rng = &mut Rng::with_seed(1);
    Some(match name {
        "sum-f32" => sum_or_scan(device, rng, false),
        "scan-f32" => sum_or_scan(device, rng, true),
        "sort-u32" => sort(device, rng),
        "layer-norm-bf16" => layer_norm(device, rng),
        "n-body-f32" => n_body(device, rng),
        "attention-bf16" | "attention-bf16-cudnn" => attention(device, rng, false),
        "attention-bf16-causal" => attention(device, rng, true),
        _ => return None,
    })
}

/// The time of `work`, and its result.
fn timed<R>(device: &Device, work: impl Fn() -> inbounds::Result<R>) -> Result<(f64, R)> {
    Ok((device_milliseconds(device, || work().map(drop))?, work()?))
}

/// The relative error of pairs of a found and an expected value, which must be below `bound`.
fn error_of(pairs: impl IntoIterator<Item = (f64, f64)>, bound: f64) -> Result<f64> {
    let (mut error, mut size) = (0f64, 0f64);
    for (found, expected) in pairs {
        ensure!(found.is_finite(), "wrong result: {found} for {expected}");
        (error, size) = (error.max((found - expected).abs()), size.max(expected.abs()));
    }
    if error > bound * size {
        bail!("wrong result: an error of {error} beside values up to {size}");
    }
    Ok(error / size)
}

fn uniform(rng: &mut Rng) -> bf16 {
    bf16::from_f64(2.0 * rng.f64() - 1.0)
}

fn sum_or_scan(device: &Device, rng: &mut Rng, scans: bool) -> Result<(f64, f64)> {
    let values = Array1::from_shape_simple_fn(1 << 28, || rng.f32());
    let (x, work) = (device.upload(&values)?, if scans { gallery::scan } else { gallery::sum });
    let (milliseconds, out) = timed(device, || work(x.view()))?;
    let sums = values.iter().scan(0.0, |sum, &value| Some((*sum += f64::from(value), *sum).1));
    let expected = sums.skip(values.len() - out.shape()[0]);
    Ok((milliseconds, error_of(out.download()?.into_iter().map(f64::from).zip(expected), 1e-4)?))
}

fn sort(device: &Device, rng: &mut Rng) -> Result<(f64, f64)> {
    let mut keys: Vec<_> = (0..1 << 26).map(|_| rng.u32(..)).collect();
    let on_device = device.upload(&Array1::from(keys.clone()))?;
    let (milliseconds, sorted) = timed(device, || gallery::sort(on_device.view()))?;
    keys.sort_unstable();
    ensure!(sorted.download()?.to_vec() == keys, "wrong result");
    Ok((milliseconds, 0.0))
}

fn layer_norm(device: &Device, rng: &mut Rng) -> Result<(f64, f64)> {
    let x = Array2::from_shape_simple_fn([32768, 4096], || uniform(rng));
    let [weight, bias] = [(); 2].map(|()| Array1::from_shape_simple_fn(4096, || uniform(rng)));
    let (on_x, on_weight, on_bias) =
        (device.upload(&x)?, device.upload(&weight)?, device.upload(&bias)?);
    let (milliseconds, out) =
        timed(device, || gallery::layer_norm(on_x.view(), on_weight.view(), on_bias.view(), 1e-5))?;
    let out = out.download()?;
    let pairs = (0..x.nrows()).step_by(217).flat_map(|row| {
        let x = x.row(row).mapv(f64::from);
        let normal = (&x - x.sum() / 4096.0) / (x.var(0.0) + 1e-5).sqrt();
        out.row(row)
            .mapv(f64::from)
            .into_iter()
            .zip(normal * weight.mapv(f64::from) + bias.mapv(f64::from))
    });
    Ok((milliseconds, error_of(pairs, 4e-3)?))
}

fn n_body(device: &Device, rng: &mut Rng) -> Result<(f64, f64)> {
    let bodies = Array1::from_shape_simple_fn(65536, || Body {
        position: [(); 3].map(|()| rng.f32()),
        mass: rng.f32(),
    });
    let on_device = device.upload(&bodies)?;
    let (milliseconds, out) = timed(device, || gallery::accelerations(on_device.view(), 0.01))?;
    let out = out.download()?;
    let pairs = (0..bodies.len()).step_by(257).map(|own| {
        let pulls = bodies.iter().map(|other| {
            let gap = [0, 1, 2].map(|axis| {
                f64::from(other.position[axis]) - f64::from(bodies[own].position[axis])
            });
            f64::from(other.mass) * gap[own % 3]
                / (gap.iter().map(|d| d * d).sum::<f64>() + 1e-4).powf(1.5)
        });
        (out[own].0[own % 3].into(), pulls.sum())
    });
    Ok((milliseconds, error_of(pairs, 1e-4)?))
}

fn attention(device: &Device, rng: &mut Rng, is_causal: bool) -> Result<(f64, f64)> {
    let [q, k, v] =
        [(); 3].map(|()| Array3::from_shape_simple_fn([4 * 16, 4096, 128], || uniform(rng)));
    let (on_q, on_k, on_v) = (device.upload(&q)?, device.upload(&k)?, device.upload(&v)?);
    let (milliseconds, out) =
        timed(device, || gallery::attention(on_q.view(), on_k.view(), on_v.view(), is_causal))?;
    let out = out.download()?;
    let pairs = (0..64).flat_map(|head| {
        let query = 65 * head;
        let seen: usize = if is_causal { query + 1 } else { 4096 };
        let [k, v]: [Array2<f64>; 2] =
            [&k, &v].map(|x| x.slice(s![head, ..seen, ..]).mapv(f64::from));
        let weights = (k.dot(&q.slice(s![head, query, ..]).mapv(f64::from)) / 128f64.sqrt()).exp();
        out.slice(s![head, query, ..])
            .mapv(f64::from)
            .into_iter()
            .zip(weights.dot(&v) / weights.sum())
    });
    Ok((milliseconds, error_of(pairs, 1e-2)?))
}
