//! Fetches what the tasks need beyond Rust itself. All but `rust-src` goes to `target/tools`.

use crate::cargo;
use anyhow::{Context, Result};
use cargo_inbounds::ptxas::Ptxas;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const RUFF: &str = "ruff==0.14.0";
const MYPY: &str = "mypy==1.18.2";
const MATURIN: &str = "maturin==1.17.1";
const SEMVER_CHECKS: &str = "cargo-semver-checks@0.51.0";

/// Points cargo at a copy of `rust-src` outside the toolchain.
pub(crate) const SOURCE_OVERRIDE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

/// Makes sure that cargo can build `core` for the GPU: by rustup, or else from conda-forge.
pub(crate) fn rust_source(sh: &Shell) -> Result<()> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let sysroot = cmd!(sh, "rustc --print sysroot").read()?;
    if sh.var_os(SOURCE_OVERRIDE).is_some() || Path::new(&sysroot).join(LIBRARY).is_dir() {
        return Ok(());
    }
    let version = cmd!(sh, "rustc --version").read()?;
    let version = version.split_whitespace().nth(1).context("rustc gave no version")?;
    let dir = cargo::target_dir(sh)?.join(format!("tools/rust-src-{version}"));
    if !dir.join(LIBRARY).is_dir() {
        if cmd!(sh, "rustup component add rust-src").run().is_ok() {
            return Ok(());
        }
        cmd!(sh, "micromamba create --quiet --yes --prefix {dir} -c conda-forge --no-deps rust-src={version}")
            .run()
            .context("neither rustup nor micromamba could fetch rust-src, which the GPU build needs")?;
    }
    sh.set_var(SOURCE_OVERRIDE, dir.join(LIBRARY));
    Ok(())
}

fn pip(sh: &Shell, requirement: &str) -> Result<PathBuf> {
    cargo_inbounds::pip::install(&cargo::target_dir(sh)?, requirement, &[])
}

/// Always the same release, as another might spill where this one does not.
pub(crate) fn ptxas(sh: &Shell) -> Result<Ptxas> {
    Ptxas::fetch(&cargo::target_dir(sh)?)
}

pub(crate) fn ruff(sh: &Shell) -> Result<PathBuf> {
    Ok(pip(sh, RUFF)?.join("bin/ruff"))
}

/// The folder to put on `PYTHONPATH` for `python3 -m mypy`.
pub(crate) fn mypy(sh: &Shell) -> Result<PathBuf> {
    pip(sh, MYPY)
}

pub(crate) fn maturin(sh: &Shell) -> Result<PathBuf> {
    Ok(pip(sh, MATURIN)?.join("bin/maturin"))
}

pub(crate) fn semver_checks(sh: &Shell) -> Result<PathBuf> {
    let dir = cargo::target_dir(sh)?.join("tools").join(SEMVER_CHECKS);
    let program =
        dir.join("bin/cargo-semver-checks").with_extension(std::env::consts::EXE_EXTENSION);
    if !program.exists() {
        // It runs for seconds, and would take many minutes to optimise.
        let plain = ["opt-level=0", "debug=false"].into_iter().flat_map(|setting| {
            ["", "package.'*'."].map(|scope| format!("--config=profile.dev.{scope}{setting}"))
        });
        cmd!(sh, "cargo install --quiet --locked --debug {plain...} --root {dir} {SEMVER_CHECKS}")
            .run()?;
    }
    Ok(program)
}
