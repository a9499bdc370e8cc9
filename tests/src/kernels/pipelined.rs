//! Kernels on Hopper's tensor cores, right and wrong.
#![allow(unsafe_code, reason = "`Pipeline::start` is `unsafe`")]

use inbounds_device::hopper::{BulkView, Factor, Pipeline, Sums, TileQueue};
use inbounds_device::prelude::*;

axes! {
    /// The matrices of a stack.
    pub Batch,
    /// The rows of A.
    pub M,
    /// The columns of the result.
    pub N,
    /// The inner axis.
    pub K,
}

/// `out[b] = a[b] w[b]^T`, and its `positive` part, on a tile that no shipped kernel has.
#[kernel(hopper, threads = 256)]
pub fn batched_product(
    a: BulkView<bf16, (Batch, M, K)>,
    w: BulkView<bf16, (Batch, N, K)>,
    out: TileQueue<f32, (Batch, M, N), 64, 256>,
    positive: TileQueue<f32, (Batch, M, N), 64, 256>,
    pipeline: Pipeline<bf16, 64, 256, 2>,
) {
    let slices = || (0..a.shape().2.0).step_by(bf16::DEPTH).map(K);
    // SAFETY: all threads come here, and the warpgroup takes and releases each slice in turn.
    unsafe { pipeline.start() }.run(
        |ring| {
            for (batch, m, n) in out.tiles().map(|tile| tile.origin()) {
                slices().for_each(|k| ring.load(a, (batch, m, k), w, (batch, n, k)));
            }
        },
        |ring| {
            for (tile, other) in out.tiles().zip(positive.tiles()) {
                let mut sums = Sums::zero();
                for _ in slices() {
                    let stage = ring.take(a, w);
                    ring.add_product(&mut sums, stage.a, stage.w, 0..4);
                    ring.finish::<0>();
                    ring.release();
                }
                ring.store(tile.fill(sums.values()));
                ring.store(other.fill_positive(sums.values()));
            }
        },
    );
}

/// Takes four slices through a ring of two stages, and makes mistake number `mistake`.
#[kernel(hopper, threads = 256)]
pub fn out_of_step(
    mistake: u32,
    a: BulkView<bf16, (Batch, M, K)>,
    out: TileQueue<f32, (Batch, M, N), 64, 128>,
    pipeline: Pipeline<bf16, 64, 128, 2>,
) {
    let corner = (Batch(0), M(0), K(if mistake == 5 { 3 } else { 0 }));
    // SAFETY: all threads come here, each warpgroup keeps in step, and none releases more than it takes.
    let started = unsafe { pipeline.start() };
    started.run(
        |ring| {
            for _ in 0..4 {
                ring.load(a, corner, a, corner); // [load]
            }
        },
        |ring| {
            let mut sums = Sums::zero();
            let mut older = None;
            for slice in 0..4 {
                let stage = ring.take(a, a); // [take]
                // Slice 1 lay where slice 3 is on its way to.
                let stage = older.filter(|_| mistake == 1 && slice == 2).unwrap_or(stage);
                older = Some(stage);
                ring.add_product(&mut sums, stage.a, stage.w, 0..4); // [product]
                if mistake == 4 {
                    sums.values()[0][0] = 1.0; // [early sums]
                }
                if mistake != 2 {
                    ring.finish::<0>();
                }
                if mistake != 3 {
                    ring.release();
                }
            }
            ring.finish::<0>();
            for tile in out.tiles() {
                ring.store(tile.fill(sums.values()));
            }
        },
    );
}
