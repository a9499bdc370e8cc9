//! `cargo xtask test`.

use crate::cuda::FEATURE as CUDA;
use crate::{cargo, cuda, driver, lint, ptx, released, tools, windows};
use anyhow::Result;
use xshell::{Shell, cmd};

pub(crate) const EXAMPLE: &str = "--manifest-path=examples/index-only/Cargo.toml";
pub(crate) const OWN_KERNELS: &str = "--manifest-path=examples/custom-kernel/Cargo.toml";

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
    cmd!(sh, "cargo test {OWN_KERNELS} --target-dir {target}").run()?;
    cmd!(sh, "cargo test --workspace {CUDA}").run()?;
    ptx::check(sh)?;
    driver::check(sh)?;
    released::check(sh)?;
    windows::check(sh)?;
    if !cuda::gpu_present() {
        println!(
            "All checks passed on the simulator. The GPU tests were skipped: there is no GPU."
        );
        return Ok(());
    }
    for architecture in ["", "sm_75"] {
        let tests = cmd!(sh, "cargo test --workspace {CUDA} --test suite --test cli");
        tests.env("INBOUNDS_DEVICE", "cuda").env("INBOUNDS_ARCH", architecture).run()?;
    }
    let alone =
        cmd!(sh, "cargo test --workspace {CUDA} --test suite -- --ignored --test-threads 1");
    alone.env("INBOUNDS_DEVICE", "cuda").run()?;
    cmd!(sh, "cargo run {OWN_KERNELS} --features=cuda --target-dir {target}")
        .env("INBOUNDS_DEVICE", "cuda")
        .run()?;
    println!("All checks passed, on the simulator and on the GPU.");
    Ok(())
}
