//! Tells dependents where this crate's source is, so that it can be compiled again for the GPU.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=dir={}", std::env::var("CARGO_MANIFEST_DIR").expect("set by cargo"));
}
