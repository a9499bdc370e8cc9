//! Compiles the test kernels for the GPU, as a user's crate would.

fn main() {
    inbounds_ptx_build::Builder::new("src/kernels.rs").build();
}
