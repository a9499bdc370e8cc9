//! Each parameter needs its argument.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let mut y = device.zeros::<f32, 2>([2, 2])?;
    device.launch(axpy, (2.0f32, y.view_mut()))
}
