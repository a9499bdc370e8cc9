//! Something must give the number of blocks.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn idle(_x: View<f32, Row>) {}

fn main() {}
