//! An array file to write.

use super::format::Format;
use super::{OutputFile, npy, npz, safetensors, text};
use crate::array::{Array, DType, Order};
use crate::report;
use anyhow::{Context, Result, bail};
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

/// A path whose extension names a format that can be written.
#[derive(Clone)]
pub struct Destination {
    file: OutputFile,
    format: Format,
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        match Format::of(Path::new(path)) {
            Ok(format @ (Format::Npy | Format::Npz | Format::Safetensors | Format::Text(_))) => {
                Ok(Self { file: OutputFile::new(path), format })
            }
            _ => Err(
                "the name must end in .npy or .npz, .csv, .tsv, .txt or .dat, or in .safetensors",
            ),
        }
    }
}

impl Destination {
    /// The file itself.
    pub fn file(&self) -> &OutputFile {
        &self.file
    }

    /// Whether the format has no room for a second array.
    pub fn holds_one_array(&self) -> bool {
        self.format != Format::Npz && !self.is_safetensors()
    }

    /// Whether it is a `.safetensors` file.
    pub fn is_safetensors(&self) -> bool {
        self.format == Format::Safetensors
    }

    /// Fails before the work, not after it, if an array of `shape` cannot be written.
    pub fn check_writable(&self, shape: &[usize]) -> Result<()> {
        if let Format::Text(_) = self.format {
            text::check_shape(shape).with_context(|| self.file.failure())?;
        }
        self.file.check_writable()
    }

    /// Writes an array of `float32`, whose elements `fill` hands over in order. Only for an `.npy` are they not all held.
    pub fn save_in_parts(
        &self,
        name: &str,
        shape: &[usize],
        fill: impl FnOnce(&mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        if self.format == Format::Npy {
            return self.file.write_during(|writer| {
                npy::write_header(&mut *writer, DType::Float32, shape, Order::C)?;
                fill(&mut |part| Ok(writer.write_all(bytemuck::cast_slice(part))?))
            });
        }
        let mut array = Array::zeros(DType::Float32, shape, Order::C)
            .context("only an .npy is written as it comes")?;
        let mut rest = array.elements_mut::<u8>();
        fill(&mut |part| Ok(rest.write_all(bytemuck::cast_slice(part))?))?;
        self.save(&[(name.to_owned(), array)])
    }

    /// Writes the named arrays.
    pub fn save(&self, arrays: &[(String, Array)]) -> Result<()> {
        let bytes = arrays.iter().map(|(_, array)| array.elements::<u8>().len() as u64).sum();
        report::listener().step(format!("writing {}", self.file), bytes);
        self.file.write(|writer| {
            match (self.format, arrays) {
                (Format::Npz, _) => npz::write(writer, arrays)?,
                (Format::Safetensors, _) => safetensors::write(writer, arrays)?,
                (Format::Text(delimiter), [(_, array)]) => text::write(writer, array, delimiter)?,
                (_, [(_, array)]) => npy::write(writer, array)?,
                _ => bail!("such a file holds one array: use .npz"),
            }
            Ok(())
        })
    }
}
