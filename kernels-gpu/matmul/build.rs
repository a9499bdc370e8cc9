//! Compiles this crate for the GPU.

fn main() {
    inbounds_ptx_build::Builder::new("src/lib.rs")
        .dependency(r#"bytemuck = { version = "1", features = ["derive"] }"#)
        .build();
}
