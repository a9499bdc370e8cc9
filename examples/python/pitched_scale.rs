use inbounds::kernel::prelude::*;

/// The pitch is in the view, in the right unit, and the padding is out of its reach.
#[kernel(threads = 256)]
fn scale(image: TileMut<f32, (Row, Col)>, factor: f32) {
    for cell in image.cells() {
        cell.set(factor * cell.get());
    }
}
