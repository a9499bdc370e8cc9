//! Array files. All are read through [`Source`] or [`Model`], and written through [`Destination`].

mod archive;
mod destination;
mod format;
mod mat;
mod model;
mod mtx;
mod npy;
mod npz;
mod output_file;
mod safetensors;
mod source;
#[cfg(test)]
mod testing;
mod text;
mod ti_config;

pub use destination::Destination;
pub use model::Model;
pub use npy::Rows;
pub use output_file::OutputFile;
pub use source::Source;
pub use text::{Decimal, NumberedHeader, TextOptions, parse_number};
pub use ti_config::TiConfig;

use crate::report;
use anyhow::{Result, ensure};
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

/// What a reader wants the user to know about a file.
type Notes = Vec<String>;

/// Deflate makes no more than this many bytes of one.
const MOST_INFLATION: u64 = 1032;

/// A file whose reading shows as progress, and its length.
fn open(path: &Path) -> Result<(impl Read + Seek + use<>, u64)> {
    // Opening a pipe would wait for a writer.
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    report::listener().step(format!("reading {}", path.display()), metadata.len());
    Ok((BufReader::with_capacity(1 << 16, report::Counted(File::open(path)?)), metadata.len()))
}
