//! A batch has three axes, and is no array of pointers.

fn main() -> inbounds::Result<()> {
    let matrix = inbounds::Device::checking_simulator().zeros::<f64, 2>([10, 10])?;
    inbounds::ops::Lu::of(&matrix)?;
    Ok(())
}
