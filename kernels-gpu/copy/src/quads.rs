//! A transpose of aligned 4-byte elements in registers.
//!
//! A small array's time is mostly latency, and with no stage a thread waits for memory once and for no barrier.

use super::D0;
use inbounds_device::prelude::*;

/// The side of a thread's square, and the elements in a vector.
pub const QUAD: usize = 4;
/// The destination's rows in a tile.
pub const HEIGHT: usize = 32;
/// Its columns.
pub const WIDTH: usize = 32;

/// Transposes each matrix. A warp writes runs of 128 bytes, and reads runs of 64.
#[kernel(threads = HEIGHT * WIDTH / (QUAD * QUAD))]
pub fn transpose_quads(
    from: View<u32, (D0, Col, Row), Aligned>,
    to: TileMut<u32, (D0, Row, Col), Tile3<1, HEIGHT, WIDTH>, Aligned>,
) {
    let ((matrix, top, left), across) = (to.origin(), WIDTH / QUAD);
    let (row, col) = (thread::index() / across * QUAD, thread::index() % across * QUAD);
    if !to.contains((D0(0), Row(row), Col(col))) {
        return;
    }
    let (from, mut columns) = (from.at(matrix), [[0; QUAD]; QUAD]);
    unroll!(j in 0..QUAD => columns[j] = from.get_vector((left + col + j, top + row)));
    unroll!(i in 0..QUAD => to.set_vector((D0(0), Row(row + i), Col(col)), columns.map(|column| column[i])));
}
