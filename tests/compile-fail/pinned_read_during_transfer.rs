//! A transfer cannot start while the host has a pinned buffer's elements.

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let (x, mut host) = (device.zeros::<f32, 1>([4])?, device.pinned([4])?);
    let elements = host.wait()?;
    x.view().download_async(&mut host)?;
    println!("{elements}");
    Ok(())
}
