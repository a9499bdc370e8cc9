//! The two sides of a product on the tensor cores have one type.

use inbounds_device::mma::{Accumulator, FragmentA, FragmentB};
use inbounds_device::{bf16, f16};

fn multiply(sums: &mut Accumulator<f32, 1, 1>, a: &FragmentA<f16, 1>, b: &FragmentB<bf16, 1>) {
    sums.add_product(a, b);
}

fn main() {}
