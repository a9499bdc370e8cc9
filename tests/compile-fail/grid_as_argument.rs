//! A launch takes no grid that its kernel has not asked for.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let (x, mut y) = (device.zeros::<f32, 2>([2, 2])?, device.zeros::<f32, 2>([2, 2])?);
    device.launch(axpy, [2, 2], (2.0f32, x.view(), y.view_mut()))
}
