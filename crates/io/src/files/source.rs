//! A file to read, or one array in it.

use super::archive::Archive;
use super::format::Format;
use super::{Notes, TextOptions, mtx, npy, open, text};
use crate::array::Array;
use crate::input::Input;
use crate::report::{listener, note};
use anyhow::{Context, Result, anyhow, bail};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// `FILE` or `FILE:NAME`.
#[derive(Clone)]
pub struct Source {
    path: PathBuf,
    array: Option<String>,
}

impl From<OsString> for Source {
    fn from(argument: OsString) -> Self {
        // A colon elsewhere, or in the name of a file that exists, is part of the path.
        let named = argument.to_str().filter(|text| !Path::new(text).is_file()).and_then(|text| {
            let mut splits = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
            splits.find(|(path, _)| Format::of(Path::new(path)).is_ok())
        });
        match named {
            Some((path, array)) => Self { path: path.into(), array: Some(array.to_owned()) },
            None => Self { path: argument.into(), array: None },
        }
    }
}

impl Source {
    /// Reads the array, in the format that the extension names.
    pub fn load(&self, options: TextOptions) -> Result<Input> {
        let name = self.path.display().to_string();
        let format = Format::of(&self.path).map_err(|advice| anyhow!("{name}: {advice}"))?;
        if let Some(archive) = Archive::open(&self.path, format) {
            return archive?.pick(self.array.as_deref());
        }
        if let Some(array) = &self.array {
            bail!("{name}: such a file has one array, so leave out `:{array}`");
        }
        let mut notes = Notes::new();
        let array = self.read_only_array(format, options, &mut notes).context(name.clone())?;
        notes.iter().for_each(|text| note(format_args!("{name}: {text}")));
        Ok(Input { name, array })
    }

    fn read_only_array(
        &self,
        format: Format,
        options: TextOptions,
        notes: &mut Notes,
    ) -> Result<Array> {
        let (file, len) = open(&self.path)?;
        if format == Format::Npy {
            return npy::read(file, len, notes);
        }
        let text = text::decode(file, len)?;
        listener().step(format!("parsing {}", self.path.display()), text.len() as u64);
        match format {
            Format::Text(delimiter) => text::read(&text, delimiter, options, notes),
            _ => mtx::read(&text, notes),
        }
    }
}
