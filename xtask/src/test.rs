//! `cargo xtask test`.

use crate::cuda::FEATURE as CUDA;
use crate::{cargo, check, cuda, driver, lint, ptx, python, released, tools, windows};
use anyhow::Result;
use xshell::{Shell, cmd};

pub(crate) const EXAMPLE: &str = "--manifest-path=examples/index-only/Cargo.toml";
pub(crate) const OWN_KERNELS: &str = "--manifest-path=examples/custom-kernel/Cargo.toml";
pub(crate) const GALLERY: &str = "--manifest-path=examples/gallery/Cargo.toml";

pub(crate) fn run(sh: &Shell) -> Result<()> {
    // What is built and where each step runs is decided here, not by the caller's environment.
    sh.set_var("INBOUNDS_DEVICE", "sim");
    sh.set_var("INBOUNDS_ARCH", "");
    sh.set_var(inbounds_ptx_build::ONLY_FOR, "");
    tools::rust_source(sh)?;
    lint::python(sh)?;
    lint::rust(sh)?;

    let target = cargo::target_dir(sh)?;
    cmd!(sh, "cargo test {EXAMPLE} --target-dir {target}/examples").run()?;
    cmd!(sh, "cargo test {OWN_KERNELS} --target-dir {target} -- --include-ignored").run()?;
    cmd!(sh, "cargo test --workspace {CUDA}").run()?;
    let has_data = sh.var_os("INBOUNDS_DATA").is_some();
    if has_data {
        cmd!(sh, "cargo test --workspace {CUDA} --test cli -- --ignored").run()?;
    }
    python::test(sh, &[])?;
    ptx::check(sh)?;
    check::test(sh)?;
    driver::check(sh)?;
    released::check(sh)?;
    windows::check(sh)?;
    if !cuda::gpu_present() {
        println!(
            "All checks passed on the simulator. The GPU tests were skipped: there is no GPU."
        );
        return Ok(());
    }
    on_gpu(sh, has_data.then_some("--include-ignored"))?;
    cmd!(sh, "cargo run {OWN_KERNELS} --features=cuda --target-dir {target}")
        .env("INBOUNDS_DEVICE", "cuda")
        .run()?;
    sh.set_var("INBOUNDS_DEVICE", "cuda");
    python::test(sh, &[])?;
    println!("All checks passed, on the simulator and on the GPU.");
    Ok(())
}

/// The bundle's `test` script does the same. The command's tests get `with_data` as their options.
fn on_gpu(sh: &Shell, with_data: Option<&str>) -> Result<()> {
    let _device = sh.push_env("INBOUNDS_DEVICE", "cuda");
    let inbounds = cargo::build_tested(sh)?.executable("inbounds")?;
    let suite = || cmd!(sh, "cargo test --workspace {CUDA} --test suite --");
    for architecture in ["", "sm_75"] {
        let _architecture = sh.push_env("INBOUNDS_ARCH", architecture);
        let unsuited = match cmd!(sh, "{inbounds} devices").read()?.lines().next() {
            Some(gpu) if gpu.contains("the sm_75") => "::sm_80_ --skip ::sm_90_",
            Some(gpu) if gpu.contains("the sm_90a") => "::sm_75_",
            _ => "::sm_75_ --skip ::sm_90_",
        };
        suite()
            .args(["--include-ignored", "--skip", "::alone_", "--skip"])
            .args(unsuited.split(' '))
            .run()?;
        cmd!(sh, "cargo test --workspace {CUDA} --test cli -- {with_data...}").run()?;
    }
    Ok(suite().args(["--ignored", "--test-threads=1", "::alone_"]).run()?)
}
