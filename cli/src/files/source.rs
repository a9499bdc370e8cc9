//! An input named on the command line.

use super::npz::Archive;
use super::{Format, npy};
use crate::number::Input;
use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

/// `FILE` or `FILE:NAME`.
#[derive(Clone)]
pub(crate) struct Source {
    path: PathBuf,
    array: Option<String>,
}

impl From<OsString> for Source {
    fn from(argument: OsString) -> Self {
        // A colon elsewhere is part of the path.
        let named = argument.to_str().and_then(|text| {
            let mut splits = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
            splits.find(|(path, _)| Format::of(Path::new(path)).is_some())
        });
        match named {
            Some((path, array)) => Self { path: path.into(), array: Some(array.to_owned()) },
            None => Self { path: argument.into(), array: None },
        }
    }
}

impl Source {
    pub(crate) fn load(&self) -> Result<Input> {
        let name = self.path.display().to_string();
        match (Format::of(&self.path), &self.array) {
            (Some(Format::Npy), None) => {
                let file = File::open(&self.path).context(name.clone())?;
                let bytes = file.metadata().context(name.clone())?.len();
                npy::read(name, BufReader::new(file), bytes)
            }
            (Some(Format::Npy), Some(array)) => {
                bail!("{name}: an .npy file has one array, so leave out `:{array}`")
            }
            (Some(Format::Npz), array) => {
                let mut archive = Archive::open(&self.path)?;
                match (array, archive.names().as_slice()) {
                    (Some(array), _) | (None, [array]) => archive.read(array),
                    (None, []) => bail!("{name}: it holds no array"),
                    (None, all @ [first, ..]) => {
                        bail!("{name}: it holds {}: pick one, as in {name}:{first}", all.join(", "))
                    }
                }
            }
            (None, _) => bail!("{name}: {}", Format::UNKNOWN),
        }
    }
}
