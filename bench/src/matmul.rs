//! The matmul cases: `relu(A W + b)` on contiguous row-major random data.

use crate::timing::device_milliseconds;
use anyhow::{Context, Result, bail, ensure};
use inbounds::__internal::{Plan, run_with_plan, tile_shapes};
use inbounds::ndarray::{Array1, Array2, Axis};
use inbounds::ops::{Activation, Matmul, MatmulElement, Precision};
use inbounds::{Device, Tensor, TensorView, TensorViewMut, bf16, f16};
use inbounds_reference::{self as reference, Arithmetic, Expected};

/// Every this many rows are compared. It is a prime below the height of every tile.
const ROW_STEP: usize = 31;

pub(crate) trait Case {
    /// The time in milliseconds and the relative error, or an error if the result is wrong.
    fn measure(&self, plan: Option<Plan>) -> Result<(f64, f64)>;
    /// Prints the time of each plan.
    fn sweep(&self) -> Result<()>;
}

/// Reads `matmul-TYPE-MxNxK`. The type can also be `split`, `tf32` or `rounded`: `f32` at that precision,
/// the last being `Precision::Bf16`.
pub(crate) fn parse(device: &Device, name: &str) -> Result<Box<dyn Case>> {
    let unknown = || format!("{name} is not a case: it should be like matmul-f32-MxNxK");
    let (dtype, size) =
        name.strip_prefix("matmul-").and_then(|rest| rest.split_once('-')).with_context(unknown)?;
    let size: Vec<usize> =
        size.split('x').map(str::parse).collect::<Result<_, _>>().with_context(unknown)?;
    let size = size
        .try_into()
        .ok()
        .filter(|size: &[usize; 3]| !size.contains(&0))
        .with_context(unknown)?;
    let single = |precision| Product::new(device, size, precision, |x| x as f32).map(Box::new);
    Ok(match dtype {
        "bf16" => Box::new(Product::new(device, size, Precision::Exact, bf16::from_f64)?),
        "f16" => Box::new(Product::new(device, size, Precision::Exact, f16::from_f64)?),
        "f32" => single(Precision::Exact)?,
        "split" => single(Precision::Split)?,
        "tf32" => single(Precision::Tf32)?,
        "rounded" => single(Precision::Bf16)?,
        "f64" => Box::new(Product::new(device, size, Precision::Exact, |x| x)?),
        _ => bail!(unknown()),
    })
}

pub(crate) struct Product<T> {
    size: [usize; 3],
    precision: Precision,
    a: Tensor<T, 2>,
    w: Tensor<T, 2>,
    bias: Tensor<T, 1>,
    poison: Array2<T>,
    rows: Vec<usize>,
    expected: Expected,
}

impl Product<f32> {
    /// A case whose result is `A W` alone, for a kernel from elsewhere.
    pub(crate) fn bare(device: &Device, size: [usize; 3]) -> Result<Self> {
        let mut product = Self::new(device, size, Precision::Exact, |x| x as f32)?;
        let sample = Expected::exact(&product.a.download()?.select(Axis(0), &product.rows));
        let (none, arithmetic) = (reference::Activation::None, Arithmetic::of("float32", "exact"));
        product.expected =
            reference::matmul(&sample, &product.w.download()?, None, none, arithmetic);
        Ok(product)
    }

    pub(crate) fn operands(&self) -> (TensorView<'_, f32, 2>, TensorView<'_, f32, 2>) {
        (self.a.view(), self.w.view())
    }
}

impl<T: MatmulElement + Into<f64>> Product<T> {
    fn new(
        device: &Device,
        size @ [m, n, k]: [usize; 3],
        precision: Precision,
        narrow: fn(f64) -> T,
    ) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || narrow(2.0 * rng.f64() - 1.0);
        let a = Array2::from_shape_simple_fn([m, k], &mut random);
        let w = Array2::from_shape_simple_fn([k, n], &mut random);
        let bias = Array1::from_shape_simple_fn(n, random);
        let rows: Vec<_> = (0..m).step_by(ROW_STEP).chain([m - 1]).collect();
        let sample = Expected::exact(&a.select(Axis(0), &rows));
        let (relu, arithmetic) = (reference::Activation::Relu, Arithmetic::of(T::NAME, precision));
        let expected = reference::matmul(&sample, &w, Some(&bias), relu, arithmetic);
        let poison = Array2::from_elem([m, n], narrow(f64::NAN));
        let (a, w, bias) = (device.upload(&a)?, device.upload(&w)?, device.upload(&bias)?);
        Ok(Self { size, precision, a, w, bias, poison, rows, expected })
    }

    /// The time in milliseconds and the relative error of `work`, or an error if its result is wrong.
    pub(crate) fn measure_with(
        &self,
        work: impl Fn(TensorViewMut<'_, T, 2>) -> inbounds::Result<()>,
    ) -> Result<(f64, f64)> {
        let device = self.a.device();
        let mut out = device.upload(&self.poison)?;
        let milliseconds = device_milliseconds(device, || work(out.view_mut()))?;

        let out = out.download()?;
        ensure!(out.iter().all(|&x| x.into().is_finite()), "some of the result was not written");
        let comparison = self.expected.compare(&out.select(Axis(0), &self.rows));
        if let Some(mismatch) = comparison.mismatch {
            bail!("wrong result in the sampled rows: {mismatch}");
        }
        // On random data rounding errors add up as a random walk, far below the worst-case bound.
        let (error, steps) = (comparison.relative_error, self.size[2] as f64);
        let Arithmetic { operands, sums, result } = Arithmetic::of(T::NAME, self.precision);
        let limit = (2.0 + steps.sqrt()) * sums.epsilon + (operands.epsilon + result.epsilon) / 2.0;
        ensure!(error <= limit, "wrong result: a relative error of {error:e} is over {limit:e}");
        Ok((milliseconds, error))
    }
}

impl<T: MatmulElement + Into<f64>> Case for Product<T> {
    fn measure(&self, plan: Option<Plan>) -> Result<(f64, f64)> {
        let product = Matmul::new(&self.a, &self.w).bias(&self.bias).activation(Activation::Relu);
        let product = product.precision(self.precision);
        self.measure_with(|out| match plan {
            None => product.run_into(out),
            plan => run_with_plan(product, out, plan),
        })
    }

    fn sweep(&self) -> Result<()> {
        let ([m, n, k], info) = (self.size, self.a.device().info());
        let chosen = Plan::choose::<T>(self.size, self.precision, info);
        for (tile, shape @ [rows, cols]) in
            tile_shapes::<T>(self.precision, info).into_iter().enumerate()
        {
            let tiles = m.div_ceil(rows) * n.div_ceil(cols);
            let mut splits = vec![1];
            splits.extend((1..=4).map(|each| (each * info.multiprocessors / tiles).max(1)));
            splits.extend((chosen.tile == tile).then_some(chosen.splits));
            splits.sort_unstable();
            splits.dedup();
            print!("  {tile:2} {shape:?}");
            for plan in splits.into_iter().map(|splits| Plan { tile, splits }) {
                let (milliseconds, _) = self.measure(Some(plan))?;
                let rate = 2.0 * (m * n * k) as f64 / milliseconds / 1e9;
                let mark = if plan == chosen { "*" } else { "" };
                print!("  {mark}/{} {milliseconds:.4} ms {rate:.1} TF", plan.splits);
            }
            println!();
        }
        Ok(())
    }
}
