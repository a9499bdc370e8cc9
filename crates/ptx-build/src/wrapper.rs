//! A generated package that holds the kernels' source and nothing of the host.
//!
//! It lives in the outer target folder, not in `OUT_DIR`, so that every profile and `cargo clippy`
//! share one build.

use crate::error::{Error, IoContext};
use crate::lane::Lane;
use crate::write;
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

pub(crate) struct Wrapper {
    pub(crate) name: String,
    pub(crate) dir: PathBuf,
    /// Its target folder.
    pub(crate) lane: Lane,
    /// The folder that the kernels' paths are shown relative to.
    pub(crate) workspace: PathBuf,
    /// The folder of `inbounds-device`.
    pub(crate) device: PathBuf,
    /// The outer package's enabled features.
    pub(crate) features: Vec<String>,
    _lock: File,
}

/// What the build script of `inbounds-device` has said under `key`, itself or through a crate that passes it on.
pub(crate) fn device_says(key: &str) -> Result<OsString, Error> {
    let said = |through| env::var_os(format!("DEP_{through}_DEVICE_{key}"));
    said("INBOUNDS").or_else(|| said("INBOUNDS_RUNTIME")).ok_or(Error::NoDeviceCrate)
}

/// The nearest folder from `start` up that holds `file`.
fn holder_of<'a>(file: &str, start: &'a Path) -> Option<&'a Path> {
    start.ancestors().find(|dir| dir.join(file).is_file())
}

impl Wrapper {
    pub(crate) fn create(
        source: &Path,
        dependencies: &[String],
        out: &Path,
    ) -> Result<Self, Error> {
        let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").ok_or(Error::NoDeviceCrate)?);
        let device = PathBuf::from(device_says("DIR")?);
        let source = package.join(source);
        fs::metadata(&source).at(&source)?;
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let features: Vec<_> = features.split_terminator(',').map(str::to_owned).collect();

        let mut hasher = DefaultHasher::new();
        (&source, &device, dependencies, &features).hash(&mut hasher);
        let name = format!("kernels_{:016x}", hasher.finish());
        let outer_target = holder_of("CACHEDIR.TAG", out).or(out.parent()).unwrap_or(out);
        // A cross build has a tagged folder of its own inside that of the host.
        let is_cross = env::var_os("TARGET").is_some_and(|triple| outer_target.ends_with(triple));
        let outer_target = outer_target.parent().filter(|_| is_cross).unwrap_or(outer_target);
        let all = outer_target.join("inbounds-ptx");
        let dir = all.join(&name);
        fs::create_dir_all(&dir).at(&dir)?;
        let lock = File::create(dir.join("lock")).at(&dir)?;
        lock.lock().at(&dir)?;
        let lane = Lane::take(&all, &dir.join("lane"))?;

        let root = crate_root(&source, &dir)?;
        write(&dir.join("Cargo.toml"), &manifest(&name, &root, &device, dependencies)?)?;
        // The outer build's versions of our dependencies, which it has downloaded already.
        let workspace = holder_of("Cargo.lock", &package);
        if let Some(outer) = holder_of("Cargo.lock", outer_target).or(workspace) {
            let versions = fs::read_to_string(outer.join("Cargo.lock")).at(outer)?;
            write(&dir.join("Cargo.lock"), &versions)?;
        }
        let workspace = workspace.unwrap_or(&package).to_owned();
        Ok(Self { name, dir, lane, workspace, device, features, _lock: lock })
    }
}

/// `source` if it is a crate root, or else a new one that has it as a module of the same name.
fn crate_root(source: &Path, dir: &Path) -> Result<PathBuf, Error> {
    if source.ends_with("lib.rs") {
        return Ok(source.to_owned());
    }
    let module =
        if source.ends_with("mod.rs") { source.parent().unwrap_or(source) } else { source };
    let (folder, name) =
        (module.parent().unwrap_or(module), module.file_stem().unwrap_or_default());
    let name = name.display();
    // A `#[path]` on the module itself would change where its submodules are looked for.
    let text = format!(
        "#![no_std]\nextern crate inbounds_device as inbounds;\n\
         extern crate inbounds_device as inbounds_runtime;\n\
         #[macro_use(assert, assert_eq, assert_ne, eprint, eprintln, panic, print, println)]\n\
         extern crate inbounds_macros;\n\
         #[path = {folder:?}]\nmod src {{ pub mod {name}; }}\npub use src::{name};\n"
    );
    let root = dir.join("lib.rs");
    write(&root, &text)?;
    Ok(root)
}

fn manifest(
    name: &str,
    root: &Path,
    device: &Path,
    dependencies: &[String],
) -> Result<String, Error> {
    let (dependencies, macros) =
        (dependencies.join("\n"), PathBuf::from(device_says("MACROS_DIR")?));
    let mut text = format!(
        "[workspace]\n\n\
         [package]\nname = \"{name}\"\nedition = \"2024\"\n\n\
         [lib]\npath = {root:?}\n\n\
         [dependencies]\ninbounds-device.path = {device:?}\ninbounds-macros.path = {macros:?}\n{dependencies}\n\n\
         [patch.crates-io]\ninbounds-device.path = {device:?}\n"
    );
    for sibling in ["index", "macros", "sim"] {
        let dir = PathBuf::from(device_says(&format!("{}_DIR", sibling.to_uppercase()))?);
        text += &format!("inbounds-{sibling}.path = {dir:?}\n");
    }
    Ok(text)
}
