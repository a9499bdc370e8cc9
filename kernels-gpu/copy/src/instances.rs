//! The instances of the copy and scale kernels. Each kernel's page explains its parameters.

inbounds_device::instances! {
    /// By the size of `T`.
    pub direct = [
        { T: u8, STEPS: 32 },
        { T: u16, STEPS: 32 },
        { T: u32, STEPS: 32 },
        { T: u64, STEPS: 16 },
        { T: Wide, STEPS: 8 },
    ];

    /// By the size of `T`.
    pub rows = [{ T: u8, N: 16 }, { T: u16, N: 8 }];

    /// By the size of `T`, and the `N` of them in a word `W`.
    pub staged = [
        { T: u8, N: 1, W: u8, HELD: 32 },
        { T: u8, N: 4, W: u32, HELD: 32 },
        { T: u16, N: 1, W: u16, HELD: 22 },
        { T: u16, N: 2, W: u32, HELD: 32 },
        { T: u32, N: 1, W: u32, HELD: 32 },
        { T: u32, N: 2, W: u64, HELD: 16 },
        { T: u64, N: 1, W: u64, HELD: 16 },
        { T: Wide, N: 1, W: Wide, HELD: 8 },
    ];

    /// By the size of `T`.
    pub narrow = [{ T: u8, N: 4, DEPTH: 72, PITCH: 132 }, { T: u16, N: 2, DEPTH: 144, PITCH: 66 }];

    /// By the size of `T`.
    pub small = [{ T: u32 }, { T: u64 }];

    /// By the size of `T`.
    pub planes = [{ T: u8, N: 4, V: 16 }, { T: u16, N: 2, V: 8 }];

    /// One for each type.
    pub scale_into = [
        { T: f32, STEPS: 32 },
        { T: f64, STEPS: 16 },
        { T: Complex<f32>, STEPS: 16 },
        { T: Complex<f64>, STEPS: 8 },
    ];

    /// One for each type.
    pub scale_direct = [
        { T: f32, STEPS: 16 },
        { T: f64, STEPS: 8 },
        { T: Complex<f32>, STEPS: 8 },
        { T: Complex<f64>, STEPS: 4 },
    ];

    /// One for each type.
    pub scale_rows = [
        { T: f32, N: 4 },
        { T: f64, N: 2 },
        { T: Complex<f32>, N: 2 },
        { T: Complex<f64>, N: 1 },
    ];
}
