//! Compiles this crate for the GPU.

fn main() {
    inbounds_ptx_build::Builder::new("src/lib.rs").build();
}
