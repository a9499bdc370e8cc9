//! The host and the GPU must agree on what an element is.

use inbounds_device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Unordered(f32, f32);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Generic<T>(T);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(u8)]
enum Choice {
    Yes,
}

fn main() {}
