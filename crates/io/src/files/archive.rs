//! Files that hold named arrays.

use super::format::Format;
use super::{Notes, mat, npz, open, safetensors};
use crate::array::Array;
use crate::input::Input;
use crate::report::{note, printable};
use anyhow::{Context, Result, bail};
use std::path::Path;

/// One named thing in a file.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    /// As its header gives it, if that is whole.
    pub(super) shape: Option<Vec<usize>>,
    /// Why it cannot be read, and what to save instead.
    pub(super) problem: Option<String>,
}

/// What each such format offers.
pub(super) trait Entries {
    fn entries(&self) -> Vec<Entry>;

    /// Reads entry `number`, which has no problem.
    fn read(&mut self, number: usize, notes: &mut Notes) -> Result<Array>;
}

pub(super) struct Archive {
    /// How messages name the file.
    pub(super) file: String,
    pub(super) entries: Vec<Entry>,
    reader: Box<dyn Entries>,
}

impl Archive {
    /// `None` if files of this `format` hold just one array.
    pub(super) fn open(path: &Path, format: Format) -> Option<Result<Self>> {
        fn boxed(reader: Result<impl Entries + 'static>) -> Result<Box<dyn Entries>> {
            Ok(Box::new(reader?))
        }
        let reader = match format {
            Format::Npz => open(path).and_then(|(file, len)| boxed(npz::Reader::new(file, len))),
            Format::Mat => open(path).and_then(|(mut file, len)| match mat::is_hdf5(&mut file)? {
                true => boxed(mat::hdf5::Reader::new(path)),
                false => boxed(mat::Reader::new(file, len)),
            }),
            Format::Safetensors => {
                open(path).and_then(|(file, len)| boxed(safetensors::Reader::new(file, len)))
            }
            Format::Npy | Format::Mtx | Format::Text(_) => return None,
        };
        let file = path.display().to_string();
        Some(reader.context(file.clone()).map(|reader| {
            let mut entries = reader.entries();
            entries.iter_mut().for_each(|entry| entry.name = printable(&entry.name));
            Self { file, entries, reader }
        }))
    }

    /// The names, for a message.
    pub(super) fn listing(&self) -> String {
        const SHOWN: usize = 50;
        let mut names: Vec<_> =
            self.entries.iter().take(SHOWN).map(|entry| entry.name.clone()).collect();
        names.extend(
            self.entries.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1)),
        );
        names.join(", ")
    }

    pub(super) fn read(&mut self, number: usize) -> Result<Input> {
        let Entry { name, problem, .. } = &self.entries[number];
        let (name, mut notes) = (format!("{}:{name}", self.file), Notes::new());
        if let Some(problem) = problem {
            bail!("{name}: {problem}");
        }
        let array = self.reader.read(number, &mut notes).context(name.clone())?;
        notes.iter().for_each(|text| note(format_args!("{name}: {text}")));
        Ok(Input { name, array })
    }

    /// Reads what [`find`](Self::find) finds.
    pub(super) fn pick(&mut self, name: Option<&str>) -> Result<Input> {
        let number = self.find(name)?;
        let Entry { name: only, problem, .. } = &self.entries[number];
        if name.is_none() && problem.is_none() && self.entries.len() > 1 {
            let (file, held) = (&self.file, self.listing());
            note(format_args!("{file}: taking {only}, the only array of numbers among {held}"));
        }
        self.read(number)
    }

    /// The array called `name`, or with no name the only one that can be read.
    pub(super) fn find(&self, name: Option<&str>) -> Result<usize> {
        let (file, held, entries) = (&self.file, self.listing(), &self.entries);
        let usable: Vec<_> = (0..entries.len()).filter(|&i| entries[i].problem.is_none()).collect();
        Ok(match (name, &usable[..]) {
            _ if entries.is_empty() => bail!("{file}: it holds no array"),
            // Of two with one name, MATLAB and NumPy take the later.
            (Some(name), _) => entries
                .iter()
                .rposition(|entry| entry.name == printable(name))
                .with_context(|| format!("{file}: it has no array {name:?}; it holds {held}"))?,
            (None, []) => 0,
            (None, &[only]) => only,
            (None, &[first, ..]) => {
                bail!("{file}: it holds {held}: pick one, as in {file}:{}", entries[first].name)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Entries, Result, npz, safetensors};
    use crate::array::tests::arrays;
    use crate::files::testing::{damaged, seeded};
    use proptest::prelude::*;
    use std::io::Cursor;

    fn first_array(reader: Result<impl Entries>) -> Result<String> {
        let mut reader = reader?;
        anyhow::ensure!(reader.entries().first().is_some_and(|entry| entry.problem.is_none()));
        Ok(reader.read(0, &mut Vec::new())?.describe())
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn an_npz_comes_back_right_or_not_at_all(array in arrays(prop::collection::vec(0usize..4, 0..4)), seed: u64) {
            let read = |bytes: &[u8]| first_array(npz::Reader::new(Cursor::new(bytes), bytes.len() as u64));
            let (expected, mut file) = (array.describe(), Cursor::new(Vec::new()));
            npz::write(&mut file, &[("a".to_owned(), array)]).unwrap();
            let file = file.into_inner();
            prop_assert_eq!(&read(&file).unwrap(), &expected);
            prop_assert!(read(&file[..seed as usize % (file.len() - 2)]).is_err());
            for found in damaged(&file, seed).take(20).filter_map(|bytes| read(&bytes).ok()) {
                prop_assert_eq!(&found, &expected);
            }
        }

        #[test]
        fn a_broken_safetensors_file_is_no_panic(seed: u64) {
            let read = |bytes: &[u8]| first_array(safetensors::Reader::new(Cursor::new(bytes), bytes.len() as u64));
            let header = br#"{"a":{"dtype":"I16","shape":[2,1],"data_offsets":[0,4]}}"#;
            let file = [&(header.len() as u64).to_le_bytes()[..], header, &[1, 0, 255, 255]].concat();
            prop_assert_eq!(read(&file).unwrap(), "int16 [2, 1]: 1 -1");
            prop_assert!(read(&file[..seed as usize % file.len()]).is_err());
            damaged(&file, seed).take(50).for_each(|bytes| _ = read(&bytes));
        }
    }
}
