//! The products: `matmul` is `relu(A W + b)`, or `A W + b` if complex, and `bmm` is a batch of `A W`.

use crate::case_name::CaseName;
use crate::operand::{Number, Operand};
use crate::sample::Sample;
use crate::timing::device_milliseconds;
use anyhow::Result;
use inbounds::ndarray::aview1;
use inbounds::ops::{self, Activation, Matmul, Precision};
use inbounds::{Device, TensorViewMut};
use inbounds_reference as reference;

/// The generic function `$function`, for the element type of `$case`.
macro_rules! for_type {
    ($case:expr, $function:ident) => {
        match &*$case.dtype {
            "bf16" => $function::<inbounds::bf16>,
            "f16" => $function::<inbounds::f16>,
            "f32" | "split" | "tf32" | "rounded" => $function::<f32>,
            "f64" => $function::<f64>,
            "c64" => $function::<inbounds::Complex<f32>>,
            "c128" => $function::<inbounds::Complex<f64>>,
            other => anyhow::bail!(
                "{other} is not a type: use bf16, f16, f32, split, tf32, rounded, f64, c64 or c128"
            ),
        }
    };
}

pub(crate) use for_type;

/// The time in milliseconds and the relative error, or an error if the result is wrong.
pub(crate) fn measure(device: &Device, name: &str) -> Result<(f64, f64)> {
    let case = CaseName::parse(name)?;
    for_type!(case, measure_as)(device, &case, case.precision(), name.starts_with("bmm"))
}

fn measure_as<T: Number>(
    device: &Device,
    case: &CaseName,
    precision: Precision,
    is_batched: bool,
) -> Result<(f64, f64)> {
    let [a, w] = &operands::<T>(device, case)?;
    if is_batched {
        let sample = Sample::new([a, w], None, reference::Activation::None, precision);
        let product = Matmul::batched(a.view(), w.view()).precision(precision);
        return measure_with(device, case, &sample, |out| product.run_into(out));
    }
    let bias = Operand::new(device, [1, 1, case.size[1]], false, 3)?;
    let (activation, expected) = match T::PART_COUNT {
        1 => (Activation::Relu, reference::Activation::Relu),
        _ => (Activation::None, reference::Activation::None),
    };
    let sample = Sample::new([a, w], Some(&bias), expected, precision);
    let product = Matmul::new(a.view().select::<2>(0, 0)?, w.view().select::<2>(0, 0)?)
        .bias(bias.view().reshape([case.size[1]])?)
        .activation(activation)
        .precision(precision);
    measure_with(device, case, &sample, |out| product.run_into(out.select::<2>(0, 0)?))
}

/// A and W.
pub(crate) fn operands<T: Number>(device: &Device, case: &CaseName) -> Result<[Operand<T>; 2]> {
    let CaseName { batch, size: [m, n, k], transposed, .. } = *case;
    Ok([
        Operand::new(device, [batch, m, k], transposed[0], 1)?,
        Operand::new(device, [batch, k, n], transposed[1], 2)?,
    ])
}

/// The time in milliseconds and the relative error of `work`, or an error if its result is wrong.
pub(crate) fn measure_with<T: Number>(
    device: &Device,
    case: &CaseName,
    sample: &Sample,
    work: impl Fn(TensorViewMut<'_, T, 3>) -> inbounds::Result<()>,
) -> Result<(f64, f64)> {
    let shape = [case.batch, case.size[0], case.size[1]];
    let poison = device.upload(&aview1(&T::generate(1, || f64::NAN)))?;
    let mut out = device.unwritten(shape)?;
    ops::copy(poison.view().broadcast(shape)?, &mut out)?;
    let milliseconds = device_milliseconds(device, || work(out.view_mut()))?;
    Ok((milliseconds, sample.check(&out)?))
}
