//! Only plain data crosses between threads.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn swap(y: TileMut<f32, Row>) {
    warp::shuffle(*y, 0);
}

fn main() {}
