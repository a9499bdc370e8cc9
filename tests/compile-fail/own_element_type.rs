//! No type with invalid bit patterns can become an element.

use inbounds_device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Flag(bool);

impl Element for Flag {
    const NAME: &str = "flag";
}

fn main() {}
