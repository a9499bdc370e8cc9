//! Reads MATLAB's `.mat`, versions 5 to 7. Version 7.3 is in `hdf5`.
//!
//! After a header of 128 bytes, each variable is one element, which may be compressed. It holds
//! elements for its flags, dimensions and name, and then those for its real and imaginary parts.

mod element;
pub(super) mod hdf5;
#[cfg(test)]
mod tests;

use super::archive::{Entries, Entry};
use super::{MOST_INFLATION, Notes};
use crate::array::{Array, DType, Order};
use anyhow::{Context, Result, bail, ensure};
use element::{COMPRESSED, DAMAGED, Elements, MATRIX};
use flate2::read::ZlibDecoder;
use std::io::{ErrorKind, Read, Seek, SeekFrom};

const HEADER_BYTES: usize = 128;
const SPARSE: &str = "it is sparse: save full(...) of it";
const RESAVE: &str = "save it again with save(name, '-v7')";

/// The class of objects such as strings and tables, which have no dimensions of their own.
const OPAQUE: u32 = 17;
const COMPLEX: u32 = 1 << 11;
const LOGICAL: u32 = 1 << 9;

pub(super) struct Reader<R> {
    file: R,
    len: u64,
    big_endian: bool,
    /// Each variable, and where it starts.
    variables: Vec<(Entry, u64)>,
}

/// A variable that has been read up to its data.
struct Variable<'a> {
    name: String,
    flags: u32,
    shape: Vec<usize>,
    data: Elements<Box<dyn Read + 'a>>,
    /// Where the next one starts.
    end: u64,
}

/// The type of a variable, or why it has none and what to save instead.
fn class(flags: u32) -> Result<DType, &'static str> {
    Ok(match flags & 0xff {
        1 => return Err("it is a cell array: save its numbers as an array, as from cell2mat"),
        2 => {
            return Err(
                "it is a struct: save its fields as variables, with save(name, '-struct', ...)",
            );
        }
        4 => return Err("it is text: save numbers, as from str2num"),
        5 => return Err(SPARSE),
        6..=15 if flags & LOGICAL != 0 => DType::Bool,
        6 => DType::Float64,
        7 => DType::Float32,
        8 => DType::Int8,
        9 => DType::Uint8,
        10 => DType::Int16,
        11 => DType::Uint16,
        12 => DType::Int32,
        13 => DType::Uint32,
        14 => DType::Int64,
        15 => DType::Uint64,
        _ => {
            return Err(
                "it is an object: save its numbers as an array, as from table2array or double",
            );
        }
    })
}

/// Whether the file is of version 7.3. It is left at its start.
pub(super) fn is_hdf5(mut file: impl Read + Seek) -> Result<bool> {
    let mut header = [0; HEADER_BYTES];
    let is_whole = file.read_exact(&mut header).is_ok();
    file.rewind()?;
    Ok(is_whole && matches!(&header[HEADER_BYTES - 4..], b"\x00\x02IM" | b"\x02\x00MI"))
}

/// Whether the file is big-endian, if it is of a version that can be read.
fn read_header(file: impl Read) -> Result<bool> {
    let mut header = Vec::new();
    file.take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    match header.get(HEADER_BYTES - 4..) {
        Some(b"\x00\x01IM") => Ok(false),
        Some(b"\x01\x00MI") => Ok(true),
        None if b"MATLAB".iter().zip(&header).all(|(a, b)| a == b) => {
            bail!("it is cut short within its header")
        }
        _ if header.iter().take(4).any(|&byte| byte == 0) => {
            bail!("it is a v4 file, which is not read: {RESAVE}")
        }
        _ => bail!("it is not a binary MATLAB file: {RESAVE}, or rename it to .txt if it is text"),
    }
}

