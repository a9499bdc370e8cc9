//! What the checks cost: the tutorial's GEMM at 4096, and its twin on raw pointers.

use crate::case_name::CaseName;
use crate::kernels::{raw, safe};
use crate::matmul;
use crate::sample::Sample;
use anyhow::{Context, Result};
use inbounds::Device;
use inbounds::kernel::ByValue;
use inbounds::ops::Precision;
use inbounds_reference::Activation;

const SIDE: usize = 4096;

/// The time in milliseconds and the relative error of one of the two.
pub(crate) fn measure(device: &Device, is_raw: bool) -> Result<(f64, f64)> {
    let case = CaseName { dtype: "f32".into(), batch: 1, size: [SIDE; 3], transposed: [false; 2] };
    let [a, b] = &matmul::operands::<f32>(device, &case)?;
    let sample = Sample::new([a, b], None, Activation::None, Precision::Exact);
    let (a, b) = (a.view().select::<2>(0, 0)?, b.view().select::<2>(0, 0)?);
    let on_gpu = "the twin needs a GPU";
    let inputs = [a.raw_address().context(on_gpu)?, b.raw_address().context(on_gpu)?];
    matmul::measure_with::<f32>(device, &case, &sample, |c| {
        let mut c = c.select::<2>(0, 0)?;
        match c.raw_address().filter(|_| is_raw) {
            Some(out) => {
                let addresses = ByValue([inputs[0], inputs[1], out]);
                device.launch(raw::raw_gemm, (addresses, ByValue([SIDE as u32; 3]), c))
            }
            None => device.launch(safe::gemm, (a, b, c)),
        }
    })
}
