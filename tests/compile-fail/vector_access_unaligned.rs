//! A 16-byte access needs an `Aligned` view.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn wide(y: TileMut<f32, Row>) {
    y.set_vector(Row(0), [0.0; 4]);
}

fn main() {}
