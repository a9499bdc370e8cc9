//! NumPy's `.npy`.

use super::Notes;
use crate::array::{Array, DType, Order, size_in_bytes};
use crate::report;
use anyhow::{Result, anyhow, bail, ensure};
use ndarray_npy::npy::header::Header;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's other spellings of a type's code. A C `long` is taken as NumPy takes it on 64-bit Linux.
const ALIASES: [(&[&str], &str); 14] = [
    (&["?", "bool_"], "b1"),
    (&["b", "byte"], "i1"),
    (&["B", "ubyte"], "u1"),
    (&["h", "short"], "i2"),
    (&["H", "ushort"], "u2"),
    (&["i", "intc"], "i4"),
    (&["I", "uintc"], "u4"),
    (&["l", "q", "p", "n", "int", "int_", "intp", "long", "longlong"], "i8"),
    (&["L", "Q", "P", "N", "uint", "uintp", "ulong", "ulonglong"], "u8"),
    (&["e", "half"], "f2"),
    (&["f", "single"], "f4"),
    (&["d", "float", "double"], "f8"),
    (&["F", "csingle"], "c8"),
    (&["D", "complex", "cdouble"], "c16"),
];

/// Reads the array at the start of `reader`, which has `len` bytes in all.
pub(super) fn read(reader: impl Read, len: u64, notes: &mut Notes) -> Result<Array> {
    let mut reader = reader.take(len);
    let header = read_header(&mut reader)?;
    let (dtype, big_endian) = element_type(&header)?;
    let (shape, left) = (&header.shape, u128::from(reader.limit()));
    let needed = size_in_bytes(dtype, shape);
    ensure!(
        needed <= left,
        "it is cut short: shape {shape:?} needs {needed} bytes of data, and {left} are there"
    );
    if needed < left {
        notes.push(format!("not using the {} bytes that follow the array", left - needed));
    }
    let order = if header.layout.is_fortran() { Order::Fortran } else { Order::C };
    let mut array = Array::zeros(dtype, shape, order)?;
    array.fill_from(reader, big_endian)?;
    Ok(array)
}

/// An array that is read along its first axis, a part at a time.
pub struct Rows {
    file: File,
    shape: Vec<usize>,
    dtype: DType,
    big_endian: bool,
}

impl Rows {
    /// `None` unless the file is whole, in C order, and has an axis.
    pub(super) fn new(mut file: File) -> Option<Self> {
        let header = read_header(&mut file).ok()?;
        let (dtype, big_endian) = element_type(&header).ok()?;
        let left = file.metadata().ok()?.len().checked_sub(file.stream_position().ok()?)?;
        let suits = size_in_bytes(dtype, &header.shape) == left.into()
            && !header.layout.is_fortran()
            && !header.shape.is_empty();
        suits.then_some(Self { file, shape: header.shape, dtype, big_endian })
    }

    /// That of the whole array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The next so many positions.
    pub fn next(&mut self, count: usize) -> Result<Array> {
        let mut array = Array::zeros(self.dtype, &[&[count], &self.shape[1..]].concat(), Order::C)?;
        array.fill_from(&self.file, self.big_endian)?;
        Ok(array)
    }
}

/// The shape of the array in `reader`, which has `len` bytes, or why its type is not read. `None` if it is broken.
pub(super) fn peek(mut reader: impl Read, len: u64) -> Option<Result<Vec<usize>, String>> {
    let header = read_header(&mut reader).ok()?;
    match element_type(&header) {
        Ok((dtype, _)) => {
            (size_in_bytes(dtype, &header.shape) <= len.into()).then_some(Ok(header.shape))
        }
        Err(error) => Some(Err(error.to_string())),
    }
}

/// NumPy's code for a type, without the byte order.
fn code(dtype: DType) -> String {
    format!("{}{}", dtype.kind(), dtype.size())
}

