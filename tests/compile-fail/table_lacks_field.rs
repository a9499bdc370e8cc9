//! A table of instances gives each generic parameter a value, and a filter matches a row.

use inbounds::kernel::{instances, prelude::*};

instances! {
    sizes = [{ T: f32, LEN: 32 }];
}

#[kernel(threads = THREADS, instances = sizes)]
fn nothing<T: Element, const THREADS: usize>(_x: TileMut<T, Row>) {}

fn main() {
    sizes!(T: f64 => LEN);
}
