//! An atomic lives no longer than its view.

use inbounds_device::prelude::*;

fn keep(x: AtomicView<u32, Row>) -> inbounds_device::atomic::AtomicRef<'static, u32> {
    x.atomic(Row(0))
}

fn main() {}