impl<R: Read + Seek> Reader<R> {
    pub(super) fn new(mut file: R, len: u64) -> Result<Self> {
        let big_endian = read_header(&mut file)?;
        let mut reader = Self { file, len, big_endian, variables: Vec::new() };
        let mut start = HEADER_BYTES as u64;
        while start < len {
            let Variable { name, flags, shape, end, .. } = reader.variable_at(start)?;
            // What has no name is MATLAB's own data on objects.
            if !name.is_empty() {
                reader.variables.push((
                    Entry { name, shape: Some(shape), problem: class(flags).err().map(Into::into) },
                    start,
                ));
            }
            start = end;
        }
        Ok(reader)
    }

    fn variable_at(&mut self, start: u64) -> Result<Variable<'_>> {
        self.file.seek(SeekFrom::Start(start))?;
        let big_endian = self.big_endian;
        let mut outer = Elements { reader: self.file.by_ref().take(self.len - start), big_endian };
        let tag = outer.tag()?;
        let (stored, len) = (outer.reader.take(tag.len.into()), u64::from(tag.len));
        let reader = match tag.kind {
            MATRIX => (Box::new(stored) as Box<dyn Read>).take(len),
            COMPRESSED => {
                let inflated = Box::new(ZlibDecoder::new(stored)) as Box<dyn Read>;
                let mut inner =
                    Elements { reader: inflated.take(len * MOST_INFLATION), big_endian };
                let tag = inner.tag()?;
                ensure!(tag.kind == MATRIX, DAMAGED);
                inner.reader.into_inner().take(tag.len.into())
            }
            _ => bail!("{DAMAGED}: there is no variable at byte {start}"),
        };

        let mut data = Elements { reader, big_endian };
        let flags = *data.words()?.first().context(DAMAGED)?;
        let shape = if flags & 0xff == OPAQUE { Vec::new() } else { data.words()? };
        let name = String::from_utf8_lossy(&data.field()?).into_owned();
        let shape = shape.into_iter().map(|extent| extent as usize).collect();
        Ok(Variable { name, flags, shape, data, end: start + 8 + len })
    }
}

impl<R: Read + Seek> Entries for Reader<R> {
    fn entries(&self) -> Vec<Entry> {
        self.variables.iter().map(|(entry, _)| entry.clone()).collect()
    }

    fn read(&mut self, number: usize, notes: &mut Notes) -> Result<Array> {
        let Variable { flags, shape, mut data, .. } = self.variable_at(self.variables[number].1)?;
        let dtype = class(flags).map_err(anyhow::Error::msg)?;
        // MATLAB stores numbers in the smallest type that holds them.
        let mut part = |dtype| anyhow::Ok(data.numbers(&shape)?.convert(dtype).context(DAMAGED)?.0);
        let array = match (flags & COMPLEX != 0).then(|| complex_types(dtype, notes)) {
            None => part(dtype)?,
            Some((real @ DType::Float32, both)) => {
                interleave::<f32>([part(real)?, part(real)?], both)?
            }
            Some((real, both)) => interleave::<f64>([part(real)?, part(real)?], both)?,
        };
        // A checksum is tested only at the end.
        match std::io::copy(&mut data.reader.into_inner(), &mut std::io::sink()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                notes.push(
                    "its compressed data has no end mark, so no checksum vouches for it".to_owned(),
                );
            }
            other => _ = other.context(DAMAGED)?,
        }
        Ok(array)
    }
}

/// The types of a part and of the whole, for a complex array of class `dtype`.
fn complex_types(dtype: DType, notes: &mut Notes) -> (DType, DType) {
    match dtype {
        DType::Float32 => return (dtype, DType::Complex64),
        DType::Float64 => {}
        _ => notes.push(format!("reading complex {dtype} as complex128")),
    }
    (DType::Float64, DType::Complex128)
}

fn interleave<T: bytemuck::Pod>([re, im]: [Array; 2], dtype: DType) -> Result<Array> {
    let mut array = Array::zeros(dtype, re.shape(), Order::Fortran)?;
    let parts = re.elements::<T>().iter().zip(im.elements::<T>());
    array
        .elements_mut::<[T; 2]>()
        .iter_mut()
        .zip(parts)
        .for_each(|(both, (&re, &im))| *both = [re, im]);
    Ok(array)
}
