//! f64 weights do not meet f32 samples.

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let (x, w) = (device.zeros::<f32, 2>([2, 2])?, device.zeros::<f64, 2>([2, 2])?);
    inbounds::ops::Matmul::new(x.view(), w.view()).run()?;
    Ok(())
}
