//! Finds the user's package, and has cargo build its kernels.

use anyhow::{Context, Result, bail, ensure};
use cargo_inbounds::kernel::{Kernel, ptx_dirs};
use inbounds_ptx_build::check_variable;
use serde_json::Value;
use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const BUILD_SCRIPT: &str = "\
List `inbounds-ptx-build` under [build-dependencies], and name the kernels' module in build.rs:

    fn main() {
        inbounds_ptx_build::Builder::new(\"src/kernels.rs\").build();
    }";

pub(crate) struct Package {
    name: String,
    id: String,
    manifest: PathBuf,
    /// Cargo's target folder.
    pub(crate) target: PathBuf,
}

impl Package {
    /// The package with this folder or manifest, or else the one around the working folder. It has a build script.
    pub(crate) fn find(path: Option<&Path>) -> Result<Self> {
        let manifest = manifest(path)?;
        let mut command = cargo(&["metadata", "--format-version=1", "--no-deps"]);
        let metadata = read(command.arg("--manifest-path").arg(&manifest))?
            .with_context(|| format!("cargo cannot read {}", manifest.display()))?;
        let metadata: Value = serde_json::from_str(&metadata)?;

        let file = manifest.canonicalize()?;
        let manifest_of = |package: &Value| PathBuf::from(text(&package["manifest_path"]));
        let is_ours =
            |package: &&Value| manifest_of(package).canonicalize().is_ok_and(|f| f == file);
        let packages = list(&metadata["packages"]);
        let Some(package) = packages.iter().find(is_ours) else {
            let members = packages.iter().filter(|package| may_have_kernels(package));
            let members: String = members
                .filter_map(|package| {
                    Some(format!("\n    {}", manifest_of(package).parent()?.display()))
                })
                .collect();
            bail!(
                "{} is a workspace: give the path of one of its crates{members}",
                manifest.display()
            );
        };
        let name = text(&package["name"]);
        ensure!(
            list(&package["targets"]).iter().any(|target| target["kind"][0] == "custom-build"),
            "{name} has no build script, and so nothing compiles its kernels for the GPU.\n{BUILD_SCRIPT}"
        );
        let (id, target) = (text(&package["id"]), text(&metadata["target_directory"]).into());
        Ok(Self { name, id, manifest, target })
    }

    /// Runs `cargo check`, in which this package's build script writes PTX for `gpus`. There is at least one kernel.
    pub(crate) fn build(&self, gpus: &BTreeSet<u32>, features: &[String]) -> Result<Vec<Kernel>> {
        let Self { name, id, manifest, .. } = self;
        let gpus: Vec<_> = gpus.iter().map(|gpu| format!("sm_{gpu}")).collect();
        let mut check = cargo(&["check", "--message-format=json-render-diagnostics"]);
        check.arg("--manifest-path").arg(manifest).args(["--package", id]);
        check.args(features.iter().map(|list| format!("--features={list}")));
        check.env(check_variable(name), gpus.join(","));
        let messages = read(&mut check)?.with_context(|| format!("{name} does not build"))?;
        // A procedural macro can print lines of its own among them.
        let messages: Vec<_> = messages.lines().flat_map(serde_json::from_str).collect();

        let dir = ptx_dirs(&messages, |other| other == id).next().with_context(|| {
            format!(
                "the build script of {name} compiles no kernels.\n{BUILD_SCRIPT}\n\n\
                 If it does so only with a feature, give that with --features. If it does so already, \
                 update `inbounds-ptx-build`, which is older than this command."
            )
        })?;
        let kernels = Kernel::read_all(dir)?;
        ensure!(
            !kernels.is_empty(),
            "{name} has no kernels in the module that its build script names. Mark a function there with \
             `#[kernel]`, or give the features that its kernels need with --features."
        );
        Ok(kernels)
    }
}

fn manifest(path: Option<&Path>) -> Result<PathBuf> {
    let Some(path) = path else {
        let found = read(&mut cargo(&["locate-project", "--message-format=plain"]))?
            .context("this folder is in no crate: give the path of one")?;
        return Ok(found.trim_end().into());
    };
    let file = if path.is_dir() { path.join("Cargo.toml") } else { path.to_owned() };
    ensure!(
        file.is_file(),
        "there is no {}: give a crate's folder or its Cargo.toml",
        file.display()
    );
    Ok(file)
}

fn may_have_kernels(package: &Value) -> bool {
    let is_builder = |dependency: &Value| {
        dependency["name"] == "inbounds-ptx-build" && dependency["kind"] == "build"
    };
    list(&package["dependencies"]).iter().any(is_builder)
}

fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments).stderr(Stdio::inherit());
    cargo
}

/// The output of `cargo`, or `None` if it has failed and told the user why.
fn read(cargo: &mut Command) -> Result<Option<String>> {
    let output = cargo.output().context("cannot run cargo")?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
