//! The instances of the kernels. Each kernel's page explains its parameters.

inbounds_device::instances! {
    /// For each type, the first row suits small networks on few samples.
    pub fused = [
        { T: f32, THREADS: 128 },
        { T: f32, THREADS: 512 },
        { T: f64, THREADS: 128 },
        { T: f64, THREADS: 256 },
    ];
}
