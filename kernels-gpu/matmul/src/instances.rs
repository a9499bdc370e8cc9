//! The instances of the matmul kernels. Each kernel's page explains its parameters.
//!
//! `COST` is a tile's row of the planner's model, as `bench/tune.py` fits it to an H200.

inbounds_device::instances! {
    /// The split-K partial sums of `bf16` come from the `f32` row of the same tile.
    pub gemm = [
        { T: f32 } * [{ L: Aligned }, { L: Strided }] * [
            { BM: 128, BN: 256, BK: 8, TM: 8, TN: 16, THREADS: 256, BLOCKS: 1, SPREAD: 1, COST: [6.4, 0.76, 6.90, 0.76] },
            { BM: 128, BN: 128, BK: 8, TM: 8, TN: 16, THREADS: 128, BLOCKS: 2, SPREAD: 4, COST: [9.5, 0.68, 3.06, 0.72] },
            { BM: 128, BN: 64, BK: 16, TM: 8, TN: 8, THREADS: 128, BLOCKS: 3, SPREAD: 4, COST: [7.5, 0.66, 1.26, 0.74] },
            { BM: 64, BN: 32, BK: 32, TM: 4, TN: 4, THREADS: 128, BLOCKS: 4, SPREAD: 1, COST: [6.2, 0.44, 0.44, 0.53] },
        ],
        { T: f64 } * [{ L: Aligned }, { L: Strided }] * [
            { BM: 128, BN: 128, BK: 8, TM: 8, TN: 8, THREADS: 256, BLOCKS: 1, SPREAD: 1, COST: [4.9, 0.75, 6.32, 0.75] },
            { BM: 64, BN: 32, BK: 8, TM: 4, TN: 4, THREADS: 128, BLOCKS: 3, SPREAD: 1, COST: [6.0, 0.34, 0.39, 0.57] },
        ],
        [{ T: bf16 }] * { L: Strided } * [
            { BM: 128, BN: 64, BK: 16, TM: 8, TN: 8, THREADS: 128, BLOCKS: 3, SPREAD: 4, COST: [7.5, 0.66, 1.26, 0.74] },
        ],
        [{ T: Complex<f32> }, { T: Complex<f64> }] * { L: Strided } * [
            { BM: 64, BN: 32, BK: 8, TM: 4, TN: 4, THREADS: 128, BLOCKS: 2, SPREAD: 1, COST: [5.6, 0.52, 0.39, 0.62] },
        ],
    ];

    /// Each reads `T`, multiplies it as `F`, and writes `O`.
    pub mma_gemm = [
        { T: bf16, F: bf16, O: bf16, PARTS: 1, RUN: 8 } * [
            { BM: 128, BN: 256, BK: 64, TM: 4, TN: 8, K_GROUPS: 1, THREADS: 256, STAGES: 3, BLOCKS: 1, COST: [4.7, 0.39, 4.04, 0.39] },
            { BM: 64, BN: 64, BK: 64, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.5, 0.18, 0.75, 0.27] },
            { BM: 32, BN: 128, BK: 64, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.3, 0.16, 1.01, 0.23] },
            { BM: 32, BN: 32, BK: 128, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.1, 0.08, 0.87, 0.12] },
        ],
        [{ T: bf16, F: bf16, O: bf16 }, { T: f16, F: f16, O: f16 }] * { PARTS: 1, RUN: 8 } * [
            { BM: 128, BN: 128, BK: 64, TM: 4, TN: 8, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [5.5, 0.24, 1.69, 0.42] },
            { BM: 128, BN: 64, BK: 64, TM: 4, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [5.8, 0.15, 0.91, 0.28] },
            { BM: 16, BN: 64, BK: 128, TM: 1, TN: 4, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.1, 0.08, 0.93, 0.11] },
            { BM: 64, BN: 16, BK: 128, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.2, 0.08, 0.99, 0.13] },
        ],
        { T: bf16, F: bf16, O: f32, PARTS: 1, RUN: 4 } * [
            { BM: 128, BN: 128, BK: 64, TM: 4, TN: 8, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [5.5, 0.24, 1.69, 0.42] },
            { BM: 64, BN: 64, BK: 64, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.5, 0.18, 0.75, 0.27] },
        ],
        { T: bf16, F: bf16, O: f32, PARTS: 3, RUN: 4 } * [
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 2, COST: [3.8, 0.23, 0.90, 0.37] },
        ],
        { T: f32, F: f32, O: f32, PARTS: 1, RUN: 4 } * [
            { BM: 128, BN: 128, BK: 32, TM: 4, TN: 8, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [4.5, 0.20, 2.30, 0.35] },
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.3, 0.11, 0.66, 0.23] },
            { BM: 32, BN: 128, BK: 32, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [4.8, 0.11, 1.04, 0.19] },
            { BM: 128, BN: 32, BK: 32, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.0, 0.11, 1.02, 0.16] },
            { BM: 16, BN: 64, BK: 64, TM: 1, TN: 4, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [4.9, 0.06, 0.81, 0.10] },
            { BM: 64, BN: 16, BK: 64, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [5.1, 0.07, 0.86, 0.10] },
            { BM: 32, BN: 32, BK: 64, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [4.9, 0.07, 0.81, 0.12] },
        ],
        { T: f32, F: f64, O: f32, PARTS: 1, RUN: 4 } * [
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [6.2, 0.52, 0.39, 0.86] },
            { BM: 64, BN: 64, BK: 16, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.8, 0.47, 0.46, 0.84] },
            { BM: 32, BN: 64, BK: 32, TM: 2, TN: 2, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [6.0, 0.45, 0.31, 0.82] },
            { BM: 16, BN: 64, BK: 64, TM: 1, TN: 4, K_GROUPS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [6.1, 0.36, 0.44, 0.70] },
            { BM: 64, BN: 16, BK: 64, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.9, 0.38, 0.50, 0.63] },
            { BM: 32, BN: 32, BK: 64, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [6.0, 0.42, 0.44, 0.77] },
        ],
        { T: f64, F: f64, O: f64, PARTS: 1, RUN: 2 } * [
            { BM: 128, BN: 64, BK: 32, TM: 4, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [5.9, 0.61, 1.49, 0.85] },
            { BM: 64, BN: 32, BK: 32, TM: 2, TN: 2, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 4, COST: [6.2, 0.27, 0.40, 0.74] },
            { BM: 32, BN: 32, BK: 32, TM: 1, TN: 2, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 4, COST: [5.8, 0.30, 0.30, 0.55] },
            { BM: 64, BN: 64, BK: 16, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.9, 0.45, 0.59, 0.81] },
            { BM: 64, BN: 64, BK: 32, TM: 2, TN: 4, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 3, COST: [5.8, 0.45, 0.71, 0.84] },
            { BM: 32, BN: 64, BK: 16, TM: 2, TN: 2, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 4, COST: [5.9, 0.28, 0.38, 0.72] },
            { BM: 16, BN: 64, BK: 32, TM: 1, TN: 4, K_GROUPS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.8, 0.27, 0.51, 0.61] },
            { BM: 64, BN: 16, BK: 32, TM: 2, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.6, 0.26, 0.51, 0.55] },
            { BM: 16, BN: 16, BK: 64, TM: 1, TN: 2, K_GROUPS: 4, THREADS: 128, STAGES: 3, BLOCKS: 3, COST: [5.9, 0.15, 0.50, 0.40] },
        ],
        { T: Complex<f32>, F: f64, O: Complex<f32>, PARTS: 1, RUN: 2 } * [
            { BM: 64, BN: 32, BK: 32, TM: 2, TN: 2, K_GROUPS: 1, THREADS: 128, STAGES: 3, BLOCKS: 2, COST: [5.9, 0.57, 0.41, 0.85] },
            { BM: 32, BN: 16, BK: 32, TM: 1, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 3, COST: [7.4, 0.41, 0.39, 0.81] },
        ],
        { T: Complex<f64>, F: f64, O: Complex<f64>, PARTS: 1, RUN: 1 } * [
            { BM: 64, BN: 32, BK: 32, TM: 2, TN: 2, K_GROUPS: 1, THREADS: 128, STAGES: 2, BLOCKS: 2, COST: [7.7, 0.52, 0.38, 0.75] },
            { BM: 32, BN: 16, BK: 16, TM: 1, TN: 2, K_GROUPS: 2, THREADS: 128, STAGES: 4, BLOCKS: 2, COST: [8.0, 0.32, 0.47, 0.81] },
        ],
    ];

    /// Each reads `T` and writes `O`. Split-K partial sums come from the row that writes `f32`.
    pub tensor_gemm = [
        [{ T: bf16, O: bf16 }, { T: bf16, O: f32 }, { T: f16, O: f16 }, { T: f16, O: f32 }] * { PARTS: 1 } * [
            { BM: 128, BN: 256, STAGES: 4, COST: [6.8, 0.88, 1.91, 0.88] },
            { BM: 128, BN: 192, STAGES: 4, COST: [6.2, 0.84, 1.52, 0.84] },
            { BM: 128, BN: 128, STAGES: 6, COST: [6.2, 0.81, 1.12, 0.81] },
            { BM: 128, BN: 64, STAGES: 8, COST: [5.7, 0.55, 0.77, 0.55] },
            { BM: 64, BN: 128, STAGES: 8, COST: [6.2, 0.65, 0.76, 0.65] },
            { BM: 64, BN: 64, STAGES: 12, COST: [6.1, 0.42, 0.51, 0.42] },
        ],
        { T: f32, O: f32, PARTS: 1 } * [
            { BM: 128, BN: 256, STAGES: 4, COST: [5.4, 0.73, 2.36, 0.73] },
            { BM: 128, BN: 192, STAGES: 4, COST: [5.7, 0.73, 1.92, 0.73] },
            { BM: 128, BN: 128, STAGES: 6, COST: [6.0, 0.70, 1.12, 0.70] },
            { BM: 64, BN: 64, STAGES: 12, COST: [5.7, 0.40, 0.53, 0.40] },
        ],
        { T: bf16, O: f32, PARTS: 3 } * [
            { BM: 128, BN: 128, STAGES: 6, COST: [4.1, 0.87, 2.07, 0.87] },
            { BM: 64, BN: 128, STAGES: 8, COST: [4.8, 0.85, 1.64, 0.85] },
        ],
    ];

    /// For small matrices.
    pub small_gemm = [
        [{ T: bf16 }, { T: f16 }, { T: f32 }, { T: f64 }, { T: Complex<f32> }, { T: Complex<f64> }] * { L: Strided },
        [{ T: f32 }, { T: f64 }] * { L: Aligned },
    ];

    /// For each type, the first row suits many split-K ranges, and the second large results.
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
