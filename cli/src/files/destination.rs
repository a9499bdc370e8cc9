//! The output file, which appears whole or not at all.

use super::format::Format;
use super::{npy, npz, text};
use crate::array::Array;
use crate::progress;
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use tempfile::NamedTempFile;

/// Linux follows no more links in a row.
const MOST_LINKS: usize = 40;

#[derive(Clone)]
pub(crate) struct Destination {
    path: PathBuf,
    format: Format,
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        match Format::of(Path::new(path)) {
            Ok(format @ (Format::Npy | Format::Npz | Format::Text(_))) => {
                Ok(Self { path: path.into(), format })
            }
            _ => Err("the name must end in .npy or .npz, .csv, .tsv, .txt or .dat"),
        }
    }
}

impl Destination {
    pub(crate) fn holds_one_array(&self) -> bool {
        self.format != Format::Npz
    }

    /// Fails before the work, not after it, if an array of `shape` cannot be written.
    pub(crate) fn check_writable(&self, shape: &[usize]) -> Result<()> {
        let fits =
            if let Format::Text(_) = self.format { text::check_shape(shape) } else { Ok(()) };
        fits.and_then(|()| self.draft().map(drop)).with_context(|| self.failure())
    }

    pub(crate) fn save(&self, arrays: &[(String, Array)]) -> Result<()> {
        let bytes = arrays.iter().map(|(_, array)| array.elements::<u8>().len() as u64).sum();
        progress::step(format!("writing {}", self.path.display()), Some(bytes));
        let save = || {
            let (mut draft, target) = self.draft()?;
            remove_on_interrupt(draft.path().to_owned());
            let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file_mut());
            match (self.format, arrays) {
                (Format::Npz, _) => npz::write(&mut writer, arrays)?,
                (Format::Text(delimiter), [(_, array)]) => {
                    text::write(&mut writer, array, delimiter)?
                }
                (_, [(_, array)]) => npy::write(&mut writer, array)?,
                _ => bail!("such a file holds one array: use .npz"),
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
        // A link is written through, not replaced, even if its file does not exist yet.
        let mut target = std::path::absolute(&self.path)?;
        for _ in 0..MOST_LINKS {
            let Ok(next) = fs::read_link(&target) else { break };
            target = target.with_file_name("").join(next);
        }
        ensure!(!target.is_symlink(), "it is a loop of links");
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

/// A signal runs no destructor, and would leave a draft behind. A run saves only once.
fn remove_on_interrupt(draft: PathBuf) {
    const INTERRUPTED: i32 = 130;
    // It fails if the signal is being ignored, as under nohup, which is then as it should be.
    let _ = ctrlc::try_set_handler(move || {
        let _ = fs::remove_file(&draft);
        std::process::exit(INTERRUPTED);
    });
}
