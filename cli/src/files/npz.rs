//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::npy;
use crate::number::{Input, Number};
use anyhow::{Context, Result};
use ndarray::ArrayViewD;
use ndarray_npy::WriteNpyExt;
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub(super) struct Archive {
    name: String,
    zip: ZipArchive<BufReader<File>>,
}

impl Archive {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).context(name.clone())?;
        let zip = ZipArchive::new(BufReader::new(file)).with_context(|| {
            format!("{name}: it is not a whole .npz file, as numpy.savez writes")
        })?;
        Ok(Self { name, zip })
    }

    /// The arrays' names, in the file's order.
    pub(super) fn names(&self) -> Vec<String> {
        self.zip
            .file_names()
            .filter_map(|file| Some(file.ok()?.strip_suffix(".npy")?.to_owned()))
            .collect()
    }

    pub(super) fn read(&mut self, array: &str) -> Result<Input> {
        let index = self.zip.index_for_name(&format!("{array}.npy")).with_context(|| {
            format!(
                "{}: it has no array {array:?}; it holds {}",
                self.name,
                self.names().join(", ")
            )
        })?;
        let name = format!("{}:{array}", self.name);
        let entry = self.zip.by_index(index).context(name.clone())?;
        let bytes = entry.size();
        npy::read(name, entry, bytes)
    }
}

pub(super) fn write<T: Number>(
    file: impl Write + Seek,
    arrays: &[(String, ArrayViewD<'_, T>)],
) -> Result<()> {
    let mut zip = ZipWriter::new(file);
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, array) in arrays {
        zip.start_file(format!("{name}.npy"), options)?;
        let mut entry = BufWriter::new(&mut zip);
        array.write_npy(&mut entry)?;
        entry.flush()?;
    }
    zip.finish()?;
    Ok(())
}
