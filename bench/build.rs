//! Compiles the benchmark's own kernels.

fn main() {
    inbounds_ptx_build::Builder::new("src/kernels/mod.rs").build();
}
