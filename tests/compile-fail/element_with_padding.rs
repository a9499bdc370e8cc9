//! Padding could be read as another type.

use inbounds_device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Gapped(f64, u32);

fn main() {}
