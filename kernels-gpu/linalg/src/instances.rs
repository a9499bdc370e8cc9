//! The instances of the LU kernels. Each kernel's page explains its parameters.
//!
//! A batch goes to the first row of its type, down this page, that takes its matrices.

inbounds_device::instances! {
    /// For matrices of up to [`tiny::SIZE`](crate::tiny::SIZE) rows.
    pub tiny = [
        { T: f32, VECTOR: 4, PITCH: 1, BLOCKS: 10 },
        { T: f64, VECTOR: 2, PITCH: 3, BLOCKS: 8 },
        { T: Complex<f32>, VECTOR: 2, PITCH: 3, BLOCKS: 8 },
        { T: Complex<f64>, VECTOR: 1, PITCH: 5, BLOCKS: 6 },
    ];

    /// For up to `SIZE` rows.
    pub small = [
        { T: f32, VECTOR: 4 } * [
            { SIZE: 8, RUNS: 2, PITCH: 3, LANES: 4, ROWS: 2, PER_WARP: 8, BLOCKS: 12 },
            { SIZE: 12, RUNS: 3, PITCH: 3, LANES: 4, ROWS: 3, PER_WARP: 8, BLOCKS: 8 },
            { SIZE: 16, RUNS: 4, PITCH: 5, LANES: 8, ROWS: 2, PER_WARP: 4, BLOCKS: 10 },
            { SIZE: 20, RUNS: 4, PITCH: 5, LANES: 8, ROWS: 2, PER_WARP: 4, BLOCKS: 8 },
            { SIZE: 32, RUNS: 8, PITCH: 9, LANES: 16, ROWS: 2, PER_WARP: 2, BLOCKS: 8 },
            { SIZE: 40, RUNS: 8, PITCH: 11, LANES: 16, ROWS: 2, PER_WARP: 2, BLOCKS: 6 },
            { SIZE: 64, RUNS: 16, PITCH: 19, LANES: 32, ROWS: 2, PER_WARP: 1, BLOCKS: 4 },
        ],
        { T: f64, VECTOR: 2 } * [
            { SIZE: 8, RUNS: 4, PITCH: 5, LANES: 4, ROWS: 2, PER_WARP: 8, BLOCKS: 8 },
            { SIZE: 12, RUNS: 6, PITCH: 7, LANES: 4, ROWS: 3, PER_WARP: 8, BLOCKS: 6 },
            { SIZE: 16, RUNS: 8, PITCH: 9, LANES: 8, ROWS: 2, PER_WARP: 4, BLOCKS: 6 },
            { SIZE: 20, RUNS: 8, PITCH: 11, LANES: 8, ROWS: 2, PER_WARP: 4, BLOCKS: 6 },
            { SIZE: 32, RUNS: 16, PITCH: 19, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 8 },
            { SIZE: 40, RUNS: 16, PITCH: 23, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 6 },
            { SIZE: 56, RUNS: 16, PITCH: 31, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 4 },
        ],
        { T: Complex<f32>, VECTOR: 2 } * [
            { SIZE: 8, RUNS: 4, PITCH: 5, LANES: 4, ROWS: 2, PER_WARP: 8, BLOCKS: 10 },
            { SIZE: 16, RUNS: 8, PITCH: 9, LANES: 8, ROWS: 2, PER_WARP: 4, BLOCKS: 8 },
            { SIZE: 20, RUNS: 8, PITCH: 11, LANES: 8, ROWS: 2, PER_WARP: 4, BLOCKS: 6 },
            { SIZE: 32, RUNS: 16, PITCH: 19, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 8 },
            { SIZE: 40, RUNS: 16, PITCH: 23, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 6 },
            { SIZE: 56, RUNS: 16, PITCH: 31, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 4 },
        ],
        { T: Complex<f64>, VECTOR: 1 } * [
            { SIZE: 8, RUNS: 8, PITCH: 9, LANES: 8, ROWS: 1, PER_WARP: 4, BLOCKS: 10 },
            { SIZE: 16, RUNS: 16, PITCH: 19, LANES: 16, ROWS: 1, PER_WARP: 2, BLOCKS: 4 },
            { SIZE: 20, RUNS: 16, PITCH: 23, LANES: 16, ROWS: 1, PER_WARP: 2, BLOCKS: 4 },
            { SIZE: 32, RUNS: 32, PITCH: 35, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 4 },
            { SIZE: 40, RUNS: 32, PITCH: 43, LANES: 32, ROWS: 1, PER_WARP: 1, BLOCKS: 4 },
        ],
    ];

    /// For up to `THREADS` rows.
    pub blocked = [
        { T: f32, VECTOR: 4 } * [
            { THREADS: 128, PANEL: 16, BLOCKS: 5, ON_CHIP: true },
            { THREADS: 256, PANEL: 16, BLOCKS: 3, ON_CHIP: false },
        ],
        { T: f64, VECTOR: 2 } * [
            { THREADS: 128, PANEL: 16, BLOCKS: 4, ON_CHIP: true },
            { THREADS: 256, PANEL: 16, BLOCKS: 2, ON_CHIP: false },
        ],
        { T: Complex<f32>, VECTOR: 2 } * [
            { THREADS: 128, PANEL: 8, BLOCKS: 4, ON_CHIP: true },
            { THREADS: 256, PANEL: 8, BLOCKS: 2, ON_CHIP: false },
        ],
        { T: Complex<f64>, VECTOR: 1 } * [
            { THREADS: 128, PANEL: 8, BLOCKS: 4, ON_CHIP: true },
            { THREADS: 256, PANEL: 8, BLOCKS: 2, ON_CHIP: false },
        ],
    ];
}
