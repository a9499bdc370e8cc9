//! The value of one entry.

use super::banner::Symmetry;
use crate::array::Scalar;
use crate::files::text::parse_real;
use inbounds_runtime::Complex;

/// The type that a field is read as.
pub(super) trait Entry: Scalar {
    /// From the words after the indices.
    fn parse(words: &[&str]) -> Option<Self>;
    fn plus(self, other: Self) -> Option<Self>;
    /// What lies across the diagonal.
    fn mirrored(self, symmetry: Symmetry) -> Option<Self>;
}

impl Entry for f64 {
    fn parse(words: &[&str]) -> Option<Self> {
        words.first().map_or(Some(1.0), |word| parse_real(word))
    }

    fn plus(self, other: Self) -> Option<Self> {
        Some(if self == 0.0 { other } else { self + other })
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        Some(if symmetry == Symmetry::Skew { -self } else { self })
    }
}

macro_rules! integer_entry {
    ($type:ty) => {
        impl Entry for $type {
            fn parse(words: &[&str]) -> Option<Self> {
                words[0].parse().ok()
            }

            fn plus(self, other: Self) -> Option<Self> {
                self.checked_add(other)
            }

            fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
                if symmetry == Symmetry::Skew { self.checked_neg() } else { Some(self) }
            }
        }
    };
}

integer_entry!(i64);
integer_entry!(u64);

impl Entry for Complex<f64> {
    fn parse(words: &[&str]) -> Option<Self> {
        Some(Self::new(parse_real(words[0])?, parse_real(words[1])?))
    }

    fn plus(self, other: Self) -> Option<Self> {
        Some(Self::new(self.re.plus(other.re)?, self.im.plus(other.im)?))
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        Some(match symmetry {
            Symmetry::Skew => -self,
            Symmetry::Hermitian => self.conj(),
            _ => self,
        })
    }
}
