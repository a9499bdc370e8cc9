//! Finds the GPU, and makes the `cuda` feature build without a CUDA toolkit.

use crate::{cargo, tools};
use anyhow::Result;
use libloading::Library;
use std::path::PathBuf;
use xshell::{Shell, cmd};

/// Whether an NVIDIA driver is installed and has a GPU.
pub(crate) fn gpu_present() -> bool {
    let probe = || -> Result<bool, libloading::Error> {
        let mut count = 0;
        // SAFETY: the driver is safe to load and is never unloaded, and these are its functions' types.
        unsafe {
            let driver = Box::leak(Box::new(Library::new("libcuda.so.1")?));
            let init = driver.get::<unsafe extern "C" fn(u32) -> i32>(b"cuInit")?;
            let get_count =
                driver.get::<unsafe extern "C" fn(*mut i32) -> i32>(b"cuDeviceGetCount")?;
            Ok(init(0) == 0 && get_count(&mut count) == 0 && count > 0)
        }
    };
    probe().unwrap_or(false)
}

/// Sets `sh` up to build with the `cuda` feature.
///
/// `cust` wants a `libcuda.so` to link against. This makes a stub, whose every function reports that it
/// is one. Programs then load the real driver, or the stub if the returned folder is on their path.
pub(crate) fn prepare(sh: &Shell) -> Result<PathBuf> {
    tools::rust_source(sh)?;
    let dir = cargo::target_dir(sh)?.join("tools/cuda-stub");
    let (linked, loaded) = (dir.join("lib64/libcuda.so"), dir.join("run/libcuda.so.1"));
    if !linked.exists() || !loaded.exists() {
        let bindings = sh.read_file(cargo::source_dir(sh, "cust_raw")?.join("src/cuda.rs"))?;
        let names = bindings.split("pub fn cu").skip(1).filter_map(|rest| rest.split_once('('));
        let stub =
            |(name, _)| format!("#[no_mangle] pub extern \"C\" fn cu{name}() -> u32 {{ 34 }}\n");
        let source = dir.join("cuda.rs");
        sh.write_file(&source, names.map(stub).collect::<String>())?;
        sh.create_dir(dir.join("lib64"))?;
        sh.create_dir(dir.join("run"))?;
        cmd!(
            sh,
            "rustc --crate-type cdylib -Clink-arg=-Wl,-soname,libcuda.so.1 {source} -o {linked}"
        )
        .quiet()
        .run()?;
        sh.copy_file(&linked, &loaded)?;
    }
    sh.set_var("CUDA_LIBRARY_PATH", &dir);
    Ok(dir.join("run"))
}
