//! The first line of a Matrix Market file.

use anyhow::{Result, bail};

pub(super) struct Banner {
    pub(super) coordinate: bool,
    pub(super) field: Field,
    pub(super) symmetry: Symmetry,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Real,
    Integer,
    Unsigned,
    Complex,
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

impl Banner {
    pub(super) fn parse(line: &str) -> Result<Self> {
        let line = line.to_ascii_lowercase();
        let words: Vec<_> = line.trim_start().trim_start_matches('%').split_whitespace().collect();
        let ["matrixmarket", "matrix", format, field, symmetry] = words[..] else {
            bail!("line 1 must be like `%%MatrixMarket matrix coordinate real general`");
        };
        let coordinate = match format {
            "coordinate" => true,
            "array" => false,
            _ => bail!("line 1: the format {format:?} must be coordinate or array"),
        };
        let field = match field {
            "real" | "double" => Field::Real,
            "integer" => Field::Integer,
            "unsigned-integer" => Field::Unsigned,
            "complex" => Field::Complex,
            "pattern" if coordinate => Field::Pattern,
            _ => bail!(
                "line 1: the field {field:?} must be real, integer, complex or, with coordinates, pattern"
            ),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            "hermitian" => Symmetry::Hermitian,
            _ => bail!(
                "line 1: the symmetry {symmetry:?} must be general, symmetric, skew-symmetric or hermitian"
            ),
        };
        Ok(Self { coordinate, field, symmetry })
    }
}
