//! Replaces the crate with which the build scripts of `cust` and `cust_raw` look for a CUDA toolkit, and fail
//! without one.
//!
//! `inbounds-runtime` defines each driver function that it calls through `cust`, so there is nothing to link with.

/// Links nothing.
pub fn include_cuda() {
    println!("cargo:rerun-if-changed=build.rs");
}
