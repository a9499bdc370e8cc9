//! Fetches tools that are published as Python packages.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Installs `requirement` once, into a folder of its own in cargo's `target` folder, and returns the former.
pub fn install(target: &Path, requirement: &str, options: &[&str]) -> Result<PathBuf> {
    let dir = target.join("tools").join(requirement.replace("==", "-"));
    let finished = dir.join(".installed");
    if !finished.exists() {
        eprintln!("Fetching {requirement} with pip into {}", dir.display());
        let mut pip = Command::new(PYTHON);
        pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--upgrade"]);
        pip.args(options).arg("--target").arg(&dir).arg(requirement);
        pip.env("PIP_ROOT_USER_ACTION", "ignore").stdout(std::io::stderr());
        let failure = || format!("cannot fetch {requirement}, which takes {PYTHON} with pip");
        ensure!(pip.status().with_context(failure)?.success(), failure());
        fs::write(&finished, "").with_context(|| format!("cannot write {}", finished.display()))?;
    }
    Ok(dir)
}
