fn main() {
    inbounds_ptx_build::Builder::new("src/kernels/mod.rs").build();
}
