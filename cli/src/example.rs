//! Data for the built-in examples.

use anyhow::Result;
use inbounds_io::{Array, DType, Input, Order};

/// `float32` values from `-scale` to `scale`.
pub(crate) fn random(
    name: &str,
    shape: &[usize],
    scale: f32,
    rng: &mut fastrand::Rng,
) -> Result<Input> {
    let mut array = Array::zeros(DType::Float32, shape, Order::C)?;
    array.elements_mut().fill_with(|| (2.0 * rng.f32() - 1.0) * scale);
    Ok(Input { name: name.to_owned(), array })
}
