//! `cargo xtask test`.

use crate::{cargo, cuda, ptx, tools};
use anyhow::{Result, ensure};
use inbounds_ptx_build::{ARCHITECTURES, HOPPER, device_cargo};
use xshell::{Shell, cmd};

const EXAMPLE: &str = "--manifest-path=examples/index-only/Cargo.toml";
const OWN_KERNELS: &str = "--manifest-path=examples/custom-kernel/Cargo.toml";
const CUDA: &str = "--features=inbounds/cuda";

pub(crate) fn run(sh: &Shell) -> Result<()> {
    // Where each step runs is decided here, not by the caller's environment.
    sh.set_var("INBOUNDS_DEVICE", "sim");
    sh.set_var("INBOUNDS_ARCH", "");
    let stub = cuda::prepare(sh)?;
    lint_python(sh)?;
    lint_rust(sh)?;

    let target = cargo::target_dir(sh)?;
    cmd!(sh, "cargo test {EXAMPLE} --target-dir {target}/examples").run()?;
    cmd!(sh, "cargo test {OWN_KERNELS} --target-dir {target}").run()?;
    ptx::check(sh)?;

    // With the stub as its driver, a GPU build must behave as on a machine without a GPU.
    cmd!(sh, "cargo test --workspace {CUDA} --lib --test cli")
        .env("LD_LIBRARY_PATH", stub)
        .run()?;
    // After that build, so that `target/debug/inbounds` is left as one that starts without a driver.
    cmd!(sh, "cargo test --workspace").run()?;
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
    cmd!(sh, "cargo run {OWN_KERNELS} {CUDA} --target-dir {target}")
        .env("INBOUNDS_DEVICE", "cuda")
        .run()?;
    println!("All checks passed, on the simulator and on the GPU.");
    Ok(())
}

fn lint_python(sh: &Shell) -> Result<()> {
    let (ruff, mypy, target) = (tools::ruff(sh)?, tools::mypy(sh)?, cargo::target_dir(sh)?);
    cmd!(sh, "{ruff} format --no-cache --check bench").run()?;
    cmd!(sh, "{ruff} check --no-cache bench").run()?;
    let check = cmd!(
        sh,
        "python3 -m mypy --config-file bench/pyproject.toml --cache-dir {target}/mypy bench"
    );
    Ok(check.env("PYTHONPATH", mypy).run()?)
}

fn lint_rust(sh: &Shell) -> Result<()> {
    let target = cargo::target_dir(sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo fmt {EXAMPLE} --check").run()?;
    cmd!(sh, "cargo fmt {OWN_KERNELS} --check").run()?;
    cmd!(sh, "rustfmt --edition 2024 --check")
        .args(
            sh.read_dir("tests/compile-fail")?
                .iter()
                .filter(|file| file.extension().is_some_and(|e| e == "rs")),
        )
        .quiet()
        .run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets {CUDA} -- -D warnings").run()?;
    cmd!(sh, "cargo clippy {EXAMPLE} --target-dir {target}/examples --all-targets -- -D warnings")
        .run()?;
    // With `cuda` this compiles its kernels for the GPU. It shares the shipped ones through the target folder.
    cmd!(
        sh,
        "cargo clippy {OWN_KERNELS} {CUDA} --target-dir {target} --all-targets -- -D warnings"
    )
    .run()?;
    cmd!(sh, "cargo doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;

    // No line is for sm_90a alone but the entries that `#[kernel]` writes.
    for capability in ARCHITECTURES.into_iter().filter(|&capability| capability != HOPPER) {
        eprintln!("$ cargo clippy for sm_{capability}");
        let (mut clippy, crate_flag) =
            device_cargo("clippy", capability, &target.join("device-lint"));
        clippy.args([
            "--package=inbounds-device",
            "--package=inbounds-kernels",
            "--package=inbounds-tests",
        ]);
        clippy.args(["--", crate_flag, "-D", "warnings"]).current_dir(sh.current_dir());
        clippy.envs(sh.var_os(tools::SOURCE_OVERRIDE).map(|dir| (tools::SOURCE_OVERRIDE, dir)));
        ensure!(clippy.status()?.success(), "clippy failed for sm_{capability}");
    }
    Ok(())
}
