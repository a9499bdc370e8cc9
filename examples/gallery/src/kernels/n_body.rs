//! The gravity of all bodies on each: structs as elements, and tiles in shared memory.

use inbounds_runtime::kernel::{loops, prelude::*};
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Result, Tensor, TensorView};

const TILE: usize = 256;

/// A point mass. Its 16 bytes are one load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
#[repr(C)]
pub struct Body {
    /// Where it is.
    pub position: [f32; 3],
    /// Times the gravitational constant.
    pub mass: f32,
}

/// Along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Acceleration(pub [f32; 3]);

/// Each thread sums the pull on one body.
#[kernel(threads = TILE)]
pub fn pull(
    bodies: View<Body, Row>,
    softening: f32,
    out: TileMut<Acceleration, Row, Tile1<TILE>>,
    tile: Shared<[Body; TILE]>,
) {
    // Past the end there are bodies of no mass.
    let body_at = |first: Row| bodies.try_get(first + thread::index()).unwrap_or_default();
    let (own, mut sum) = (body_at(out.origin()).position, [0.0; 3]);
    let mut next = body_at(Row(0));
    for first in (0..bodies.shape().0).step_by(TILE) {
        block::sync();
        tile.at(thread::index()).set(next);
        block::sync();
        // The next tile loads during this one's sums.
        next = body_at(Row(first + TILE));
        for batch in loops::below(TILE / 32) {
            unroll!(i in 0..32 => {
                let Body { position, mass } = tile.at(32 * batch + i).get();
                let gap = [0, 1, 2].map(|axis| position[axis] - own[axis]);
                let inverse = fast::rsqrt(gap.iter().fold(softening * softening, |square, &d| d.mul_add(d, square)));
                let strength = mass * inverse * inverse * inverse;
                unroll!(axis in 0..3 => sum[axis] = gap[axis].mul_add(strength, sum[axis]));
            });
        }
    }
    if out.contains(Row(thread::index())) {
        out.set(Row(thread::index()), Acceleration(sum));
    }
}

/// The acceleration of each body. `softening` is a length above zero, which bounds the pull of a close one.
#[cfg(not(target_arch = "nvptx64"))]
pub fn accelerations(
    bodies: TensorView<Body, 1>,
    softening: f32,
) -> Result<Tensor<Acceleration, 1>> {
    let mut out = bodies.device().unwritten(bodies.shape())?;
    bodies.device().launch(pull, (bodies, softening, out.view_mut()))?;
    Ok(out)
}
