//! A fragment has the rows of the sums that it adds to.

use inbounds_device::f16;
use inbounds_device::mma::{Accumulator, FragmentA, FragmentB};

fn multiply(sums: &mut Accumulator<f32, 1, 1>, a: &FragmentA<f16, 2>, b: &FragmentB<f16, 1>) {
    sums.add_product(a, b);
}

fn main() {}
