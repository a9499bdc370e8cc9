//! The output file, which appears whole or not at all.

use super::{Format, npz};
use crate::number::Number;
use anyhow::{Context, Result, bail, ensure};
use ndarray::ArrayViewD;
use ndarray_npy::WriteNpyExt;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use tempfile::NamedTempFile;

#[derive(Clone)]
pub(crate) struct Destination {
    path: PathBuf,
    format: Format,
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        Ok(Self { path: path.into(), format: Format::of(Path::new(path)).ok_or(Format::UNKNOWN)? })
    }
}

impl Destination {
    pub(crate) fn holds_one_array(&self) -> bool {
        self.format == Format::Npy
    }

    /// Fails before the work, not after it, if the file cannot be written.
    pub(crate) fn check_writable(&self) -> Result<()> {
        self.draft().map(drop).with_context(|| self.failure())
    }

    pub(crate) fn save<T: Number>(&self, arrays: &[(String, ArrayViewD<'_, T>)]) -> Result<()> {
        let save = || {
            let (mut draft, target) = self.draft()?;
            let mut writer = BufWriter::new(draft.as_file_mut());
            match (self.format, arrays) {
                (Format::Npy, [(_, array)]) => array.write_npy(&mut writer)?,
                (Format::Npy, _) => bail!("an .npy file holds one array: use .npz"),
                (Format::Npz, _) => npz::write(&mut writer, arrays)?,
            }
            writer.flush()?;
            drop(writer);
            draft.as_file().sync_all()?;
            draft.persist(target).map_err(|failed| failed.error)?;
            Ok(())
        };
        save().with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }

    /// A temporary file, and the path beside it that it is to replace.
    fn draft(&self) -> Result<(NamedTempFile, PathBuf)> {
        // A link to an existing file is written through, not replaced.
        let target = fs::canonicalize(&self.path).or_else(|_| std::path::absolute(&self.path))?;
        let folder = target
            .parent()
            .filter(|folder| folder.is_dir())
            .context("its folder does not exist")?;
        let existing = fs::metadata(&target).ok();
        ensure!(existing.as_ref().is_none_or(fs::Metadata::is_file), "it is not a regular file");
        // Unlike a temporary file's own, these permissions are those of any new file.
        let draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        if let Some(existing) = existing {
            ensure!(!existing.permissions().readonly(), "it is read-only");
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok((draft, target))
    }
}
