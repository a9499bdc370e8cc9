//! Only listed instances can be launched.

use inbounds_tests::kernels::working::relay;

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let mut y = device.zeros::<u64, 2>([2, 2])?;
    device.launch(relay::<u64>, (None, false, 0, y.view_mut()))
}
