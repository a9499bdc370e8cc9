//! No view stays behind when a tensor changes queue.

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let mut x = device.zeros::<f32, 1>([4])?;
    let view = x.view();
    x.move_to(&device.new_queue()?)?;
    view.download().map(drop)
}
