//! The grid always follows from an array.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn idle(_x: View<f32, Row>) {}

fn main() {}
