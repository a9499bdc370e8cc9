//! Reads and writes `.safetensors`: a length, a header in JSON, and little-endian data in C order.

use super::Notes;
use super::archive::{Entries, Entry};
use crate::array::{Array, DType, Order};
use anyhow::{Context, Result, ensure};
use safetensors::tensor::{Dtype, Metadata, TensorInfo, TensorView};
use std::io::{Read, Seek, SeekFrom, Write};

/// The format's own limit.
const MOST_HEADER_BYTES: u64 = 100_000_000;

pub(super) struct Reader<R> {
    file: R,
    tensors: Vec<(String, TensorInfo)>,
    data_start: u64,
}

impl<R: Read + Seek> Reader<R> {
    pub(super) fn new(mut file: R, len: u64) -> Result<Self> {
        const INVALID: &str =
            "it does not start with a valid header: save it with safetensors' save_file";
        let mut start = [0; 9];
        file.read_exact(&mut start).ok().context("it is cut short within its header")?;
        let [header_len @ .., brace] = start;
        let header_len = u64::from_le_bytes(header_len);
        ensure!(brace == b'{' && (2..=MOST_HEADER_BYTES).contains(&header_len), INVALID);
        let data_start = 8 + header_len;
        ensure!(data_start <= len, "it is cut short within its header");

        // This checks that the tensors' sizes and places agree.
        let header = b"{".chain(file.by_ref().take(header_len - 1));
        let metadata: Metadata = serde_json::from_reader(header).context(INVALID)?;
        let (needed, left) = (metadata.data_len() as u64, len - data_start);
        ensure!(
            needed <= left,
            "it is cut short: its tensors need {needed} bytes of data, and {left} are there"
        );
        let mut tensors: Vec<_> =
            metadata.tensors().into_iter().map(|(name, info)| (name, info.clone())).collect();
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self { file, tensors, data_start })
    }
}

/// Each of the format's types that can be read, with the type that its bytes are read as.
const TYPES: [(Dtype, DType); 14] = [
    (Dtype::BOOL, DType::Bool),
    (Dtype::I8, DType::Int8),
    (Dtype::I16, DType::Int16),
    (Dtype::I32, DType::Int32),
    (Dtype::I64, DType::Int64),
    (Dtype::U8, DType::Uint8),
    (Dtype::U16, DType::Uint16),
    (Dtype::U32, DType::Uint32),
    (Dtype::U64, DType::Uint64),
    (Dtype::F16, DType::Float16),
    (Dtype::F32, DType::Float32),
    (Dtype::F64, DType::Float64),
    (Dtype::C64, DType::Complex64),
    (Dtype::BF16, DType::Uint16),
];

fn stored_as(dtype: Dtype) -> Option<DType> {
    TYPES.into_iter().find(|pair| pair.0 == dtype).map(|pair| pair.1)
}

pub(super) fn write(mut writer: impl Write, arrays: &[(String, Array)]) -> Result<()> {
    let by_rows = |array: &Array| -> Result<Vec<u8>> {
        // The bytes of an element are one more axis, which is the fastest in either order.
        let (mut shape, bytes) = (array.shape().to_vec(), array.elements::<u8>());
        if array.order() == Order::C {
            return Ok(bytes.to_vec());
        }
        shape.reverse();
        let order = Vec::from_iter((0..shape.len()).rev().chain([shape.len()]));
        shape.push(array.dtype().size());
        Ok(ndarray::ArrayView::from_shape(shape, bytes)?
            .permuted_axes(order)
            .iter()
            .copied()
            .collect())
    };
    let data = arrays.iter().map(|(_, array)| by_rows(array)).collect::<Result<Vec<_>>>()?;
    let mut tensors = Vec::new();
    for ((name, array), bytes) in arrays.iter().zip(&data) {
        let own = array.dtype();
        let (dtype, _) = TYPES
            .into_iter()
            .find(|pair| pair.1 == own)
            .with_context(|| format!("the format has no {own}: use .npz"))?;
        tensors.push((name, TensorView::new(dtype, array.shape().to_vec(), bytes)?));
    }
    Ok(writer.write_all(&safetensors::serialize(tensors, None)?)?)
}

impl<R: Read + Seek> Entries for Reader<R> {
    fn entries(&self) -> Vec<Entry> {
        let entry = |(name, info): &(String, TensorInfo)| {
            let problem =
                format!("its type {} cannot be read: save the tensor's .float()", info.dtype);
            Entry {
                name: name.clone(),
                shape: Some(info.shape.clone()),
                problem: stored_as(info.dtype).is_none().then_some(problem),
            }
        };
        self.tensors.iter().map(entry).collect()
    }

    fn read(&mut self, number: usize, notes: &mut Notes) -> Result<Array> {
        let (_, TensorInfo { dtype, shape, data_offsets: (offset, _) }) = &self.tensors[number];
        let mut array =
            Array::zeros(stored_as(*dtype).context("its type cannot be read")?, shape, Order::C)?;
        self.file.seek(SeekFrom::Start(self.data_start + *offset as u64))?;
        array.fill_from(&mut self.file, false)?;
        if *dtype != Dtype::BF16 {
            return Ok(array);
        }
        notes.push("reading bfloat16 as float32, which holds it exactly".to_owned());
        let mut wide = Array::zeros(DType::Float32, shape, Order::C)?;
        for (wide, narrow) in
            wide.elements_mut::<f32>().iter_mut().zip(array.elements::<half::bf16>())
        {
            *wide = narrow.to_f32();
        }
        Ok(wide)
    }
}
