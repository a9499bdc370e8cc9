//! Step 1: a thread for each few elements.

use inbounds_runtime::kernel::prelude::*;

/// `y = a x + y`.
#[kernel(threads = 256)]
pub fn axpy(a: f32, x: View<f32, (Row, Col)>, y: TileMut<f32, (Row, Col)>) {
    for cell in y.cells() {
        cell.set(a * x.get(cell.index()) + cell.get());
    }
}
