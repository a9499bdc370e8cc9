//! The instances of the beamforming kernels, for samples whose parts are `T`. Each kernel's page explains its
//! parameters.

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
}
