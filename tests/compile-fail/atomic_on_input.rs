//! An input cannot be changed, nor an atomic view used plainly.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn mix(_: Grid, x: View<u32, Row>, y: AtomicView<u32, Row>) {
    x.atomic(Row(0));
    y.set(Row(0), 1);
}

fn main() {}
