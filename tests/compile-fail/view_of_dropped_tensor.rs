//! A view does not outlive its tensor.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let x = device.zeros::<f32, 2>([2, 2])?.view();
    let mut y = device.zeros::<f32, 2>([2, 2])?;
    device.launch(axpy, (2.0, x, y.view_mut()))
}
