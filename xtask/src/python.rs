//! The Python package: its wheel, its tests, and its part of the bundle.

use crate::{cargo, tools};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// The tests also use PyTorch, CuPy and JAX if the machine's Python has them.
const FOR_TESTS: [&str; 4] = ["numpy>=2", "pytest>=8", "dask[array]", "distributed"];

/// `cargo xtask wheel`.
pub(crate) fn wheel(sh: &Shell) -> Result<PathBuf> {
    build(sh, "release", &cargo::target_dir(sh)?.join("wheels"))
}

fn build(sh: &Shell, profile: &str, dir: &Path) -> Result<PathBuf> {
    tools::rust_source(sh)?;
    let maturin = tools::maturin(sh)?;
    sh.remove_path(dir)?;
    cmd!(sh, "{maturin} build --locked --strip --profile {profile} --out {dir}").run()?;
    sh.read_dir(dir)?.pop().context("maturin has made no wheel")
}

/// Installs `wheel` and `others` in an environment that is kept, and returns that one's folder of programs.
fn install(sh: &Shell, wheel: &Path, others: &[&str]) -> Result<PathBuf> {
    let target = cargo::target_dir(sh)?;
    let dir = target.join("tools/python");
    if !dir.exists() {
        cmd!(sh, "python3 -m venv --system-site-packages {dir}").run()?;
    }
    let pip = || cmd!(sh, "{dir}/bin/python -m pip install --quiet --disable-pip-version-check");
    pip().args(["--force-reinstall", "--no-deps"]).arg(wheel).run()?;
    pip().args(others).run()?;
    sh.set_var("INBOUNDS_CACHE", target.join("python-cache"));
    Ok(dir.join("bin"))
}

/// Builds the wheel as the other tests are built, and runs pytest with these `options`.
pub(crate) fn test(sh: &Shell, options: &[OsString]) -> Result<()> {
    let wheel = build(sh, "dev", &cargo::target_dir(sh)?.join("tested-wheel"))?;
    let bin = install(sh, &wheel, &FOR_TESTS)?;
    Ok(cmd!(sh, "{bin}/python -B -m pytest -q -rs -p no:cacheprovider python/tests {options...}")
        .run()?)
}

pub(crate) fn rust_files(sh: &Shell, folder: &str) -> Result<Vec<PathBuf>> {
    let is_rust = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "rs");
    Ok(sh.read_dir(folder)?.into_iter().filter(is_rust).collect())
}

/// The tests and the examples, each with its place in the bundle. Beside each file of kernels is its built one.
pub(crate) fn for_bundle(sh: &Shell, wheel: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let (bin, mut files) = (install(sh, wheel, &FOR_TESTS[..1])?, Vec::new());
    let built = sh.create_dir(cargo::target_dir(sh)?.join("python-built"))?;
    for folder in ["python/tests", "examples/python"] {
        let place =
            |file: &Path| Path::new("lib").join(folder).join(file.file_name().unwrap_or_default());
        let own = sh.read_dir(folder)?.into_iter().filter(|file| file.is_file());
        files.extend(own.map(|file| (file.clone(), place(&file))));
        for source in rust_files(sh, folder)? {
            let file = built.join(source.file_name().unwrap_or_default()).with_extension("built");
            cmd!(sh, "{bin}/inbounds build {source} -o {file}").run()?;
            files.push((file.clone(), place(&file)));
        }
    }
    Ok(files)
}
