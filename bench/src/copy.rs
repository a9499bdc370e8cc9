//! The copy, permute and scale cases, and the rate of transfers.

use crate::timing::{device_milliseconds, host_seconds};
use anyhow::{Context, Result, bail, ensure};
use inbounds::ndarray::{Array, Array1, Array2, ArrayRef, Dimension, Ix6, Zip, s};
use inbounds::{Complex, Device, Element, Layout, ops};

/// The elements of `f32` in 1 GiB.
const GIB: usize = 1 << 28;

/// The time of a case in milliseconds, or an error if any bit of its result is wrong.
pub(crate) fn measure(device: &Device, name: &str) -> Result<f64> {
    let unknown = || format!("{name} is not a case: it should be like permute-[u8-]AxBxC-201");
    let (dtype, shape, order) = match name.split('-').collect::<Vec<_>>()[..] {
        ["copy", "1GiB"] => return permute::<f32>(device, &[GIB], &[0]),
        ["scale", "aligned"] => return scale(device, 0..16000),
        ["scale", "unaligned"] => return scale(device, 1..16002),
        ["permute", shape, order] => ("f32", shape, order),
        ["permute", dtype, shape, order] => (dtype, shape, order),
        _ => bail!(unknown()),
    };
    let shape =
        shape.split('x').map(str::parse).collect::<Result<Vec<_>, _>>().with_context(unknown)?;
    let order: Vec<_> = order.chars().filter_map(|axis| Some(axis.to_digit(6)? as usize)).collect();
    ensure!(order.len() == shape.len() && shape.len() <= 6, unknown());
    match dtype {
        "u8" => permute::<u8>(device, &shape, &order),
        "i16" => permute::<i16>(device, &shape, &order),
        "f32" => permute::<f32>(device, &shape, &order),
        "f64" => permute::<f64>(device, &shape, &order),
        "c128" => permute::<Complex<f64>>(device, &shape, &order),
        _ => bail!(unknown()),
    }
}

fn random_bits<T: Element>(len: usize, seed: u64) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    fastrand::Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut values));
    values
}

fn check<T: Element, D: Dimension>(
    result: &ArrayRef<T, D>,
    expected: &ArrayRef<T, D>,
) -> Result<()> {
    let differs = |a, b| usize::from(bytemuck::bytes_of::<T>(a) != bytemuck::bytes_of::<T>(b));
    let count = |wrong: usize, a, b| wrong + differs(a, b);
    let wrong = Zip::from(result).and(expected).par_fold(|| 0, count, |a, b| a + b);
    ensure!(wrong == 0, "wrong result: {wrong} elements differ");
    Ok(())
}

fn permute<T: Element>(device: &Device, shape: &[usize], order: &[usize]) -> Result<f64> {
    let added = 6 - shape.len();
    let shape: [usize; 6] = std::array::from_fn(|i| i.checked_sub(added).map_or(1, |i| shape[i]));
    let order = std::array::from_fn(|i| i.checked_sub(added).map_or(i, |i| order[i] + added));
    let len = Layout::row_major(shape)?.len();
    let source = Array::<T, Ix6>::from_shape_vec(shape, random_bits(len, 1))?;
    let from = device.upload(&source)?;
    let from = from.view().permute(order)?;
    let mut to = device.upload(&Array::from_shape_vec(from.shape(), random_bits(len, 2))?)?;
    let milliseconds = device_milliseconds(device, || ops::copy(from, &mut to))?;
    check(&to.download()?, &source.permuted_axes(order))?;
    Ok(milliseconds)
}

fn scale(device: &Device, cols: std::ops::Range<usize>) -> Result<f64> {
    const SIDE: usize = 16384;
    const FACTOR: f32 = 1.25;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut values = Array2::from_shape_simple_fn([SIDE, SIDE], || 2.0 * rng.f32() - 1.0);
    let (mut tensor, mut runs) = (device.upload(&values)?, 0);
    let milliseconds = device_milliseconds(device, || {
        runs += 1;
        ops::scale(tensor.view_mut().slice(1, cols.clone())?, FACTOR)
    })?;
    values.slice_mut(s![.., cols]).par_mapv_inplace(|x| (0..runs).fold(x, |x, _| x * FACTOR));
    check(&tensor.download()?, &values)?;
    Ok(milliseconds)
}

/// The bytes per second of an upload and of a download of 1 GiB, between memory that exists already.
pub(crate) fn transfer_rates(device: &Device) -> Result<[f64; 2]> {
    let [source, mut back] = [1, 2].map(|seed| Array1::<f32>::from(random_bits(GIB, seed)));
    let mut tensor = device.unwritten([GIB])?;
    let up = host_seconds(|| tensor.view_mut().upload(&source))?;
    let down = host_seconds(|| tensor.view().download_into(&mut back))?;
    check(&back, &source)?;
    Ok([up, down].map(|seconds| (4 * GIB) as f64 / seconds))
}
