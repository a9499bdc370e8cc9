//! Kernels on the warp-level tensor cores, right and wrong.

use inbounds_device::mma::{Accumulator, Factor, FragmentA, FragmentB, SharedMatrix, SliceStream};
use inbounds_device::prelude::*;

axes! {
    /// The inner axis of the first product.
    pub Inner,
    /// That of the second.
    pub Middle,
}

/// The side of the matrices that [`chained`] pads its operands to.
pub const SIDE: usize = 32;

/// `out = (a b) c` plus each element's row, less its column. The first product never leaves the registers.
#[kernel(threads = 32, instances(<f16>, <bf16>, <f32>, <f64>))]
pub fn chained<T: Factor + Float<Wide = <T as Factor>::Sum>>(
    a: View<T, (Row, Inner)>,
    b: View<T, (Inner, Middle)>,
    c: View<T, (Middle, Col)>,
    out: TileMut<T::Wide, (Row, Col), Tile2<SIDE, SIDE>>,
    room: SharedSlice<T>,
) {
    let len = SliceStream::<T, SIDE, SIDE, 32>::LEN;
    let mut a = SliceStream::<T, SIDE, SIDE, 32>::new(a);
    let mut b = SliceStream::<T, SIDE, SIDE, 32>::new(b.transposed());
    let mut c = SliceStream::<T, SIDE, SIDE, 32>::new(c.transposed());
    a.copy_next(room, 0);
    b.copy_next(room, len);
    c.copy_next(room, 2 * len);
    pipeline::commit();
    pipeline::wait::<0>();
    block::sync();

    let (a, b, c) =
        (a.slice(room, 0), b.slice(room, len).transposed(), c.slice(room, 2 * len).transposed());
    let (mut first, mut second) = (Accumulator::<_, 2, 4>::zero(), Accumulator::<_, 2, 4>::zero());
    unroll!(step in 0..SIDE / T::DEPTH => {
        let k = step * T::DEPTH;
        first.add_product(&FragmentA::load(a, 0, k), &FragmentB::load(b, k, 0));
    });
    unroll!(step in 0..SIDE / T::DEPTH => {
        second.add_product_rounded(&first.to_fragment::<T>(step), &FragmentB::load(c, step * T::DEPTH, 0));
    });
    second.for_each(|sum, [i, j]| {
        if out.contains((Row(i), Col(j))) {
            out.set((Row(i), Col(j)), sum + T::Wide::from_f64(i as f64 - j as f64));
        }
    });
}

/// Multiplies a tile of ones by its part from `corner` on, and makes mistake number `mistake`, or none for 0.
#[kernel(threads = 32)]
pub fn misused(
    mistake: u32,
    corner: usize,
    out: TileMut<f32, (Row, Col), Tile2<16, 8>>,
    tile: Shared<[[f16; 16]; 16]>,
) {
    for place in block::share(256) {
        tile.at(place / 16).at(place % 16).set(f16::ONE);
    }
    if mistake != 1 {
        block::sync();
    }
    let matrix = SharedMatrix::<_, 16, 16>::new(tile);
    let a = FragmentA::load(matrix, 0, 0); // [left fragment]
    let b = FragmentB::load(matrix, 0, corner); // [right fragment]
    if mistake == 2 && warp::lane() == 7 {
        return;
    }
    let mut sums = Accumulator::<f32, 1, 1>::zero();
    sums.add_product(&a, &b); // [warp product]
    sums.for_each(|sum, [i, j]| out.set((Row(i), Col(j)), sum));
}
