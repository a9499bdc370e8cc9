//! The instances of the kernels, for samples whose parts are `T`. Each kernel's page explains its parameters.

inbounds_device::instances! {
    /// For Capon, and for IAA on any geometry. `SMALL` blocks share an SM, so that one's factorisation
    /// overlaps another's products.
    pub cholesky = [{ T: f32 }, { T: f64 }] * [
        { THREADS: 96, BLOCKS: 4, ON_CHIP: true, SMALL: true },
        { THREADS: 384, BLOCKS: 1, ON_CHIP: true, SMALL: false },
        { THREADS: 256, BLOCKS: 1, ON_CHIP: false, SMALL: false },
    ];

    /// For IAA on a uniform linear array. A bin has one warp or six.
    pub toeplitz = [{ T: f32 }, { T: f64 }] * [
        { THREADS: 32, BLOCKS: 12, LONG: false },
        { THREADS: 192, BLOCKS: 2, LONG: false },
        { THREADS: 32, BLOCKS: 8, LONG: true },
        { THREADS: 192, BLOCKS: 1, LONG: true },
    ];

    /// For IAA by matrix products, with up to `CHANNELS`. A thread holds a tile of the covariance's lower triangle.
    pub sweep = [
        { THREADS: 32, BLOCKS: 16, TILE: 3, CHANNELS: 21 },
        { THREADS: 32, BLOCKS: 8, TILE: 5, CHANNELS: 35 },
        { THREADS: 128, BLOCKS: 2, TILE: 5, CHANNELS: 75 },
    ];

    /// For the FFT, in blocks of at least `FROM` points. So few of the largest fit an SM that each needs more threads.
    pub fft = [
        { T: f32, THREADS: 256, BLOCKS: 3, PLAIN: true, FROM: 5200 },
        { T: f32, THREADS: 128, BLOCKS: 6, PLAIN: true, FROM: 0 },
        { T: f32, THREADS: 128, BLOCKS: 4, PLAIN: false, FROM: 0 },
        { T: f64, THREADS: 128, BLOCKS: 3, PLAIN: true, FROM: 0 },
        { T: f64, THREADS: 128, BLOCKS: 3, PLAIN: false, FROM: 0 },
    ];
}
