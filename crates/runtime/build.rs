//! Passes on what `inbounds-device` tells its direct dependents, so that a crate with kernels needs to
//! depend on this one alone.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for (name, value) in std::env::vars_os() {
        let key = name.to_str().and_then(|name| name.strip_prefix("DEP_INBOUNDS_DEVICE_"));
        if let Some(key) = key {
            println!("cargo::metadata=device_{}={}", key.to_lowercase(), value.display());
        }
    }
}
