//! Compiles kernels to PTX from a build script.
//!
//! ```no_run
//! // build.rs of a crate that depends on `inbounds` or `inbounds-device`
//! fn main() {
//!     inbounds_ptx_build::Builder::new("src/kernels.rs").build();
//! }
//! ```
//!
//! `#[kernel]` then embeds the PTX by itself. Unless the `cuda` feature of `inbounds` is on, the
//! builder does nothing, and the crate needs only stable Rust.
#![forbid(unsafe_code)]
#![allow(clippy::needless_doctest_main, reason = "a build script has a `main`")]

mod backend;
mod error;
mod split;
mod wrapper;

#[doc(hidden)]
pub use backend::{ARCHITECTURES, HOPPER, device_cargo, gpu_name};

use error::{Error, IoContext};
use miniz_oxide::deflate::compress_to_vec;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};
use wrapper::Wrapper;

/// The level of compression. It is low, as a build script is not optimised.
const EFFORT: u8 = 2;

/// Builds the kernels of one source file.
#[derive(Clone, Debug)]
#[must_use = "call `build`"]
pub struct Builder {
    source: PathBuf,
    dependencies: Vec<String>,
}

impl Builder {
    /// `source`, relative to the package, is a top-level module or the `lib.rs` of a `no_std` crate.
    ///
    /// It is compiled alone with its submodules, and can use `core`, `inbounds_device` and the
    /// package's features. A module can also use `inbounds::kernel`.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), dependencies: Vec::new() }
    }

    /// Lets the kernels use another `no_std` crate, given as a line of `[dependencies]`, such as
    /// `libm = "0.2"`. A path must be absolute. The package's own manifest needs the line too.
    pub fn dependency(mut self, line: impl Into<String>) -> Self {
        self.dependencies.push(line.into());
        self
    }

    /// Compiles the kernels, or fails the build with a message that says why.
    pub fn build(self) {
        if let Err(error) = self.try_build() {
            error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
        }
    }

    fn try_build(&self) -> Result<(), Error> {
        println!("cargo::rerun-if-changed=build.rs");
        if env::var("DEP_INBOUNDS_DEVICE_PTX").map_err(|_| Error::NoDeviceCrate)? != "true" {
            return Ok(());
        }
        let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(Error::NoDeviceCrate)?).join("ptx");
        let wrapper = Wrapper::create(&self.source, &self.dependencies, &out)?;
        if out.exists() {
            fs::remove_dir_all(&out).at(&out)?;
        }
        fs::create_dir_all(&out).at(&out)?;

        // Beside the modules goes a table for each entry, which `#[kernel]` includes.
        let mut tables = BTreeMap::<String, String>::new();
        let mut needs_hopper = false;
        for capability in ARCHITECTURES {
            if capability == HOPPER && !needs_hopper {
                continue;
            }
            let ptx = backend::compile(&wrapper, capability)?;
            needs_hopper |= ptx.contains(split::HOPPER_REQUEST);
            for (entry, module) in split::modules(&ptx)? {
                let file = format!("{entry}.sm_{capability}.ptx");
                write(&out.join(&file), &module)?;
                // Each check's report repeats much text, so this takes a fifth of the room.
                let packed = format!("{file}.deflate");
                write(&out.join(&packed), compress_to_vec(module.as_bytes(), EFFORT))?;
                *tables.entry(entry).or_default() +=
                    &format!("({capability}, include_bytes!({packed:?})),");
            }
        }
        for (entry, rows) in tables {
            write(&out.join(format!("{entry}.rs")), format!("&[{rows}]"))?;
        }
        for source in backend::sources(&wrapper)? {
            println!("cargo::rerun-if-changed={source}");
        }
        println!("cargo::rustc-env=INBOUNDS_PTX_DIR={}", out.display());
        Ok(())
    }
}

/// Writes `bytes` unless the file holds them already, so that cargo sees no change.
fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == bytes.as_ref()) {
        return Ok(());
    }
    fs::write(path, bytes).at(path)
}
