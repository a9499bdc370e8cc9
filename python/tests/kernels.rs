//! A kernel for each kind of parameter, and some with mistakes.

use inbounds::kernel::hopper::{BulkView, Factor, Pipeline, Sums, TileQueue};
use inbounds::kernel::prelude::*;

axes!(Bin, Batch, K);

#[kernel(threads = 64, instances(<f32>, <f64>))]
fn axpy<T: Real>(a: T, x: View<T, (Row, Col)>, y: TileMut<T, (Row, Col)>) {
    for cell in y.cells() {
        cell.set(a * x.get(cell.index()) + cell.get());
    }
}

#[kernel(threads = 64)]
fn multiply(x: View<f32, Row>, y: Option<View<f32, Row>>, out: TileMut<f32, Row>) {
    for cell in out.cells() {
        cell.set(x.get(cell.index()) * y.unwrap_or(x).get(cell.index()));
    }
}

#[kernel(threads = 32, instances(<2>, <3>))]
fn fill<const VALUE: u32>(out: TileMut<u32, Row>) {
    out.cells().for_each(|cell| cell.set(VALUE));
}

#[kernel(threads = 32)]
fn number_tiles(out: TileMut<u32, (Row, Col)>) {
    out.cells().for_each(|cell| cell.set(block::index() as u32));
}

#[kernel(threads = 32)]
fn scalars(
    flag: bool,
    small: i8,
    size: usize,
    half: bf16,
    z: Complex<f32>,
    pair: ByValue<[f32; 2]>,
    out: TileMut<f32, Row, Tile1<6>>,
) {
    let values = [u8::from(flag).into(), small.into(), size as f32, half.widen(), z.im, pair.0[1]];
    out.cells().for_each(|cell| cell.set(values[cell.index().0]));
}

#[kernel(threads = 64)]
fn histogram(grid: Grid, x: View<u8, Row>, counts: AtomicView<u32, Bin>) {
    for i in grid.share(x.shape().0) {
        counts.fetch_add(Bin(x.get(Row(i)).into()), 1);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Point([f32; 3]);

#[kernel(threads = 32)]
fn rotate(points: TileMut<Point, Row>) {
    for cell in points.cells() {
        let Point([x, y, z]) = cell.get();
        cell.set(Point([y, z, x]));
    }
}

/// It has a race unless it `syncs`.
#[kernel(threads = 64)]
fn reverse(syncs: bool, x: TileMut<f32, Row, Tile1<64>>, held: SharedSlice<f32>) {
    held.at(thread::index()).set(x.get(Row(thread::index())));
    if syncs {
        block::sync();
    }
    x.set(Row(thread::index()), held.at(63 - thread::index()).get());
}

#[kernel(threads = 32)]
fn shifted(x: View<f32, Row>, shift: usize, out: TileMut<f32, Row>) {
    for cell in out.cells() {
        cell.set(x.get(cell.index() + shift)); // [shifted]
    }
}

/// Its time grows with `turns`.
#[kernel(threads = 32)]
fn dawdle(turns: u64, out: TileMut<u32, Row>) {
    for cell in out.cells() {
        cell.set((0..turns).fold(cell.get(), |x, _| x.wrapping_mul(x) ^ x >> 3 ^ 5));
    }
}

/// `out[b] = a[b] w[b]^T`.
#[kernel(hopper, threads = 256)]
fn product(
    a: BulkView<f16, (Batch, Row, K)>,
    w: BulkView<f16, (Batch, Col, K)>,
    out: TileQueue<f32, (Batch, Row, Col), 64, 128>,
    pipeline: Pipeline<f16, 64, 128, 2>,
) {
    let slices = || (0..a.shape().2.0).step_by(f16::DEPTH).map(K);
    // SAFETY: all threads come here, and the warpgroup takes and releases each slice in turn.
    unsafe { pipeline.start() }.run(
        |ring| {
            for (batch, m, n) in out.tiles().map(|tile| tile.origin()) {
                slices().for_each(|k| ring.load(a, (batch, m, k), w, (batch, n, k)));
            }
        },
        |ring| {
            for tile in out.tiles() {
                let mut sums = Sums::zero();
                for _ in slices() {
                    let stage = ring.take(a, w);
                    ring.add_product(&mut sums, stage.a, stage.w, 0..4);
                    ring.finish::<0>();
                    ring.release();
                }
                ring.store(tile.fill(sums.values()));
            }
        },
    );
}
