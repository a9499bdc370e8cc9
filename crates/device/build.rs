//! Tells `inbounds-ptx-build`, in a dependent's build script, whether PTX is wanted and where the
//! device-side crates are. Cargo shows a crate's metadata only to its direct dependents.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=dir={}", env::var("CARGO_MANIFEST_DIR").expect("set by cargo"));
    for name in ["index", "macros", "sim"] {
        // The simulator is absent when this crate is itself built for the GPU.
        if let Ok(dir) = env::var(format!("DEP_INBOUNDS_{}_DIR", name.to_uppercase())) {
            println!("cargo::metadata={name}_dir={dir}");
        }
    }
    println!("cargo::metadata=ptx={}", env::var_os("CARGO_FEATURE_PTX").is_some());
}
