//! No thread gets a reference to memory that others reach.

use inbounds_device::prelude::*;

#[kernel(threads = 32)]
fn clear(_out: TileMut<f32, Row>, tile: Shared<[f32; 32]>) {
    let whole: &mut [f32; 32] = &mut *tile;
    whole.fill(0.0);
}

fn main() {}
