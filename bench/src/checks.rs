//! What the checks cost: the tutorial's GEMM at 4096, and its twin on raw pointers.

use crate::kernels::{raw, safe};
use crate::matmul::Product;
use anyhow::{Context, Result};
use inbounds::Device;
use inbounds::kernel::ByValue;

const SIDE: usize = 4096;

/// The time in milliseconds and the relative error of one of the two.
pub(crate) fn measure(device: &Device, is_raw: bool) -> Result<(f64, f64)> {
    let product = Product::bare(device, [SIDE; 3])?;
    let (a, b) = product.operands();
    let on_gpu = "the twin needs a GPU";
    let inputs = [a.raw_address().context(on_gpu)?, b.raw_address().context(on_gpu)?];
    product.measure_with(|mut c| match c.raw_address().filter(|_| is_raw) {
        Some(out) => {
            let addresses = ByValue([inputs[0], inputs[1], out]);
            device.launch(raw::raw_gemm, (addresses, ByValue([SIDE as u32; 3]), c))
        }
        None => device.launch(safe::gemm, (a, b, c)),
    })
}
