//! A load cannot release, nor a store acquire.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn flag(_: Grid, x: AtomicView<u32, Row>) {
    x.atomic(Row(0)).load(Release);
    x.atomic(Row(0)).store(1, Acquire);
}

fn main() {}
