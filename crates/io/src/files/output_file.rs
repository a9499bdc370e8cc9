//! A file that appears whole or not at all.

use anyhow::{Context, Result, ensure};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Linux follows no more links in a row.
const MOST_LINKS: usize = 40;

/// The path of a file to write.
#[derive(Clone)]
pub struct OutputFile(PathBuf);

impl fmt::Display for OutputFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl OutputFile {
    pub(super) fn new(path: &str) -> Self {
        Self(path.into())
    }

    /// `path`, if it has this extension in any letter case.
    pub fn ending_in(path: &str, extension: &str) -> Result<Self, String> {
        match Path::new(path).extension() {
            Some(given) if given.eq_ignore_ascii_case(extension) => Ok(Self::new(path)),
            _ => Err(format!("the name must end in .{extension}")),
        }
    }

    /// Whether writing this would replace the file at `path`.
    pub fn replaces(&self, path: &Path) -> bool {
        // Of a file that exists, the system knows which spellings of its name are the same.
        let real = |path: &Path| path.canonicalize().ok();
        real(&self.0).is_some_and(|own| Some(own) == real(path))
    }

    /// Whether writing one would replace the other.
    pub fn is_same(&self, other: &Self) -> bool {
        let place = |file: &Self| {
            let target = file.target().ok()?;
            Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
        };
        self.replaces(&other.0) || place(self).is_some_and(|own| Some(own) == place(other))
    }

    /// Fails before the work, not after it, if the file cannot be made.
    pub fn check_writable(&self) -> Result<()> {
        self.draft().map(drop).with_context(|| self.failure())
    }

    /// Replaces the file with what `fill` writes, if that succeeds.
    pub fn write(&self, fill: impl FnOnce(&mut BufWriter<&mut File>) -> Result<()>) -> Result<()> {
        let write = || {
            let (mut draft, target) = self.draft()?;
            let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file_mut());
            fill(&mut writer)?;
            writer.flush()?;
            drop(writer);
            draft.as_file().sync_all()?;
            draft.persist(target).map_err(|failed| failed.error)?;
            anyhow::Ok(())
        };
        write().with_context(|| self.failure())
    }

    /// As [`write`](Self::write), for `work` that can fail in other ways. Only a failure to write names the file.
    pub fn write_during(&self, work: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        struct Named<'a, W>(W, &'a OutputFile);

        impl<W: Write> Write for Named<'_, W> {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.write(bytes).map_err(|error| {
                    io::Error::new(error.kind(), format!("{}: {error}", self.1.failure()))
                })
            }

            fn flush(&mut self) -> io::Result<()> {
                self.0.flush()
            }
        }

        let mut failure = None;
        let written = self.write(|writer| {
            failure = work(&mut Named(writer, self)).err();
            ensure!(failure.is_none());
            Ok(())
        });
        failure.map_or(written, Err)
    }

    pub(super) fn failure(&self) -> String {
        format!("cannot write {self}")
    }

    /// A link is written through, not replaced, even if its file does not exist yet.
    fn target(&self) -> Result<PathBuf> {
        let mut target = std::path::absolute(&self.0)?;
        for _ in 0..MOST_LINKS {
            let Ok(next) = fs::read_link(&target) else { break };
            target = target.with_file_name("").join(next);
        }
        ensure!(!target.is_symlink(), "it is a loop of links");
        Ok(target)
    }

    /// A temporary file, and the path beside it that it is to replace.
    fn draft(&self) -> Result<(NamedTempFile, PathBuf)> {
        let target = self.target()?;
        let folder = target
            .parent()
            .filter(|folder| folder.is_dir())
            .context("its folder does not exist")?;
        let existing = fs::metadata(&target).ok();
        ensure!(existing.as_ref().is_none_or(fs::Metadata::is_file), "it is not a regular file");
        // Unlike a temporary file's own, these permissions are those of any new file.
        let draft = tempfile::Builder::new().make_in(folder, |path| {
            crate::report::listener().draft(path);
            File::create_new(path)
        })?;
        if let Some(existing) = existing {
            ensure!(!existing.permissions().readonly(), "it is read-only");
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok((draft, target))
    }
}
