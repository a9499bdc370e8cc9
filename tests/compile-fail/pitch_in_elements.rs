//! A pitch counts bytes, and says so.

fn main() -> inbounds::Result<()> {
    inbounds::Device::checking_simulator().zeros_pitched::<f32, 2>([4, 5], Some(128))?;
    Ok(())
}
