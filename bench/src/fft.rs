//! The FFT cases.

use crate::timing::device_milliseconds;
use anyhow::{Context, Result, bail};
use inbounds::ndarray::{Array3, Axis, s};
use inbounds::ops::{Fft, FftElement};
use inbounds::{Complex, Device};
use inbounds_reference::{Precision, fft as reference};

/// Of the input, where a case gives only the length.
const BYTES: usize = 1 << 29;

/// The time of `fft-TYPE-LEN` or `fft-TYPE-AxLENxB-axis1` in milliseconds, and its relative error.
pub(crate) fn measure(device: &Device, name: &str) -> Result<(f64, f64)> {
    let unknown =
        || format!("{name} is not a case: it should be like fft-c64-LEN or fft-c128-AxLENxB-axis1");
    let (_, dtype, sizes) = match name.split('-').collect::<Vec<_>>()[..] {
        [kind, dtype @ ("c64" | "c128"), sizes]
        | [kind, dtype @ ("c64" | "c128"), sizes, "axis1"] => (kind, dtype, sizes),
        _ => bail!(unknown()),
    };
    let sizes: Result<Vec<usize>, _> = sizes.split('x').map(str::parse).collect();
    let shape = match sizes.with_context(unknown)?[..] {
        [len @ (1..)] => [(BYTES / if dtype == "c64" { 8 } else { 16 } / len).max(1), len, 1],
        [outer @ (1..), len, inner @ (1..)] => [outer, len, inner],
        _ => bail!(unknown()),
    };
    if dtype == "c64" {
        time(device, shape, |part| part as f32)
    } else {
        time(device, shape, |part| part)
    }
}

fn time<T: Copy + Into<f64>>(
    device: &Device,
    shape: [usize; 3],
    round: impl Fn(f64) -> T,
) -> Result<(f64, f64)>
where
    Complex<T>: FftElement<Spectrum = Complex<T>>,
{
    let mut rng = fastrand::Rng::with_seed(1);
    let x = Array3::from_shape_simple_fn(shape, || {
        Complex::new(round(2.0 * rng.f64() - 1.0), round(2.0 * rng.f64() - 1.0))
    });
    let (on_device, mut out) = (device.upload(&x)?, device.zeros(shape)?);
    let milliseconds =
        device_milliseconds(device, || Fft::new(&on_device).axis(1).run_into(&mut out))?;

    // Some lines are compared, from the last back to near the first.
    let step = (shape[0] / 12).max(1);
    let widened = |z: Complex<T>| Complex::new(z.re.into(), z.im.into());
    let ours = out.view().flip(0)?.step_by(0, step)?.download()?.mapv(widened);
    let exact = reference::fft(&x.slice(s![..;-(step as isize), .., ..]).mapv(widened), 1, false);
    let len = exact.len_of(Axis(1));
    let comparison = reference::expected(&exact, 1, len, Precision::of::<T>())
        .compare(&reference::parts(&ours, 1, len));
    match comparison.mismatch {
        Some(mismatch) => bail!("wrong result: {mismatch}"),
        None => Ok((milliseconds, comparison.relative_error)),
    }
}
