//! f64 data is not read as f32.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let x = device.zeros::<f64, 2>([2, 2])?;
    let mut y = device.zeros::<f32, 2>([2, 2])?;
    device.launch(axpy, (2.0f32, x.view(), y.view_mut()))
}
