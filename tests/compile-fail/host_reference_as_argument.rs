//! Host memory is not an argument.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let x = [[0.0f32; 2]; 2];
    let mut y = device.zeros::<f32, 2>([2, 2])?;
    device.launch(axpy, (2.0f32, &x, y.view_mut()))
}
