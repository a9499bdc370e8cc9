//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::archive::{Entries, Entry};
use super::{MOST_INFLATION, Notes, npy};
use crate::array::Array;
use anyhow::{Context, Result, ensure};
use std::io::{Read, Seek, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub(super) struct Reader<R> {
    zip: ZipArchive<R>,
    /// Each array, and its number among the archive's files.
    arrays: Vec<(Entry, usize)>,
    len: u64,
}

impl<R: Read + Seek> Reader<R> {
    pub(super) fn new(mut file: R, len: u64) -> Result<Self> {
        const BROKEN: &str = "it is not a whole .npz file, as numpy.savez writes";
        // The library would search all of a cut file for the record that ends an archive.
        let mut end = Vec::new();
        file.seek(std::io::SeekFrom::Start(len.saturating_sub(22 + u64::from(u16::MAX))))?;
        file.read_to_end(&mut end)?;
        ensure!(
            memchr::memmem::rfind(&end, b"PK\x05\x06").is_some(),
            "{BROKEN}: it is cut short, or of another kind"
        );

        let mut zip = ZipArchive::new(file).context(BROKEN)?;
        let name = |(number, file): (usize, Result<std::borrow::Cow<'_, str>, _>)| {
            Some((file.ok()?.strip_suffix(".npy")?.to_owned(), number))
        };
        let named: Vec<_> = zip.file_names().enumerate().filter_map(name).collect();
        let entry = |(name, number)| {
            let peeked = zip.by_index(number).ok().and_then(|mut file| {
                let len = file.size();
                npy::peek(&mut file, len)
            });
            let (shape, problem) =
                peeked.map_or((None, None), |found| (found.clone().ok(), found.err()));
            (Entry { name, shape, problem }, number)
        };
        Ok(Self { arrays: named.into_iter().map(entry).collect(), zip, len })
    }
}

impl<R: Read + Seek> Entries for Reader<R> {
    fn entries(&self) -> Vec<Entry> {
        self.arrays.iter().map(|(entry, _)| entry.clone()).collect()
    }

    fn read(&mut self, number: usize, notes: &mut Notes) -> Result<Array> {
        let mut file = self.zip.by_index(self.arrays[number].1)?;
        let (claimed, stored) = (file.size(), file.compressed_size().min(self.len));
        let inflation =
            if file.compression() == CompressionMethod::Stored { 1 } else { MOST_INFLATION };
        ensure!(
            claimed <= stored.saturating_mul(inflation),
            "it is damaged: it claims {claimed} bytes, and is stored in {stored}"
        );
        let array = npy::read(&mut file, claimed, notes)?;
        // The checksum is tested only at the end.
        std::io::copy(&mut file, &mut std::io::sink())?;
        Ok(array)
    }
}

pub(super) fn write(file: impl Write + Seek, arrays: &[(String, Array)]) -> Result<()> {
    let mut zip = ZipWriter::new(file);
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, array) in arrays {
        zip.start_file(format!("{name}.npy"), options)?;
        npy::write(&mut zip, array)?;
    }
    zip.finish()?;
    Ok(())
}
