//! A kernel cannot change a view's strides, so two indices never reach one element of an output.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn fold(out: TileMut<f32, (Row, Col)>) {
    let mut view = *out;
    view.raw.strides = [0, 4];
}

fn main() {}
