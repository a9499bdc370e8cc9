//! Compiles the two kernels that measure what the checks cost.

fn main() {
    inbounds_ptx_build::Builder::new("src/kernels/mod.rs").build();
}
