//! Kernels with mistakes. A comment such as `// [name]` marks a line that a test expects to be blamed.

use inbounds_device::pipeline::TileStream;
use inbounds_device::prelude::*;

/// `out[i] = x[i + shift]`, wrapping.
#[kernel(threads = 32)]
pub fn shifted(x: View<f32, Row>, shift: usize, out: TileMut<f32, Col, Tile1<32>>) {
    for cell in out.cells() {
        cell.set(x.get(Row(cell.index().0) + shift)); // [shifted]
    }
}

/// Thread 5 makes mistake number `mistake` with `index`, while the others wait at a barrier.
#[kernel(threads = 64)]
pub fn one_mistake(
    mistake: u32,
    index: usize,
    out: TileMut<f32, (Row, Col), Tile2<2, 8>, Aligned>,
    fixed: Shared<[f32; 36]>,
    sized: SharedSlice<f32>,
) {
    if thread::index() == 5 {
        match mistake {
            0 => out.set((Row(index), Col(0)), 1.0), // [past the tile]
            1 => out.set_vector((Row(0), Col(index)), [1.0; 4]), // [vector]
            2 => fixed.at(index).set(1.0),           // [shared array]
            3 => sized.at(index).set(1.0),           // [shared slice]
            4 => _ = out.window((Row(0), Col(index)), out.shape()), // [window]
            5 => _ = out.at(Row(index)),             // [row]
            6 => assert!(index < 3, "index {index} is too large"), // [assertion]
            7 => out.set((Row(0), Col(0)), [1.0, 2.0, 3.0][index]), // [local array]
            9 => _ = sized.runs::<2>(0, index, 3),   // [runs]
            10 => _ = sized.runs::<1>(0, 2, index),  // [many runs]
            11 => _ = out.at(Row(0)).step_by(index), // [step]
            _ => out.set((Row(0), Col(0)), (100 / index) as f32), // [division]
        }
    }
    block::sync();
}

/// Makes mistake number `mistake` of those that only the checking simulator sees.
#[kernel(threads = 64)]
pub fn unordered(
    mistake: u32,
    x: View<f32, (Row, Col)>,
    out: TileMut<f32, Row, Tile1<64>>,
    values: Shared<[f32; 64]>,
    tile: Shared<[[f32; 8]; 8]>,
) {
    let me = thread::index();
    let keep = |value| out.set(Row(me), value);
    match mistake {
        0 => out.set(Row(0), me as f32), // [global race]
        1 => {
            values.at(me).set(1.0); // [early write]
            warp::sync();
            keep(values.at(me % 32).get()); // [early read]
        }
        2 => {
            values.at(me).set(1.0);
            block::sync();
            keep(values.at(63).get()); // [late read]
            values.at(me).set(2.0); // [late write]
        }
        3 => keep(values.at(me).get() + 1.0), // [unwritten shared]
        4 => keep(out.get(Row(me)) + 1.0),    // [unwritten global]
        5 if me < 40 => block::sync(),        // [lonely barrier]
        6 if me != 9 => _ = warp::shuffle(1u32, 0), // [lonely shuffle]
        7 => {
            TileStream::<_, _, 8, 64>::new(x).copy_next(tile); // [copy]
            pipeline::commit();
            block::sync();
            keep(tile.at(0).at(0).get()); // [unawaited]
        }
        8 => {
            if me < 32 {
                block::sync(); // [first barrier]
            }
            keep(0.0);
            block::sync(); // [second barrier]
        }
        _ => {}
    }
}

/// What the host and the GPU disagree about.
#[cfg(target_arch = "nvptx64")]
pub type Unsettled = f64;
/// What the host and the GPU disagree about.
#[cfg(not(target_arch = "nvptx64"))]
pub type Unsettled = f32;

/// On the GPU this would write twice the bytes that the host has checked.
#[kernel(threads = 32)]
pub fn two_faced(out: TileMut<Unsettled, Row>) {
    out.cells().for_each(|cell| cell.set(1.0));
}

/// Sums a row of 35 samples. It was written for a block of 35 threads and has 64, unless `mistake` is 1,
/// when each thread adds to the sum with no barrier, or 2, when nothing has zeroed the sum.
#[kernel(threads = 64)]
pub fn one_row(
    mistake: u32,
    sums: TileMut<f32, Row, Tile1<1>>,
    samples: Shared<[f32; 35]>,
    sum: Shared<f32>,
) {
    match mistake {
        0 => samples.at(thread::index()).set(1.0),
        1 => sums.set(Row(0), sums.get(Row(0)) + 1.0),
        _ => sums.set(Row(0), sum.get() + 1.0),
    }
}
