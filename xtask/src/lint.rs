//! Formatters, linters and rustdoc.

use crate::cuda::FEATURE as CUDA;
use crate::test::{EXAMPLE, GALLERY, OWN_KERNELS};
use crate::{cargo, python, tools};
use anyhow::{Result, ensure};
use inbounds_ptx_build::{ARCHITECTURES, HOPPER, device_cargo};
use xshell::{Shell, cmd};

pub(crate) fn python(sh: &Shell) -> Result<()> {
    let (ruff, mypy, target) = (tools::ruff(sh)?, tools::mypy(sh)?, cargo::target_dir(sh)?);
    let folders = ["bench", "examples/python", "python"];
    cmd!(sh, "{ruff} format --no-cache --check {folders...}").run()?;
    cmd!(sh, "{ruff} check --no-cache {folders...}").run()?;
    let check = cmd!(sh, "python3 -m mypy --cache-dir {target}/mypy");
    Ok(check.env("PYTHONPATH", mypy).run()?)
}

pub(crate) fn rust(sh: &Shell) -> Result<()> {
    let target = cargo::target_dir(sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo fmt {EXAMPLE} --check").run()?;
    cmd!(sh, "cargo fmt {OWN_KERNELS} --check").run()?;
    for folder in ["tests/compile-fail", "python/tests", "examples/python"] {
        let files = python::rust_files(sh, folder)?;
        cmd!(sh, "rustfmt --edition 2024 --check {files...}").quiet().run()?;
    }
    cmd!(sh, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    // No lint reads the PTX, so one architecture's will do.
    cmd!(sh, "cargo clippy --workspace --all-targets {CUDA} -- -D warnings")
        .env(inbounds_ptx_build::ONLY_FOR, "sm_75")
        .run()?;
    cmd!(sh, "cargo clippy {EXAMPLE} --target-dir {target}/examples --all-targets -- -D warnings")
        .run()?;
    // With `cuda` this compiles its kernels for the GPU.
    cmd!(
        sh,
        "cargo clippy {OWN_KERNELS} --features=cuda --target-dir {target} --all-targets -- -D warnings"
    )
    .run()?;
    // The suite runs its tests, and `cargo fmt --all` reaches it.
    cmd!(sh, "cargo clippy {GALLERY} --target-dir {target} --all-targets -- -D warnings").run()?;
    cmd!(sh, "cargo doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;

    // No line is for sm_90a alone but the entries that `#[kernel]` writes.
    for capability in ARCHITECTURES.into_iter().filter(|&capability| capability != HOPPER) {
        eprintln!("$ cargo clippy for sm_{capability}");
        // Clippy gives its flags to build scripts too, so the GPU's name stays out.
        let (mut clippy, [entries, _]) =
            device_cargo("clippy", capability, &target.join("device-lint"));
        clippy.args([
            "--package=inbounds-device",
            "--package=inbounds-kernels",
            "--package=inbounds-tests",
        ]);
        clippy.args(["--", &entries, "-D", "warnings"]).current_dir(sh.current_dir());
        clippy.envs(sh.var_os(tools::SOURCE_OVERRIDE).map(|dir| (tools::SOURCE_OVERRIDE, dir)));
        ensure!(clippy.status()?.success(), "clippy failed for sm_{capability}");
    }
    Ok(())
}
