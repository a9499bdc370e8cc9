//! Why kernels could not be built.

use crate::ONLY_FOR;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(
        "call the PTX builder from the build.rs of a crate that lists `inbounds`, `inbounds-runtime` or `inbounds-device` under [dependencies]"
    )]
    NoDeviceCrate,
    #[error(
        "compiling kernels for the GPU needs Rust's source: run `rustup component add rust-src`"
    )]
    NoRustSource,
    #[error(
        "{ONLY_FOR} is {name:?}, and must name a GPU from sm_75 on, such as sm_89, or be empty"
    )]
    NoSuchGpu { name: String },
    #[error("the kernels do not compile for sm_{capability}:\n{output}{advice}")]
    Compile { capability: u32, output: String, advice: String },
    #[error("kernel {entry} {problem}")]
    Refused { entry: String, problem: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

pub(crate) trait IoContext<T> {
    /// Names the file or program that failed.
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}
