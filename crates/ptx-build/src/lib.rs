//! Compiles kernels to PTX from a build script.
//!
//! ```no_run
//! // build.rs of a crate that depends on `inbounds`, `inbounds-runtime` or `inbounds-device`
//! fn main() {
//!     inbounds_ptx_build::Builder::new("src/kernels.rs").build();
//! }
//! ```
//!
//! `#[kernel]` then embeds the PTX by itself. Unless the `cuda` feature is on, the
//! builder does nothing, and the crate needs only stable Rust. `cargo inbounds check` runs it in either case.
//!
//! It builds for every GPU, unless `INBOUNDS_BUILD_ARCH` names one, such as `sm_89`. That takes about half the time.
#![forbid(unsafe_code)]
#![allow(clippy::needless_doctest_main, reason = "a build script has a `main`")]

mod architecture;
mod backend;
mod embed;
mod error;
mod lane;
mod ptx;
mod wrapper;

#[doc(hidden)]
pub use {
    architecture::{
        ARCHITECTURES, HOPPER, ONLY_FOR, capability_of, check_variable, gpu_name, loaded_by,
    },
    backend::device_cargo,
};

use error::{Error, IoContext};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};
use wrapper::{Wrapper, device_says};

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
    /// package's features. A module can also use `inbounds::kernel` and `inbounds_runtime::kernel`.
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
        let architectures = wanted_architectures()?;
        if architectures.is_empty() {
            return Ok(());
        }
        let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(Error::NoDeviceCrate)?).join("ptx");
        let wrapper = Wrapper::create(&self.source, &self.dependencies, &out)?;
        if out.exists() {
            fs::remove_dir_all(&out).at(&out)?;
        }
        fs::create_dir_all(&out).at(&out)?;

        let (mut entries, mut needs_hopper) = (BTreeMap::<_, Vec<_>>::new(), false);
        for &capability in &architectures {
            if capability == HOPPER && !needs_hopper {
                continue;
            }
            let text = backend::compile(&wrapper, capability)?;
            for entry in ptx::hopper_requests(&text) {
                // It is listed even if no GPU of this build runs it.
                entries.entry(entry.to_owned()).or_default();
                needs_hopper = true;
            }
            for (entry, module) in ptx::modules(&text)? {
                let modules = entries.entry(entry).or_default();
                if module.contains(ptx::OMITTED) {
                    continue;
                }
                let wants_newer = capability >= 80 && architectures.contains(&HOPPER);
                let newer = wants_newer.then(|| ptx::for_sm_90(&module)).flatten();
                if capability != HOPPER || newer.is_none() {
                    modules.push((capability, module));
                }
                modules.extend(newer.map(|module| (HOPPER, module)));
            }
        }
        for (entry, modules) in entries {
            embed::write_entry(&out, &entry, &modules)?;
        }
        for source in backend::sources(&wrapper)? {
            println!("cargo::rerun-if-changed={source}");
        }
        println!("cargo::rustc-env=INBOUNDS_PTX_DIR={}", out.display());
        Ok(())
    }
}

/// What `cargo inbounds check` asks for, or else what a build with `cuda` needs, or else none.
fn wanted_architectures() -> Result<BTreeSet<u32>, Error> {
    let has_cuda = device_says("PTX")? == "true";
    let watch = |variable: &str| {
        println!("cargo::rerun-if-env-changed={variable}");
        env::var(variable)
    };
    let mut wanted = BTreeSet::new();
    if let Ok(gpus) = watch(&check_variable(&env::var("CARGO_PKG_NAME").unwrap_or_default())) {
        for gpu in gpus.split(',') {
            wanted.extend(architecture::needed_by(gpu)?);
        }
    } else if has_cuda {
        wanted.extend(architecture::needed_by(&watch(ONLY_FOR).unwrap_or_default())?);
    }
    Ok(wanted)
}

/// Writes `bytes` unless the file holds them already, so that cargo sees no change.
fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == bytes.as_ref()) {
        return Ok(());
    }
    fs::write(path, bytes).at(path)
}
