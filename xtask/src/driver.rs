//! Runs the `cuda` build with no driver, and with drivers that cannot be used.

use crate::{cargo, cuda};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

/// A driver whose `cuInit` returns `CODE`, and which supports CUDA release `VERSION` and has no GPU.
const FAKE: &str = r#"
fn number(name: &str) -> u32 { std::env::var(name).unwrap().parse().unwrap() }
#[no_mangle] extern "C" fn cuInit(_: u32) -> u32 { number("CODE") }
#[no_mangle] extern "C" fn cuDriverGetVersion(out: &mut u32) -> u32 { *out = number("VERSION"); 0 }
#[no_mangle] extern "C" fn cuDeviceGetCount(out: &mut u32) -> u32 { *out = 0; 0 }
#[no_mangle] extern "C" fn cuGetErrorName(code: u32, out: &mut *const u8) -> u32 {
    if code == 46 { *out = b"CUDA_ERROR_DEVICE_UNAVAILABLE\0".as_ptr(); 0 } else { 1 }
}
"#;

/// `CODE` and `VERSION`, and why the command must then say that it uses the simulator.
const FAILURES: [([&str; 2], &str); 4] = [
    (["46", "13000"], "could not start: CUDA_ERROR_DEVICE_UNAVAILABLE (46)"),
    (["12345", "13000"], "could not start: an error that it does not name (12345)"),
    (["0", "11040"], "the driver supports CUDA 11.4"),
    (["0", "13000"], "the NVIDIA driver has no GPU"),
];

/// Builds the fake driver as `file`, with these options for rustc.
pub(crate) fn build_fake(sh: &Shell, file: &Path, options: &[&str]) -> Result<()> {
    let source = file.with_file_name("fake.rs");
    sh.write_file(&source, FAKE)?;
    Ok(cmd!(sh, "rustc --crate-type cdylib {options...} {source} -o {file}").quiet().run()?)
}

/// A folder that a build can take for a CUDA toolkit, whose `lib64` a program can take for the driver's.
pub(crate) fn fake_toolkit(sh: &Shell) -> Result<PathBuf> {
    let dir = cargo::target_dir(sh)?.join("tools/fake-cuda");
    let file = dir.join("lib64/libcuda.so");
    build_fake(sh, &file, &["-Clink-arg=-Wl,-soname,libcuda.so.1"])?;
    sh.copy_file(&file, file.with_extension("so.1"))?;
    Ok(dir)
}

/// Requires `inbounds` to run its example on the simulator, and to give `reason` for that.
pub(crate) fn falls_back(inbounds: Cmd<'_>, reason: &str) -> Result<()> {
    let output = inbounds.args(["matmul", "--device", "auto"]).quiet().ignore_status().output()?;
    let [printed, notes] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let is_right = printed.contains("within bounds")
        && notes.contains("using the simulator")
        && notes.contains(reason);
    ensure!(
        output.status.success() && is_right,
        "no fallback for {reason:?} in:\n{notes}{printed}"
    );
    Ok(())
}

/// The same for each way in which the fake driver fails, for an `inbounds` that finds it.
pub(crate) fn falls_back_from_fake<'a>(inbounds: impl Fn() -> Cmd<'a>) -> Result<()> {
    FAILURES.into_iter().try_for_each(|([code, version], reason)| {
        falls_back(inbounds().env("CODE", code).env("VERSION", version), reason)
    })
}

pub(crate) fn check(sh: &Shell) -> Result<()> {
    if !cfg!(target_os = "linux") {
        println!("skipped the fake drivers: they are found through Linux's LD_LIBRARY_PATH");
        return Ok(());
    }
    let (inbounds, fake) =
        (cargo::build_tested(sh)?.executable("inbounds")?, fake_toolkit(sh)?.join("lib64"));
    if !cuda::gpu_present() {
        falls_back(cmd!(sh, "{inbounds}"), "there is no usable NVIDIA GPU")?;
    }
    falls_back_from_fake(|| cmd!(sh, "{inbounds}").env("LD_LIBRARY_PATH", &fake))
}
