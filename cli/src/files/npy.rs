//! Reads NumPy's `.npy`.

use crate::number::{Input, Values};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytemuck::Pod;
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use std::io::{self, Read};

/// Reads the one array in `reader`, which has `bytes` in all. Errors start with `name`.
pub(super) fn read(name: String, reader: impl Read, bytes: u64) -> Result<Input> {
    let (stored_as, values) = read_values(reader.take(bytes)).context(name.clone())?;
    Ok(Input { name, stored_as, values })
}

/// The header's parser takes time exponential in the depth of its brackets, so that is checked first.
fn read_header(reader: &mut impl Read) -> Result<Header> {
    const MAGIC: &[u8] = b"\x93NUMPY";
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

fn read_values(mut reader: io::Take<impl Read>) -> Result<(&'static str, Values)> {
    let header = read_header(&mut reader)?;
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let (order, code) = descriptor.split_at_checked(1).unwrap_or_default();
    let foreign = order == if cfg!(target_endian = "little") { ">" } else { "<" };
    let data = Data { reader, header: &header, foreign };
    macro_rules! widened {
        ($type:ty) => {
            Values::F64(data.read::<$type>()?.mapv(|value| value as f64))
        };
    }
    Ok(match code {
        "f4" => ("float32", Values::F32(data.read()?)),
        "f8" => ("float64", Values::F64(data.read()?)),
        "b1" => ("bool", widened!(u8)),
        "u1" => ("uint8", widened!(u8)),
        "u2" => ("uint16", widened!(u16)),
        "u4" => ("uint32", widened!(u32)),
        "u8" => ("uint64", widened!(u64)),
        "i1" => ("int8", widened!(i8)),
        "i2" => ("int16", widened!(i16)),
        "i4" => ("int32", widened!(i32)),
        "i8" => ("int64", widened!(i64)),
        "c8" | "c16" => bail!("it holds complex numbers, and this operation takes real ones"),
        _ => bail!(
            "its type {} cannot be read: save a plain array of numbers, as from .astype('float32')",
            header.type_descriptor
        ),
    })
}

/// What follows the header.
struct Data<'a, R> {
    reader: io::Take<R>,
    header: &'a Header,
    /// Whether the byte order is not this machine's.
    foreign: bool,
}

impl<R: Read> Data<'_, R> {
    fn read<T: Pod>(mut self) -> Result<ArrayD<T>> {
        let (shape, left) = (&self.header.shape, self.reader.limit());
        let needed =
            shape.iter().fold(size_of::<T>() as u128, |bytes, &n| bytes.saturating_mul(n as u128));
        if needed > left.into() {
            bail!(
                "it is cut short: shape {shape:?} needs {needed} bytes of data, and {left} are there"
            );
        }
        let mut values = bytemuck::try_zeroed_vec::<T>(needed as usize / size_of::<T>())
            .map_err(|()| anyhow!("there is not enough memory for its {needed} bytes"))?;
        let bytes = bytemuck::cast_slice_mut(&mut values);
        self.reader.read_exact(bytes)?;
        // An archive tests its checksum only at the end.
        io::copy(&mut self.reader.into_inner(), &mut io::sink())?;
        if self.foreign {
            bytes.chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        let layout = IxDyn(shape).set_f(self.header.layout.is_fortran());
        ArrayD::from_shape_vec(layout, values)
            .map_err(|_| anyhow!("its shape {shape:?} is too large"))
    }
}
