//! A kernel writes only what was lent mutably.

use inbounds_tests::kernels::working::axpy;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let x = device.zeros::<f32, 2>([2, 2])?;
    device.launch(axpy, (2.0f32, x.view(), x.view()))
}
