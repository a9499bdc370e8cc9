//! One tensor is not both input and output.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let mut y = device.zeros::<f32, 2>([2, 2])?;
    device.launch(axpy, (2.0, y.view(), y.view_mut()))
}
