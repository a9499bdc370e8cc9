//! An index of one axis does not index another.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn transpose(x: View<f32, (Col, Row)>, y: TileMut<f32, (Row, Col)>) {
    for cell in y.cells() {
        cell.set(x.get(cell.index()));
    }
}

fn main() {}
