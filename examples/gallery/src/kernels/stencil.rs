//! Heat diffusion in a box: a kernel so short that its steps are recorded once, and replayed as a graph.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Graph, Result, Tensor, copy};

axes!(pub Z, pub Y, pub X);

/// One step: the mean of each cell and its six neighbours, with zeros outside.
#[kernel(threads = 256, dependent_launch)]
pub fn diffuse(from: View<f32, (Z, Y, X)>, to: TileMut<f32, (Z, Y, X), Tile3<2, 8, 32>>) {
    for cell in to.cells() {
        let (z, y, x) = cell.index();
        let at = |index| from.try_get(index).unwrap_or(0.0);
        let around = at((z - 1, y, x))
            + at((z + 1, y, x))
            + at((z, y - 1, x))
            + at((z, y + 1, x))
            + at((z, y, x - 1))
            + at((z, y, x + 1));
        cell.set((at((z, y, x)) + around) / 7.0);
    }
}

/// A graph of which each run takes `heat` through so many `steps`.
#[cfg(not(target_arch = "nvptx64"))]
pub fn diffusion(heat: &mut Tensor<f32, 3>, steps: usize) -> Result<Graph> {
    let device = heat.device().clone();
    let mut other = device.unwritten(heat.shape())?;
    device.record(|| {
        for _ in 0..steps / 2 {
            device.launch(diffuse, (heat.view(), other.view_mut()))?;
            device.launch(diffuse, (other.view(), heat.view_mut()))?;
        }
        if steps % 2 == 1 {
            device.launch(diffuse, (heat.view(), other.view_mut()))?;
            copy(&other, heat)?;
        }
        Ok(())
    })
}
