//! Compiles the benchmark's own kernels.

fn main() {
    // In the bundle, the program finds the shared library beside itself.
    if std::env::var_os("CARGO_FEATURE___DYLIB").is_some() {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,$ORIGIN");
    }
    inbounds_ptx_build::Builder::new("src/kernels/mod.rs").build();
}
