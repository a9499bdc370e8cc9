//! Not every bit pattern is a `bool`.

use inbounds_device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Flagged(u8, bool);

fn main() {}
