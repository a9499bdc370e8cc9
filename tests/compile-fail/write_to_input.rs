//! A `View` cannot be written.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn clear(x: View<f32, Row>, _y: TileMut<f32, Row>) {
    x.set(Row(0), 0.0);
}

fn main() {}
