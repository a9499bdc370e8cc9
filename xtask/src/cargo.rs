//! Asks cargo to build, and where it put things.

use anyhow::{Context, Result};
use serde_json::Value;
use std::path::PathBuf;
use xshell::{Shell, cmd};

/// The messages of a finished `cargo build`.
pub(crate) struct Built(Vec<Value>);

pub(crate) fn build(sh: &Shell, options: &[&str]) -> Result<Built> {
    let messages =
        cmd!(sh, "cargo build --message-format=json-render-diagnostics {options...}").read()?;
    Ok(Built(messages.lines().map(serde_json::from_str).collect::<Result<_, _>>()?))
}

impl Built {
    /// The binary or test program called `name`.
    pub(crate) fn executable(&self, name: &str) -> Result<PathBuf> {
        let named = self.0.iter().filter(|message| message["target"]["name"] == name);
        let path = named.filter_map(|message| message["executable"].as_str()).next();
        path.map(PathBuf::from).with_context(|| format!("cargo built no program called {name}"))
    }

    /// The folder where the build script of `package` left its PTX.
    pub(crate) fn ptx_dir(&self, package: &str) -> Result<PathBuf> {
        let is_own = |message: &&Value| {
            message["package_id"].as_str().is_some_and(|id| id.contains(&format!("#{package}@")))
        };
        let mut variables =
            self.0.iter().filter(is_own).filter_map(|message| message["env"].as_array()).flatten();
        let dir =
            variables.find(|pair| pair[0] == "INBOUNDS_PTX_DIR").and_then(|pair| pair[1].as_str());
        dir.map(PathBuf::from).with_context(|| format!("{package} built no PTX"))
    }
}

fn metadata(sh: &Shell, option: &str) -> Result<Value> {
    Ok(serde_json::from_str(&cmd!(sh, "cargo metadata --format-version 1 {option}").read()?)?)
}

pub(crate) fn target_dir(sh: &Shell) -> Result<PathBuf> {
    metadata(sh, "--no-deps")?["target_directory"]
        .as_str()
        .map(PathBuf::from)
        .context("no target folder")
}

/// The folder of the dependency called `name`.
pub(crate) fn source_dir(sh: &Shell, name: &str) -> Result<PathBuf> {
    let metadata = metadata(sh, "--all-features")?;
    let package = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|package| package["name"] == name);
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(PathBuf::from(manifest.with_context(|| format!("{name} is not a dependency"))?)
        .with_file_name(""))
}
