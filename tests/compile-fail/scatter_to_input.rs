//! A scattered output is borrowed mutably, so it cannot be an input too.

use inbounds_tests::kernels::atomics::meet;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let (mut x, mut y) = (device.zeros::<u32, 1>([2])?, device.zeros::<u32, 1>([1])?);
    let blocks = inbounds::Blocks::exactly(2);
    device.launch(meet, (blocks, 0, x.view_mut(), x.view_mut(), y.view_mut()))
}
