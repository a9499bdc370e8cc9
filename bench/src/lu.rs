//! The cases of LU, and of solves and inverses.

use crate::timing::{device_milliseconds, device_milliseconds_after};
use anyhow::{Context, Result, bail, ensure};
use inbounds::ndarray::{Array1, Array2, Array3, Axis, s};
use inbounds::ops::{self, Lu, LuElement};
use inbounds::{Complex, Device};
use inbounds_reference::Precision;
use inbounds_reference::lu::{THRESHOLD, factor_ratio, probe_ratio, solve_ratio};

/// The batch for each `n` of `targets.tsv`. Another `n` takes that of the next larger one.
const BATCHES: [(usize, usize); 7] = [
    (4, 1_000_000),
    (10, 200_000),
    (16, 100_000),
    (40, 50_000),
    (64, 10_000),
    (128, 4000),
    (256, 1000),
];
/// The matrices that are checked, evenly spread.
const CHECKED: usize = 50;

/// The time of a case in milliseconds, and the largest `|P A - L U| / |A|`.
pub(crate) fn measure(device: &Device, name: &str) -> Result<(f64, f64)> {
    let unknown = || {
        format!(
            "{name} is not a case: it should be like lu-f64-N[xBATCH][-columns], or solve or inverse"
        )
    };
    let by_columns = name.strip_suffix("-columns");
    let [kind, dtype, size] = by_columns.unwrap_or(name).split('-').collect::<Vec<_>>()[..] else {
        bail!(unknown())
    };
    let sizes: Result<Vec<usize>, _> = size.split('x').map(str::parse).collect();
    let shape = match sizes.with_context(unknown)?[..] {
        [n] => [BATCHES.iter().find(|&&(size, _)| n <= size).map_or(32, |&(_, batch)| batch), n, n],
        [n, batch] => [batch, n, n],
        _ => bail!(unknown()),
    };
    let order = if by_columns.is_some() { [0, 2, 1] } else { [0, 1, 2] };
    let narrow = |z: Complex<f64>| Complex::new(z.re as f32, z.im as f32);
    match dtype {
        "f32" => run(device, kind, shape, order, |z| z.re as f32, |x| f64::from(x).into()),
        "f64" => run(device, kind, shape, order, |z| z.re, Complex::from),
        "c64" => {
            run(device, kind, shape, order, narrow, |z| Complex::new(z.re.into(), z.im.into()))
        }
        "c128" => run(device, kind, shape, order, |z| z, |z| z),
        _ => bail!(unknown()),
    }
}

fn run<T: LuElement<Real: Into<f64>>>(
    device: &Device,
    kind: &str,
    shape @ [batch, n, _]: [usize; 3],
    order: [usize; 3],
    narrow: impl Fn(Complex<f64>) -> T,
    widen: impl Fn(T) -> Complex<f64>,
) -> Result<(f64, f64)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let a = Array3::from_shape_simple_fn(shape, || {
        narrow(Complex::new(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0))
    });
    if kind != "lu" {
        let b = (kind == "solve").then(|| a.slice(s![..;-1, .., ..1]).to_owned());
        return solve(device, &a, b, widen);
    }
    let (original, mut factors) = (device.upload(&a)?, device.unwritten(shape)?);
    let mut pivots = device.upload(&Array2::from_elem([batch, n], -1))?;
    let mut info = device.upload(&Array1::from_elem(batch, -1))?;
    let milliseconds = device_milliseconds_after(
        device,
        &mut factors,
        |factors| ops::copy(&original, factors),
        |factors| {
            Lu::in_place_into(factors.view_mut().permute(order)?, &mut pivots, &mut info).map(drop)
        },
    )?;

    let (factors, pivots) = (factors.download()?.permuted_axes(order), pivots.download()?);
    ensure!(
        info.download()?.iter().all(|&step| (0..=n as i32).contains(&step)),
        "wrong result: an info is out of range"
    );
    ensure!(
        pivots.iter().all(|&row| (1..=n as i32).contains(&row)),
        "wrong result: a pivot is out of range"
    );
    let (a, precision, mut worst) = (a.permuted_axes(order), Precision::of::<T::Real>(), 0f64);
    let count = CHECKED.min(batch).min((1 << 28) / n.max(1).pow(3) + 2);
    for matrix in (0..count).map(|number| number * (batch - 1) / (count - 1).max(1)) {
        let [a, factors] = [&a, &factors].map(|all| all.index_axis(Axis(0), matrix).mapv(&widen));
        let ratio = match n {
            ..=1024 => factor_ratio(&a, &factors, &pivots.row(matrix).to_vec(), precision),
            _ => probe_ratio(&a, &factors, &pivots.row(matrix).to_vec(), precision),
        };
        ensure!(ratio < THRESHOLD, "wrong result: matrix {matrix} has LAPACK's ratio {ratio}");
        worst = worst.max(ratio * n as f64 * precision.epsilon / 2.0);
    }
    Ok((milliseconds, worst))
}

/// The time to factor `a` and solve for `b`, or else to invert, and the largest `|b - A x| / (|A| |x|)`.
fn solve<T: LuElement<Real: Into<f64>>>(
    device: &Device,
    a: &Array3<T>,
    b: Option<Array3<T>>,
    widen: impl Fn(T) -> Complex<f64>,
) -> Result<(f64, f64)> {
    let (on_a, on_b, mut x) =
        (device.upload(a)?, b.as_ref().map(|b| device.upload(b)).transpose()?, None);
    let milliseconds = device_milliseconds(device, || {
        let found = on_b.as_ref().map_or_else(|| ops::inverse(&on_a), |b| ops::solve(&on_a, b));
        found.map(|found| x = Some(found))
    })?;
    let (x, (batch, n, _)) = (x.context("it has not run")?.download()?, a.dim());
    let (precision, mut worst) = (Precision::of::<T::Real>(), 0f64);
    for matrix in (0..batch).rev().step_by(batch.div_ceil(CHECKED).max(1)) {
        // Of an inverse, some columns.
        let columns = s![.., ..;n.div_ceil(8).max(1)];
        let of = |all: &Array3<T>| all.index_axis(Axis(0), matrix).mapv(&widen);
        let right = b.as_ref().map_or_else(|| Array2::eye(n), of);
        let ratio = solve_ratio(&of(a), &of(&x).slice(columns), &right.slice(columns), precision);
        ensure!(ratio < THRESHOLD, "wrong result: matrix {matrix} has LAPACK's ratio {ratio}");
        worst = worst.max(ratio * n as f64 * precision.epsilon / 2.0);
    }
    Ok((milliseconds, worst))
}
