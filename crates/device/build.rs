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

    println!("cargo::rustc-check-cfg=cfg(sm_80)");
    let is_gpu = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "nvptx64");
    if is_gpu && env::var_os("CARGO_FEATURE___SM_80").is_some() {
        println!("cargo::rustc-cfg=sm_80");
    }
}
