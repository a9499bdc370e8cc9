//! Only a kernel that is compiled for Hopper can use its tensor cores.

use inbounds_device::prelude::*;

#[kernel(threads = 256)]
fn anywhere(_out: TileMut<f32, Row>, _ring: inbounds_device::hopper::Pipeline<f32, 64, 128, 2>) {}

fn main() {}
