//! A factorisation's factors cannot change while it lives.

use inbounds::ops::{Lu, scale};

fn main() -> inbounds::Result<()> {
    let device = inbounds::Device::checking_simulator();
    let mut a = device.zeros::<f32, 3>([1, 2, 2])?;
    let lu = Lu::in_place(&mut a)?;
    scale(&mut a, 2.0)?;
    lu.inverse().map(drop)
}
