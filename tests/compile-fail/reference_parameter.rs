//! A kernel takes no reference.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn first(x: &[f32], y: TileMut<f32, Row>) {
    y.set(Row(0), x[0]);
}

fn main() {}
