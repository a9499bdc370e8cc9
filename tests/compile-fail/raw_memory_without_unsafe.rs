//! An address becomes a tensor only on the caller's word.

fn main() -> inbounds::Result<()> {
    inbounds::Device::checking_simulator().borrow_raw::<f32, 1>(4096, [8], [1])?;
    Ok(())
}
