//! Kernels on element types of their own.

use inbounds_device::pipeline::TileStream;
use inbounds_device::prelude::*;

/// Three bytes, which are moved one by one.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Pixel(pub [u8; 3]);

/// Twelve bytes, with another element among them.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Hit {
    /// Any number.
    pub time: f32,
    /// Any pixel.
    pub colour: Pixel,
    /// Any bytes.
    pub flags: [u8; 5],
}

/// Three whole vectors.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C, align(16))]
pub struct State(pub [f64; 6]);

/// Swaps each even column of `x` with the next, by a shuffle, after a trip through shared memory. The first element is
/// replaced by `first`.
#[kernel(threads = 32, instances(<Pixel>, <Hit>, <State>, <bf16>))]
pub fn swap_columns<T: Element>(
    first: T,
    x: View<T, (Row, Col)>,
    out: TileMut<T, (Row, Col), Tile2<8, 4>>,
    tile: Shared<[Padded<[T; 4]>; 8]>,
) {
    TileStream::<_, _, 4, 32>::new(x.window(out.origin(), out.shape())).copy_next(tile);
    pipeline::commit();
    pipeline::wait::<0>();
    block::sync();
    let (row, col) = (thread::index() / 4, thread::index() % 4);
    let other = warp::shuffle_xor(tile.at(row).at(col).get(), 1);
    if out.contains((Row(row), Col(col))) {
        out.set(
            (Row(row), Col(col)),
            if block::index() + thread::index() == 0 { first } else { other },
        );
    }
}

/// Copies `x` by its unaligned ends and, four at a time, its aligned middle. `parts` gets their lengths.
#[kernel(threads = 32)]
pub fn copy_split(
    _: Grid,
    x: View<Hit, Row>,
    out: ScatterView<Hit, Row>,
    parts: ScatterView<u64, Col>,
) {
    let (head, middle, tail) = x.split_aligned();
    let [Row(before), Row(len), Row(after)] = [head.shape(), middle.shape(), tail.shape()];
    block::share(before).for_each(|i| out.set(Row(i), head.get(Row(i))));
    block::share(after).for_each(|i| out.set(Row(before + len + i), tail.get(Row(i))));
    block::share(len / 4)
        .for_each(|i| out.set_runs(Row(before + 4 * i), 0, [middle.get_vector::<4>(Row(4 * i))]));
    if thread::index() == 0 {
        parts.set_first([before, len, after].map(|len| len as u64));
    }
}

/// Flips the sign bit of each number.
#[kernel(threads = 32)]
pub fn flip_signs(x: TileMut<f32, Row, Tile1<32>>) {
    let bits = x.cast::<u32>();
    block::share(bits.shape().0).for_each(|i| bits.set(Row(i), bits.get(Row(i)) ^ 1 << 31));
}
