//! The first error says how to make it one.

use inbounds_device::prelude::*;

#[derive(Clone, Copy)]
struct Body(f32);

#[kernel(threads = 32)]
fn still(_bodies: TileMut<Body, Row>) {}

fn main() {}
