//! A launch takes no grid: it follows from the output.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let (x, mut y) = (device.zeros::<f32, 2>([2, 2])?, device.zeros::<f32, 2>([2, 2])?);
    device.launch(axpy, [2, 2], (2.0f32, x.view(), y.view_mut()))
}
