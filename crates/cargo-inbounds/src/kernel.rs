//! Reads what `inbounds-ptx-build` has written.

use crate::numbers_before;
use anyhow::{Context, Result};
use inbounds_ptx_build::{ARCHITECTURES, HOPPER, gpu_name, loaded_by};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

/// One instance of a kernel.
pub struct Kernel {
    /// Its entry less the hash: `halve_bf16` for `halve::<bf16>`.
    pub name: String,
    /// In rising order of capability. There is none for a GPU that lacks the kernel's instructions.
    pub modules: Vec<Module>,
}

/// One instance of a kernel, compiled for one capability.
pub struct Module {
    pub name: String,
    pub capability: u32,
    pub path: PathBuf,
    pub text: String,
    /// The bytes of shared memory, less any that the launch sizes. ptxas sees all of it as dynamic.
    pub shared: usize,
}

/// The folders of PTX that cargo's JSON `messages` name, for the packages whose IDs are wanted.
pub fn ptx_dirs(
    messages: &[Value],
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = &Path> {
    let own = messages
        .iter()
        .filter(move |message| message["package_id"].as_str().is_some_and(&is_wanted));
    let variables = own.filter_map(|message| message["env"].as_array()).flatten();
    let dirs = variables.filter(|pair| pair[0] == "INBOUNDS_PTX_DIR");
    dirs.filter_map(|pair| pair[1].as_str().map(Path::new))
}

impl Kernel {
    /// The kernels in one of the [`ptx_dirs`], by name.
    pub fn read_all(dir: &Path) -> Result<Vec<Self>> {
        let mut entries = Vec::new();
        for file in fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))? {
            let file = file?.file_name();
            entries.extend(file.to_string_lossy().strip_suffix(".rs").map(str::to_owned));
        }
        entries.sort_by(|a, b| (without_hash(a), a).cmp(&(without_hash(b), b)));
        entries.iter().map(|entry| Self::read(dir, entry)).collect()
    }

    fn read(dir: &Path, entry: &str) -> Result<Self> {
        let (name, mut modules) = (without_hash(entry).to_owned(), Vec::new());
        for capability in ARCHITECTURES {
            let path = dir.join(format!("{entry}.sm_{capability}.ptx"));
            if !path.exists() {
                continue;
            }
            let text = fs::read_to_string(&path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            let shared = numbers_before(&text, " signature=")
                .next()
                .with_context(|| format!("{} was not made by `#[kernel]`", path.display()))?;
            modules.push(Module { name: name.clone(), capability, path, text, shared });
        }
        Ok(Self { name, modules })
    }

    /// The module that a GPU of capability `gpu` loads.
    pub fn module_for(&self, gpu: u32) -> Option<&Module> {
        self.modules.iter().rfind(|module| loaded_by(gpu).any(|code| code == module.capability))
    }
}

impl Module {
    /// What ptxas calls the GPU of capability `gpu`, when it runs this module.
    pub fn target(&self, gpu: u32) -> String {
        if self.capability == HOPPER { gpu_name(gpu) } else { format!("sm_{gpu}") }
    }
}

fn without_hash(entry: &str) -> &str {
    entry.rsplit_once('_').map_or(entry, |(name, _)| name)
}
