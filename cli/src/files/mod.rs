//! Array files. Every command reads through [`Source`] and writes through [`Destination`].

mod destination;
mod model;
mod npy;
mod npz;
mod source;

pub(crate) use destination::Destination;
pub(crate) use model::Model;
pub(crate) use source::Source;

use std::path::Path;

/// A file's format, which its extension gives in any letter case.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Npy,
    Npz,
}

impl Format {
    const UNKNOWN: &str = "the name must end in .npy or .npz, as numpy.save and numpy.savez write";

    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "npy" => Some(Self::Npy),
            "npz" => Some(Self::Npz),
            _ => None,
        }
    }
}
