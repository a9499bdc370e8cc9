//! Why a layout was refused, with the values that were given.

use crate::Bytes;
use core::fmt;

/// The largest rank of a [`Layout`](crate::Layout).
const MAX_RANK: usize = 6;

/// A shape or its strides, of any rank, as held by an error. Prints as `[2, 3]`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dims<T = usize> {
    values: [T; MAX_RANK],
    rank: u8,
}

impl<T> Dims<T> {
    /// One value for each axis.
    pub fn as_slice(&self) -> &[T] {
        &self.values[..usize::from(self.rank)]
    }
}

impl<T: Copy + Default, const N: usize> From<[T; N]> for Dims<T> {
    fn from(array: [T; N]) -> Self {
        const { assert!(N <= MAX_RANK, "a layout has at most 6 axes") };
        let mut values = [T::default(); MAX_RANK];
        values[..N].copy_from_slice(&array);
        Self { values, rank: N as u8 }
    }
}

impl<T: fmt::Debug> fmt::Debug for Dims<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.as_slice())
    }
}

impl<T: fmt::Debug> fmt::Display for Dims<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Why a layout or tiling was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum LayoutError {
    /// The element count or an offset of `shape` does not fit an `isize`.
    #[non_exhaustive]
    Overflow { shape: Dims },
    /// Negative strides lead back `needed` elements, which is more than `offset`.
    #[non_exhaustive]
    BeforeBuffer { shape: Dims, offset: usize, needed: usize },
    /// The layout needs `needed` elements and the buffer has `len`.
    #[non_exhaustive]
    PastBuffer { shape: Dims, offset: usize, needed: usize, len: usize },
    /// Two indices may reach one element, so the layout cannot be written.
    #[non_exhaustive]
    Overlap { shape: Dims, strides: Dims<isize> },
    /// `pitch` is no multiple of the `element` size.
    #[non_exhaustive]
    RaggedPitch { pitch: Bytes, element: Bytes },
    /// `pitch` is shorter than a row of `cols` elements.
    #[non_exhaustive]
    ShortPitch { pitch: Bytes, element: Bytes, cols: usize },
    /// `shape` has no axis `axis`.
    #[non_exhaustive]
    NoSuchAxis { axis: usize, shape: Dims },
    /// `start..end` does not lie within `axis` of `shape`.
    #[non_exhaustive]
    OutOfRange { axis: usize, start: usize, end: usize, shape: Dims },
    /// A step of zero along `axis`.
    #[non_exhaustive]
    ZeroStep { axis: usize },
    /// `order` does not name each axis once.
    #[non_exhaustive]
    NotPermutation { order: Dims },
    /// Shape `from` cannot be repeated to shape `to`.
    #[non_exhaustive]
    Broadcast { from: Dims, to: Dims },
    /// `tile` has an extent of zero.
    #[non_exhaustive]
    EmptyTile { tile: Dims },
    /// Shape `from` has other elements than shape `to`, or strides that cannot give it.
    #[non_exhaustive]
    Reshape { from: Dims, to: Dims },
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overflow { shape } => {
                write!(f, "shape {shape} is too large: its size or an offset passes {}", isize::MAX)
            }
            Self::BeforeBuffer { shape, offset, needed } => write!(
                f,
                "shape {shape} with these negative strides needs an offset of at least {needed}, \
                 not {offset}: the offset is that of the element at index 0"
            ),
            Self::PastBuffer { shape, offset, needed, len } => write!(
                f,
                "shape {shape} with these strides and offset {offset} needs a buffer of {needed} \
                 elements, and this one has {len}"
            ),
            Self::Overlap { shape, strides } => write!(
                f,
                "shape {shape} with strides {strides} may overlap itself, so it can be read but \
                 not written: each stride must pass all that the smaller strides reach"
            ),
            Self::RaggedPitch { pitch, element } => {
                write!(f, "a pitch of {pitch} is not a whole number of elements of {element}")
            }
            Self::ShortPitch { pitch, element, cols } => write!(
                f,
                "a pitch of {pitch} is shorter than a row of {cols} elements of {element}: \
                 a pitch counts bytes, not elements"
            ),
            Self::NoSuchAxis { axis, shape } => {
                write!(f, "shape {shape} has no axis {axis}: axes count from 0")
            }
            Self::OutOfRange { axis, start, end, shape } => {
                write!(f, "{start}..{end} does not lie within axis {axis} of shape {shape}")
            }
            Self::ZeroStep { axis } => write!(f, "the step along axis {axis} must be at least 1"),
            Self::NotPermutation { order } => {
                write!(f, "the order {order} must name each axis once, counting from 0")
            }
            Self::Broadcast { from, to } => write!(
                f,
                "shape {from} cannot be broadcast to {to}: from the last axis on, each extent \
                 must be equal or 1"
            ),
            Self::EmptyTile { tile } => write!(f, "tile {tile} must be at least 1 along each axis"),
            Self::Reshape { from, to } => {
                let len = |shape: &Dims| {
                    shape
                        .as_slice()
                        .iter()
                        .fold(1, |len: usize, &extent| len.saturating_mul(extent))
                };
                match (len(from), len(to)) {
                    (has, needs) if has != needs => {
                        write!(
                            f,
                            "shape {from} has {has} elements, and cannot become {to}, which has {needs}"
                        )
                    }
                    _ => write!(
                        f,
                        "shape {from} with these strides cannot become {to} in place: copy it to a \
                         row-major array first"
                    ),
                }
            }
        }
    }
}

impl core::error::Error for LayoutError {}
