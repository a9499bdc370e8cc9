//! A product's operands and sums must be of one tile.

use inbounds_device::bf16;
use inbounds_device::hopper::{Consumer, Stage, Sums};

fn swapped(ring: &mut Consumer<bf16, 128, 256, 4>, stage: Stage<'static, bf16, 256>) {
    ring.add_product(&mut Sums::<128>::zero(), stage.a, stage.w, 0..4);
}

fn main() {}