/// The type, and whether it is big-endian.
fn element_type(header: &Header) -> Result<(DType, bool)> {
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let given = descriptor.trim_start_matches(['<', '>', '|', '=']);
    let big_endian =
        descriptor.starts_with('>') || cfg!(target_endian = "big") && !descriptor.starts_with('<');
    let given =
        ALIASES.iter().find(|(names, _)| names.contains(&given)).map_or(given, |alias| alias.1);
    let is_named = |&&dtype: &&DType| code(dtype) == given || dtype.name() == given;
    if let Some(&dtype) = DType::ALL.iter().find(is_named) {
        return Ok((dtype, big_endian));
    }
    let advice = match given.chars().next() {
        Some('O') => {
            "it is a pickle of Python objects. Save a plain array of numbers, as from .astype('float64')"
        }
        Some('f' | 'c' | 'g' | 'G') => {
            "a long double differs between machines. Save .astype('float64') or .astype('complex128')"
        }
        None => {
            "it has named fields. Save one of them, or a plain array of numbers, as from \
                 numpy.lib.recfunctions.structured_to_unstructured"
        }
        _ => "save a plain array of numbers, as from .astype('float64')",
    };
    bail!("its type {} cannot be read: {advice}", header.type_descriptor)
}

/// The header's parser takes time exponential in the depth of its brackets, so that is checked first.
fn read_header(reader: &mut impl Read) -> Result<Header> {
    const INVALID: &str = "it does not start with a valid .npy header: save it with numpy.save";
    const MAX_BYTES: u64 = 1 << 16;
    const MAX_DEPTH: i32 = 5;
    let mut bytes = Vec::new();
    let mut extend = |bytes: &mut Vec<u8>, len: u64| {
        let whole = reader.take(len).read_to_end(bytes)? as u64 == len;
        ensure!(bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic), INVALID);
        ensure!(whole, "it is cut short within its header");
        Ok(())
    };
    extend(&mut bytes, 8)?;
    let len_bytes = if bytes[6] == 1 { 2 } else { 4 };
    extend(&mut bytes, len_bytes)?;
    let (start, len) =
        (bytes.len(), bytes[8..].iter().rfold(0, |len, &byte| len << 8 | u64::from(byte)));
    ensure!(len <= MAX_BYTES, INVALID);
    extend(&mut bytes, len)?;

    let mut depth = 0;
    for at in start..bytes.len() {
        match bytes[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = (depth - 1).max(0),
            // Python 2 wrote long integers as `2L`.
            b'L' if bytes[at - 1].is_ascii_digit() => bytes[at] = b' ',
            _ => {}
        }
        ensure!(depth <= MAX_DEPTH, INVALID);
    }
    Header::from_reader(&mut &bytes[..]).map_err(|_| anyhow!(INVALID))
}

pub(super) fn write_header(
    mut writer: impl Write,
    dtype: DType,
    shape: &[usize],
    order: Order,
) -> io::Result<()> {
    let byte_order = match dtype.size() {
        1 => '|',
        _ if cfg!(target_endian = "big") => '>',
        _ => '<',
    };
    let fortran = if order == Order::Fortran { "True" } else { "False" };
    let shape: String = shape.iter().map(|extent| format!("{extent}, ")).collect();
    let code = code(dtype);
    let mut header = format!(
        "{{'descr': '{byte_order}{code}', 'fortran_order': {fortran}, 'shape': ({shape}), }}"
    );
    // The data starts on a multiple of 64 bytes.
    header.extend(std::iter::repeat_n(' ', 63 - (10 + header.len()) % 64).chain(['\n']));
    writer.write_all(
        &[MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat(),
    )
}

pub(super) fn write(mut writer: impl Write, array: &Array) -> io::Result<()> {
    write_header(&mut writer, array.dtype(), array.shape(), array.order())?;
    array.elements::<u8>().chunks(1 << 22).try_for_each(|chunk| {
        report::listener().advance(chunk.len());
        writer.write_all(chunk)
    })
}

#[cfg(test)]
mod tests {
    use crate::array::tests::arrays;
    use crate::files::testing::{damaged, seeded};
    use proptest::prelude::*;

    fn read(bytes: &[u8]) -> anyhow::Result<crate::array::Array> {
        super::read(bytes, bytes.len() as u64, &mut Vec::new())
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn an_array_comes_back_and_a_broken_file_is_no_panic(
            array in arrays(prop::collection::vec(0usize..4, 0..5)),
            seed: u64,
        ) {
            let mut bytes = Vec::new();
            super::write(&mut bytes, &array)?;
            let back = read(&bytes).unwrap();
            prop_assert_eq!((back.describe(), back.elements::<u8>()), (array.describe(), array.elements()));
            prop_assert!(read(&bytes[..seed as usize % bytes.len()]).is_err());
            damaged(&bytes, seed).take(5).for_each(|bytes| _ = read(&bytes));
        }
    }
}
