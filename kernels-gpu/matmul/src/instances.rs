//! The instances of the matmul kernels. Each kernel's page explains its parameters.
//!
//! Speeds are measured on an H200, as multiples of the peak rate of plain multiply-adds.

inbounds_device::instances! {
    /// `ALONE` is a tile's speed with one block on a multiprocessor, and `FULL` with all `BLOCKS`.
    pub gemm = [
        { T: f32 } * [{ L: Aligned }, { L: Strided }] * [
            { BM: 128, BN: 256, BK: 8, TM: 8, TN: 16, THREADS: 256, BLOCKS: 1, SPREAD: 1, ALONE: 0.80, FULL: 0.80 },
            { BM: 128, BN: 128, BK: 8, TM: 8, TN: 16, THREADS: 128, BLOCKS: 2, SPREAD: 4, ALONE: 0.70, FULL: 0.76 },
            { BM: 128, BN: 64, BK: 16, TM: 8, TN: 8, THREADS: 128, BLOCKS: 3, SPREAD: 4, ALONE: 0.62, FULL: 0.74 },
            { BM: 64, BN: 32, BK: 32, TM: 4, TN: 4, THREADS: 128, BLOCKS: 4, SPREAD: 1, ALONE: 0.40, FULL: 0.53 },
        ],
        { T: f64 } * [{ L: Aligned }, { L: Strided }] * [
            { BM: 128, BN: 128, BK: 8, TM: 8, TN: 8, THREADS: 256, BLOCKS: 1, SPREAD: 1, ALONE: 0.79, FULL: 0.79 },
            { BM: 64, BN: 32, BK: 8, TM: 4, TN: 4, THREADS: 128, BLOCKS: 3, SPREAD: 1, ALONE: 0.40, FULL: 0.52 },
        ],
        // The split-K partial sums of these come from the `f32` rows of the same tile.
        [{ T: bf16 }, { T: f16 }] * { L: Strided } * [
            { BM: 128, BN: 64, BK: 16, TM: 8, TN: 8, THREADS: 128, BLOCKS: 3, SPREAD: 4, ALONE: 0.62, FULL: 0.74 },
        ],
    ];

    /// Each reads `T` and writes `O`. Split-K partial sums come from the row that writes `f32`.
    pub tensor_gemm = [
        [{ T: bf16, O: bf16 }, { T: bf16, O: f32 }, { T: f16, O: f16 }, { T: f16, O: f32 }] * { PARTS: 1 } * [
            { BM: 128, BN: 256, STAGES: 4, SPEED: 12.0 },
            { BM: 128, BN: 128, STAGES: 6, SPEED: 10.5 },
            { BM: 64, BN: 128, STAGES: 8, SPEED: 7.5 },
        ],
        { T: f32, O: f32, PARTS: 1 } * [
            { BM: 128, BN: 256, STAGES: 4, SPEED: 6.0 },
            { BM: 128, BN: 128, STAGES: 6, SPEED: 5.25 },
            { BM: 64, BN: 128, STAGES: 8, SPEED: 3.75 },
        ],
        { T: bf16, O: f32, PARTS: 3 } * [
            { BM: 128, BN: 128, STAGES: 6, SPEED: 1.8 },
            { BM: 64, BN: 128, STAGES: 8, SPEED: 1.5 },
        ],
    ];

    /// Each turns an `S` into `PARTS` of `T`.
    pub repack = [
        { S: f32, T: bf16, PARTS: 3 },
        { S: f32, T: bf16, PARTS: 1 },
        { S: bf16, T: f32, PARTS: 1 },
        { S: f16, T: f32, PARTS: 1 },
    ];
}
