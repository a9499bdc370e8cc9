//! A kernel so short that launching it takes longer than running it.

use inbounds::kernel::prelude::*;

axes! {
    /// The slowest axis.
    pub Plane,
}

/// A step of heat diffusion: the mean of each cell and its six neighbours, with zeros outside. A thread has four
/// cells of a row.
#[kernel(threads = 256)]
pub fn diffuse(
    from: View<f32, (Plane, Row, Col), Aligned>,
    to: TileMut<f32, (Plane, Row, Col), Tile3<1, 16, 64>, Aligned>,
) {
    let (Plane(z), Row(top), Col(left)) = to.origin();
    let (row, col) = (thread::index() / 16, thread::index() % 16 * 4);
    let (place, y, x) = ((Plane(0), Row(row), Col(col)), top + row, left + col);
    let four = |z, y| match from.contains((Plane(z), Row(y), Col(x + 3))) {
        true => from.get_vector::<4>((Plane(z), Row(y), Col(x))),
        false => [0.0; 4],
    };
    let one = |x| from.try_get((Plane(z), Row(y), Col(x))).unwrap_or(0.0);

    let (own, before, after) = (four(z, y), one(x.wrapping_sub(1)), one(x + 4));
    let around =
        [four(z.wrapping_sub(1), y), four(z + 1, y), four(z, y.wrapping_sub(1)), four(z, y + 1)];
    let (line, mut means) = ([before, own[0], own[1], own[2], own[3], after], [0.0; 4]);
    unroll!(i in 0..4 => {
        let across = (around[0][i] + around[1][i]) + (around[2][i] + around[3][i]);
        means[i] = (line[i] + line[i + 1] + line[i + 2] + across) * (1.0 / 7.0);
    });
    if to.contains(place) {
        to.set_vector(place, means);
    }
}
