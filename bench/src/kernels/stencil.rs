//! A kernel so short that launching it takes longer than running it.

use inbounds::kernel::prelude::*;

axes! {
    /// The slowest axis.
    pub Plane,
}

/// A step of heat diffusion: the mean of each cell and its six neighbours, with zeros outside.
#[kernel(threads = 256)]
pub fn diffuse(
    from: View<f32, (Plane, Row, Col)>,
    to: TileMut<f32, (Plane, Row, Col), Tile3<4, 4, 64>>,
) {
    let (Plane(first), Row(top), Col(left)) = to.origin();
    let (row, col) = (thread::index() / 64, thread::index() % 64);
    let at = |plane, row, col| from.try_get((Plane(plane), Row(row), Col(col))).unwrap_or(0.0);
    // Every load comes before the first store, so that they overlap.
    let mut sums = [0.0; 4];
    unroll!(plane in 0..4 => {
        let (z, y, x) = (first + plane, top + row, left + col);
        sums[plane] = at(z, y, x)
            + (at(z.wrapping_sub(1), y, x) + at(z + 1, y, x))
            + (at(z, y.wrapping_sub(1), x) + at(z, y + 1, x))
            + (at(z, y, x.wrapping_sub(1)) + at(z, y, x + 1));
    });
    unroll!(plane in 0..4 => if to.contains((Plane(plane), Row(row), Col(col))) {
        to.set((Plane(plane), Row(row), Col(col)), sums[plane] * (1.0 / 7.0));
    });
}
