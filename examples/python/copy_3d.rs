use inbounds::kernel::prelude::*;

axes!(Z, Y, X);

/// Each view brings its own strides, so there is no index arithmetic to get wrong.
#[kernel(threads = 256, instances(<f32>, <f64>))]
fn copy<T: Element>(source: View<T, (Z, Y, X)>, target: TileMut<T, (Z, Y, X)>) {
    for cell in target.cells() {
        cell.set(source.get(cell.index()));
    }
}
