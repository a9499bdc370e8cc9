//! Floats have no bitwise atomics, and bytes have none at all.

use inbounds_device::prelude::*;

fn floats(x: AtomicView<f32, Row>) {
    x.atomic(Row(0)).fetch_or(1.0, Relaxed);
}

fn bytes(x: ScatterView<u8, Row>) {
    x.atomic(Row(0));
}

fn main() {}
