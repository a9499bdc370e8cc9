//! Asks cargo to build, and where it put things.

use crate::{cuda, tools};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// The messages of a finished `cargo build`.
pub(crate) struct Built(Vec<Value>);

pub(crate) fn build(sh: &Shell, options: &[&str]) -> Result<Built> {
    run(sh, "build", options)
}

pub(crate) fn run(sh: &Shell, subcommand: &str, options: &[&str]) -> Result<Built> {
    let messages =
        cmd!(sh, "cargo {subcommand} --message-format=json-render-diagnostics {options...}")
            .read()?;
    Ok(Built(messages.lines().map(serde_json::from_str).collect::<Result<_, _>>()?))
}

impl Built {
    /// The binary or test program called `name`.
    pub(crate) fn executable(&self, name: &str) -> Result<PathBuf> {
        let named = self.0.iter().filter(|message| message["target"]["name"] == name);
        // A binary's own tests are a program of the same name.
        let is_wanted = |message: &&Value| {
            message["target"]["kind"][0] != "bin" || message["profile"]["test"] == false
        };
        let path = named.filter(is_wanted).find_map(|message| message["executable"].as_str());
        path.map(PathBuf::from).with_context(|| format!("cargo built no program called {name}"))
    }

    /// The folders where the build scripts of the packages whose names start with `package` left their PTX.
    pub(crate) fn ptx_dirs(&self, package: &str) -> impl Iterator<Item = &Path> {
        let name = format!("#{package}");
        cargo_inbounds::kernel::ptx_dirs(&self.0, move |id| id.contains(&name))
    }
}

/// Builds the workspace with `cuda`, as its tests do.
pub(crate) fn build_tested(sh: &Shell) -> Result<Built> {
    tools::rust_source(sh)?;
    build(sh, &["--workspace", cuda::FEATURE, "--bins", "--tests"])
}

pub(crate) fn target_dir(sh: &Shell) -> Result<PathBuf> {
    let metadata = cmd!(sh, "cargo metadata --format-version 1 --no-deps").read()?;
    serde_json::from_str::<Value>(&metadata)?["target_directory"]
        .as_str()
        .map(PathBuf::from)
        .context("no target folder")
}
