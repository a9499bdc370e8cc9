//! A file to read, or one array in it.

use super::archive::Archive;
use super::format::Format;
use super::text::Table;
use super::{Notes, TextOptions, mtx, npy, open, text};
use crate::array::check_memory;
use crate::input::Input;
use crate::report::{listener, note};
use anyhow::{Context, Result, anyhow, bail};
use std::ffi::OsString;
use std::io::Read;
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
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The array's name and shape, from its header alone. `None` if it has none, or if loading it would fail there.
    pub fn peek(&self) -> Option<(String, Vec<usize>)> {
        const START_BYTES: u64 = 1 << 20;
        let (name, format) = (self.path.display().to_string(), Format::of(&self.path).ok()?);
        if let Some(archive) = Archive::open(&self.path, format) {
            let archive = archive.ok()?;
            let entry = &archive.entries[archive.find(self.array.as_deref()).ok()?];
            let shape = entry.shape.clone().filter(|_| entry.problem.is_none())?;
            return Some((format!("{name}:{}", entry.name), shape));
        }
        let (file, len) = open(&self.path).ok()?;
        let shape = match format {
            Format::Npy => npy::peek(file, len)?.ok()?,
            _ => mtx::peek(&text::decode(&read_all(file.take(START_BYTES), 0).ok()?))?,
        };
        Some((name, shape))
    }

    /// A reader of the array's first axis, if this is a sound `.npy` in C order.
    pub fn rows(&self) -> Option<npy::Rows> {
        let is_npy = Format::of(&self.path) == Ok(Format::Npy)
            && self.array.is_none()
            && self.path.is_file();
        npy::Rows::new(is_npy.then(|| std::fs::File::open(&self.path).ok())??)
    }

    /// What else the file holds, which the array alone could not bring back.
    pub fn neighbours(&self, options: TextOptions) -> Result<Vec<String>> {
        let Ok(format) = Format::of(&self.path) else { return Ok(Vec::new()) };
        if let Some(archive) = Archive::open(&self.path, format) {
            let mut archive = archive?;
            archive.entries.remove(archive.find(self.array.as_deref())?);
            return Ok(archive.entries.into_iter().map(|entry| entry.name).collect());
        }
        let is_text = matches!(format, Format::Text(_));
        let labelled =
            is_text && self.read_only_array(format, options, &mut Notes::new())?.labelled;
        Ok(labelled.then(|| "the row labels".to_owned()).into_iter().collect())
    }

    /// Reads the array, in the format that the extension names.
    pub fn load(&self, options: TextOptions) -> Result<Input> {
        Ok(self.load_with_headers(options)?.0)
    }

    /// The array, and each line of a text file that names its columns.
    pub fn load_with_headers(&self, options: TextOptions) -> Result<(Input, Vec<Vec<String>>)> {
        let name = self.path.display().to_string();
        let format = Format::of(&self.path).map_err(|advice| anyhow!("{name}: {advice}"))?;
        if let Some(archive) = Archive::open(&self.path, format) {
            return Ok((archive?.pick(self.array.as_deref())?, Vec::new()));
        }
        if let Some(array) = &self.array {
            bail!("{name}: such a file has one array, so leave out `:{array}`");
        }
        let mut notes = Notes::new();
        let Table { array, headers, .. } = self.read_only_array(format, options, &mut notes)?;
        notes.iter().for_each(|text| note(format_args!("{name}: {text}")));
        Ok((Input { name, array }, headers))
    }

    fn read_only_array(
        &self,
        format: Format,
        options: TextOptions,
        notes: &mut Notes,
    ) -> Result<Table> {
        let bare = |array| Table { array, headers: Vec::new(), labelled: false };
        let mut read = || {
            let (file, len) = open(&self.path)?;
            if format == Format::Npy {
                return npy::read(file, len, notes).map(bare);
            }
            let bytes = read_all(file, len)?;
            let text = text::decode(&bytes);
            listener().step(format!("parsing {}", self.path.display()), text.len() as u64);
            match format {
                Format::Text(delimiter) if !mtx::is_market(&text) => {
                    text::read(&text, delimiter, options, notes)
                }
                _ => mtx::read(&text, notes).map(bare),
            }
        };
        read().with_context(|| self.path.display().to_string())
    }
}

/// The bytes of a `file` that is about `len` long.
pub(super) fn read_all(mut file: impl Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(check_memory("its text", len.into())?);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
