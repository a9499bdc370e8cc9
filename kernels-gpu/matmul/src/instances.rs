//! The instances of the matmul kernels. Each kernel's page explains its parameters.
//!
//! `COST` is a tile's row of the planner's model, as `bench/tune.py` fits it to an H100.

inbounds_device::instances! {
    /// The split-K partial sums of `bf16` come from the `f32` row of the same tile.
    pub gemm = [
        { T: f32 } * [{ L: Aligned }, { L: Strided }] * [
            { BM: 128, BN: 256, BK: 8, TM: 8, TN: 16, THREADS: 256, BLOCKS: 1, SPREAD: 1, COST: [5.0, 0.80, 2.0, 0.80] },
            { BM: 128, BN: 128, BK: 8, TM: 8, TN: 16, THREADS: 128, BLOCKS: 2, SPREAD: 4, COST: [4.0, 0.70, 1.0, 0.76] },
            { BM: 128, BN: 64, BK: 16, TM: 8, TN: 8, THREADS: 128, BLOCKS: 3, SPREAD: 4, COST: [3.0, 0.62, 0.5, 0.74] },
            { BM: 64, BN: 32, BK: 32, TM: 4, TN: 4, THREADS: 128, BLOCKS: 4, SPREAD: 1, COST: [2.5, 0.40, 0.3, 0.53] },
        ],
        { T: f64 } * [{ L: Aligned }, { L: Strided }] * [
            { BM: 128, BN: 128, BK: 8, TM: 8, TN: 8, THREADS: 256, BLOCKS: 1, SPREAD: 1, COST: [5.0, 0.79, 2.0, 0.79] },
            { BM: 64, BN: 32, BK: 8, TM: 4, TN: 4, THREADS: 128, BLOCKS: 3, SPREAD: 1, COST: [2.5, 0.40, 0.3, 0.52] },
        ],
        [{ T: bf16 }] * { L: Strided } * [
            { BM: 128, BN: 64, BK: 16, TM: 8, TN: 8, THREADS: 128, BLOCKS: 3, SPREAD: 4, COST: [3.0, 0.62, 0.5, 0.74] },
        ],
        [{ T: Complex<f32> }, { T: Complex<f64> }] * { L: Strided } * [
            { BM: 64, BN: 32, BK: 8, TM: 4, TN: 4, THREADS: 128, BLOCKS: 2, SPREAD: 1, COST: [2.5, 0.55, 0.3, 0.70] },
        ],
    ];

    /// Each reads `T`, multiplies it as `F`, and writes `O`.
    pub mma_gemm = [
        { T: bf16, F: bf16, O: bf16, PARTS: 1, RUN: 8 } * [
            { BM: 128, BN: 256, BK: 64, TM: 4, TN: 8, LAYERS: 1, THREADS: 256, STAGES: 3, BLOCKS: 1, COST: [4.0, 0.50, 2.0, 0.50] },
            { BM: 64, BN: 64, BK: 64, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.15, 0.4, 0.22] },
            { BM: 32, BN: 128, BK: 64, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.15, 0.4, 0.22] },
            { BM: 32, BN: 32, BK: 128, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.08, 0.3, 0.11] },
        ],
        [{ T: bf16, F: bf16, O: bf16 }, { T: f16, F: f16, O: f16 }] * { PARTS: 1, RUN: 8 } * [
            { BM: 128, BN: 128, BK: 64, TM: 4, TN: 8, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [3.0, 0.30, 1.0, 0.42] },
            { BM: 128, BN: 64, BK: 32, TM: 4, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.5, 0.20, 0.6, 0.30] },
            { BM: 16, BN: 64, BK: 128, TM: 1, TN: 4, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.08, 0.3, 0.10] },
            { BM: 64, BN: 16, BK: 128, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.08, 0.3, 0.10] },
        ],
        { T: bf16, F: bf16, O: f32, PARTS: 1, RUN: 4 } * [
            { BM: 128, BN: 128, BK: 64, TM: 4, TN: 8, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [3.0, 0.30, 1.0, 0.42] },
            { BM: 64, BN: 64, BK: 64, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.15, 0.4, 0.22] },
        ],
        { T: bf16, F: bf16, O: f32, PARTS: 3, RUN: 4 } * [
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 2, COST: [2.5, 0.25, 0.5, 0.35] },
        ],
        { T: f32, F: f32, O: f32, PARTS: 1, RUN: 4 } * [
            { BM: 128, BN: 128, BK: 32, TM: 4, TN: 8, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [2.5, 0.30, 0.6, 0.42] },
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.15, 0.4, 0.22] },
            { BM: 32, BN: 128, BK: 32, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.15, 0.4, 0.22] },
            { BM: 128, BN: 32, BK: 32, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.15, 0.4, 0.22] },
            { BM: 16, BN: 64, BK: 64, TM: 1, TN: 4, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.08, 0.3, 0.10] },
            { BM: 64, BN: 16, BK: 64, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.08, 0.3, 0.10] },
            { BM: 32, BN: 32, BK: 64, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.08, 0.3, 0.11] },
        ],
        { T: f32, F: f64, O: f32, PARTS: 1, RUN: 4 } * [
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.55, 0.4, 0.78] },
            { BM: 64, BN: 64, BK: 16, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.55, 0.4, 0.78] },
            { BM: 32, BN: 64, BK: 32, TM: 2, TN: 2, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 4, COST: [2.0, 0.45, 0.3, 0.72] },
            { BM: 16, BN: 64, BK: 64, TM: 1, TN: 4, LAYERS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.40, 0.3, 0.55] },
            { BM: 64, BN: 16, BK: 64, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.40, 0.3, 0.55] },
            { BM: 32, BN: 32, BK: 64, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.40, 0.3, 0.55] },
        ],
        { T: f64, F: f64, O: f64, PARTS: 1, RUN: 2 } * [
            { BM: 128, BN: 64, BK: 32, TM: 4, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [2.5, 0.70, 0.8, 0.90] },
            { BM: 64, BN: 32, BK: 32, TM: 2, TN: 2, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 4, COST: [2.5, 0.50, 0.3, 0.75] },
            { BM: 32, BN: 32, BK: 32, TM: 1, TN: 2, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 4, COST: [2.5, 0.40, 0.2, 0.60] },
            { BM: 64, BN: 64, BK: 16, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.55, 0.5, 0.85] },
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 3, COST: [2.0, 0.55, 0.5, 0.85] },
            { BM: 32, BN: 64, BK: 16, TM: 2, TN: 2, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 4, COST: [2.0, 0.50, 0.3, 0.72] },
            { BM: 16, BN: 64, BK: 32, TM: 1, TN: 4, LAYERS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.30, 0.3, 0.45] },
            { BM: 64, BN: 16, BK: 32, TM: 2, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.30, 0.3, 0.45] },
            { BM: 16, BN: 16, BK: 64, TM: 1, TN: 2, LAYERS: 4, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [2.0, 0.20, 0.3, 0.25] },
        ],
        { T: Complex<f32>, F: f64, O: Complex<f32>, PARTS: 1, RUN: 2 } * [
            { BM: 64, BN: 32, BK: 32, TM: 2, TN: 2, LAYERS: 1, THREADS: 128, STAGES: 3, BLOCKS: 2, COST: [2.5, 0.75, 0.5, 0.88] },
            { BM: 32, BN: 16, BK: 32, TM: 1, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 3, COST: [2.0, 0.50, 0.3, 0.65] },
        ],
        { T: Complex<f64>, F: f64, O: Complex<f64>, PARTS: 1, RUN: 1 } * [
            { BM: 64, BN: 32, BK: 32, TM: 2, TN: 2, LAYERS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [2.5, 0.75, 0.8, 0.90] },
            { BM: 32, BN: 16, BK: 16, TM: 1, TN: 2, LAYERS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [2.0, 0.50, 0.3, 0.65] },
        ],
    ];

    /// Each reads `T` and writes `O`. Split-K partial sums come from the row that writes `f32`.
    pub tensor_gemm = [
        [{ T: bf16, O: bf16 }, { T: bf16, O: f32 }, { T: f16, O: f16 }, { T: f16, O: f32 }] * { PARTS: 1 } * [
            { BM: 128, BN: 256, STAGES: 4, COST: [4.0, 0.76, 0.7, 0.76] },
            { BM: 128, BN: 192, STAGES: 4, COST: [4.0, 0.74, 0.6, 0.74] },
            { BM: 128, BN: 128, STAGES: 6, COST: [3.5, 0.66, 0.4, 0.66] },
            { BM: 128, BN: 64, STAGES: 8, COST: [3.0, 0.48, 0.3, 0.48] },
            { BM: 64, BN: 128, STAGES: 8, COST: [3.0, 0.47, 0.3, 0.47] },
            { BM: 64, BN: 64, STAGES: 12, COST: [3.0, 0.30, 0.3, 0.30] },
        ],
        { T: f32, O: f32, PARTS: 1 } * [
            { BM: 128, BN: 256, STAGES: 4, COST: [5.0, 0.76, 1.5, 0.76] },
            { BM: 128, BN: 192, STAGES: 4, COST: [4.5, 0.74, 1.2, 0.74] },
            { BM: 128, BN: 128, STAGES: 6, COST: [4.0, 0.66, 0.6, 0.66] },
            { BM: 64, BN: 64, STAGES: 12, COST: [3.0, 0.30, 0.3, 0.30] },
        ],
        { T: bf16, O: f32, PARTS: 3 } * [
            { BM: 128, BN: 128, STAGES: 6, COST: [4.0, 0.68, 1.0, 0.68] },
            { BM: 64, BN: 128, STAGES: 8, COST: [3.5, 0.56, 0.8, 0.56] },
        ],
    ];

    /// For small matrices.
    pub small_gemm = [
        [{ T: bf16 }, { T: f16 }, { T: f32 }, { T: f64 }, { T: Complex<f32> }, { T: Complex<f64> }] * { L: Strided },
        [{ T: f32 }, { T: f64 }] * { L: Aligned },
    ];

    /// The first of each type is for many parts, and the second for large results.
    pub sum_splits = [{ T: bf16 }, { T: f16 }, { T: f32 }, { T: f64 }, { T: Complex<f32> }, { T: Complex<f64> }] * [
        { RUN: 1, BATCH: 32 },
        { RUN: 4, BATCH: 4 },
    ];

    /// Each turns an `S` into `PARTS` of `T`.
    pub repack = [
        { S: f32, T: bf16, PARTS: 3 },
        { S: f32, T: bf16, PARTS: 1 },
        { S: bf16, T: f32, PARTS: 1 },
    ];
}
