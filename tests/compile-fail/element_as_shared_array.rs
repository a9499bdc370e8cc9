//! A derived element cannot pass for an array of any length.

use inbounds_device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Small(u8);

impl inbounds_device::SharedArray for Small {
    type Item = u8;
    const LEN: usize = 1 << 20;
}

fn main() {}
