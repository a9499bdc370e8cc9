//! A view cannot be kept past its launch.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn keep(_x: View<'static, f32, Row>, _y: TileMut<f32, Row>) {}

fn main() {}
