//! Reads MATLAB's `.mat` of version 7.3: an HDF5 file with a data set or a group for each variable.

use super::element::DAMAGED;
use super::{RESAVE, SPARSE, class, complex_types};
use crate::array::{Array, DType, Order};
use crate::files::Notes;
use crate::files::archive::{Entries, Entry};
use anyhow::{Context, Result, bail, ensure};
use rust_hdf5::{ByteOrder, DatatypeMessage as Stored, H5Dataset, H5File};
use std::path::Path;

/// The names of the classes, in the order of their numbers in the older format.
const CLASSES: [&str; 15] = [
    "cell", "struct", "object", "char", "sparse", "double", "single", "int8", "uint8", "int16",
    "uint16", "int32", "uint32", "int64", "uint64",
];

pub(in crate::files) struct Reader {
    /// Each variable, with its data and type if it is an array of numbers.
    variables: Vec<(Entry, Option<(H5Dataset, DType)>)>,
    /// The data sets can be read only while it is open.
    _file: H5File,
}

fn class_of(name: rust_hdf5::Result<String>) -> Result<DType, &'static str> {
    match &*name.unwrap_or_default() {
        "logical" => Ok(DType::Bool),
        name => {
            class(CLASSES.iter().position(|&class| class == name).map_or(0, |at| at as u32 + 1))
        }
    }
}

/// MATLAB's order of the axes is the reverse of HDF5's. An empty array stores its shape as its data.
fn shape_of(data: &H5Dataset) -> Option<Vec<usize>> {
    let extents = match (data.attr("MATLAB_empty"), data.shape().ok()?) {
        (Ok(_), stored) if matches!(stored[..], [..=64]) => data.read_raw::<u64>().ok()?,
        (Ok(_), _) => return None,
        (Err(_), stored) => stored.into_iter().rev().collect(),
    };
    Some(extents.into_iter().map(|extent| extent as usize).collect())
}

/// Whether numbers that are `stored` so are big-endian, if they are of `dtype`.
fn is_big_endian(stored: &Stored, dtype: DType) -> Result<bool> {
    let (kind, size, order) = match *stored {
        Stored::FloatingPoint { size, byte_order, .. } => ('f', size, byte_order),
        Stored::FixedPoint { size, signed, byte_order, .. } => {
            (if signed { 'i' } else { 'u' }, size, byte_order)
        }
        _ => bail!(DAMAGED),
    };
    ensure!(
        size as usize == dtype.size() && (kind == dtype.kind() || dtype == DType::Bool),
        DAMAGED
    );
    Ok(order == ByteOrder::BigEndian)
}

impl Reader {
    pub(in crate::files) fn new(path: &Path) -> Result<Self> {
        let open = || {
            let file = H5File::options().no_locking().open(path)?;
            let (root, mut variables) = (file.root_group(), Vec::new());
            // `#refs#` and `#subsystem#` are MATLAB's own.
            for name in root.link_names()?.into_iter().filter(|name| !name.starts_with('#')) {
                let found = match file.dataset(&name) {
                    Ok(data) => {
                        class_of(data.attr("MATLAB_class").and_then(|class| class.read_string()))
                            .map(|dtype| (data, dtype))
                    }
                    // A group of a numeric class is a sparse array.
                    Err(_) => {
                        class_of(root.group(&name)?.attr_string("MATLAB_class")).and(Err(SPARSE))
                    }
                };
                let shape = found.as_ref().ok().and_then(|(data, _)| shape_of(data));
                let problem = found.as_ref().err().map(|problem| problem.to_string());
                variables.push((Entry { name, shape, problem }, found.ok()));
            }
            variables.sort_by(|a, b| a.0.name.cmp(&b.0.name));
            anyhow::Ok(Self { variables, _file: file })
        };
        open().with_context(|| format!("it is a v7.3 file that is cut short or damaged: {RESAVE}"))
    }
}

impl Entries for Reader {
    fn entries(&self) -> Vec<Entry> {
        self.variables.iter().map(|(entry, _)| entry.clone()).collect()
    }

    fn read(&mut self, number: usize, notes: &mut Notes) -> Result<Array> {
        let (Entry { shape, .. }, data) = &self.variables[number];
        let (shape, &(ref data, dtype)) = shape.as_ref().zip(data.as_ref()).context(DAMAGED)?;
        let read = |shape: &[usize], stored| {
            let mut array = Array::zeros(dtype, shape, Order::Fortran)?;
            if !array.is_empty() {
                let big_endian = is_big_endian(stored, dtype)?;
                array
                    .fill_from(&data.read_raw_bytes().context(DAMAGED)?[..], big_endian)
                    .context(DAMAGED)?;
            }
            anyhow::Ok(array)
        };
        let stored = data.datatype()?;
        let Stored::Compound { members, .. } = &stored else { return read(shape, &stored) };
        let places = members.iter().map(|part| (&*part.name, part.offset as usize));
        ensure!(
            places.eq([("real", 0), ("imag", dtype.size())])
                && data.element_size() == 2 * dtype.size(),
            DAMAGED
        );
        let parts = read(&[&[2], &shape[..]].concat(), &members[0].datatype)?;
        let (real, complex) = complex_types(dtype, notes);
        let mut array = Array::zeros(complex, shape, Order::Fortran)?;
        array.elements_mut::<u8>().copy_from_slice(parts.convert(real)?.0.elements());
        Ok(array)
    }
}
