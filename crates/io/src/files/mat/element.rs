//! The tagged elements that a `.mat` file is made of.

use crate::array::{Array, DType, Order, size_in_bytes};
use anyhow::{Context, Result, ensure};
use std::io::{Read, Take};

pub(super) const MATRIX: u32 = 14;
pub(super) const COMPRESSED: u32 = 15;

pub(super) const DAMAGED: &str = "it is damaged";

/// Flags, dimensions and names are no longer.
const MOST_FIELD_BYTES: u32 = 4096;

/// An element's kind and length.
pub(super) struct Tag {
    pub(super) kind: u32,
    pub(super) len: u32,
    /// Up to 4 bytes share the 8 of their tag.
    small: bool,
}

/// Elements, one after another, in a known number of bytes.
pub(super) struct Elements<R> {
    pub(super) reader: Take<R>,
    pub(super) big_endian: bool,
}

impl<R: Read> Elements<R> {
    fn number(&self, bytes: [u8; 4]) -> u32 {
        if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    }

    fn word(&mut self) -> Result<u32> {
        let mut bytes = [0; 4];
        self.reader.read_exact(&mut bytes).context("it is cut short or damaged")?;
        Ok(self.number(bytes))
    }

    /// The next tag, whose data is known to fit in what is left.
    pub(super) fn tag(&mut self) -> Result<Tag> {
        let tag = match self.word()? {
            kind @ ..=0xffff => Tag { kind, len: self.word()?, small: false },
            both => Tag { kind: both & 0xffff, len: both >> 16, small: true },
        };
        let (len, left) = (tag.len, self.reader.limit());
        ensure!(!tag.small || len <= 4, DAMAGED);
        ensure!(
            u64::from(len) <= left,
            "it is cut short: a part of it needs {len} bytes, and {left} are there"
        );
        Ok(tag)
    }

    /// Passes the padding after an element, which the last may lack.
    fn skip_padding(&mut self, tag: &Tag) -> Result<()> {
        let padding = if tag.small { 4 - tag.len } else { tag.len.wrapping_neg() % 8 };
        std::io::copy(&mut self.reader.by_ref().take(padding.into()), &mut std::io::sink())?;
        Ok(())
    }

    /// The bytes of a short element.
    pub(super) fn field(&mut self) -> Result<Vec<u8>> {
        let tag = self.tag()?;
        ensure!(tag.len <= MOST_FIELD_BYTES, DAMAGED);
        let mut bytes = vec![0; tag.len as usize];
        self.reader.read_exact(&mut bytes).context(DAMAGED)?;
        self.skip_padding(&tag).map(|()| bytes)
    }

    /// A short element of 32-bit numbers.
    pub(super) fn words(&mut self) -> Result<Vec<u32>> {
        Ok(self.field()?.as_chunks().0.iter().map(|&bytes| self.number(bytes)).collect())
    }

    /// The numbers of an array of `shape`, in the type that they are stored in.
    pub(super) fn numbers(&mut self, shape: &[usize]) -> Result<Array> {
        let tag = self.tag()?;
        let dtype = match tag.kind {
            1 => Some(DType::Int8),
            2 => Some(DType::Uint8),
            3 => Some(DType::Int16),
            4 => Some(DType::Uint16),
            5 => Some(DType::Int32),
            6 => Some(DType::Uint32),
            7 => Some(DType::Float32),
            9 => Some(DType::Float64),
            12 => Some(DType::Int64),
            13 => Some(DType::Uint64),
            _ => None,
        };
        let dtype =
            dtype.with_context(|| format!("{DAMAGED}: {} is no type of number", tag.kind))?;
        let (needed, len) = (size_in_bytes(dtype, shape), tag.len);
        ensure!(
            needed == len.into(),
            "{DAMAGED}: shape {shape:?} needs {needed} bytes of data, and {len} are there"
        );
        let mut array = Array::zeros(dtype, shape, Order::Fortran)?;
        array.fill_from(&mut self.reader, self.big_endian).context(DAMAGED)?;
        self.skip_padding(&tag).map(|()| array)
    }
}
