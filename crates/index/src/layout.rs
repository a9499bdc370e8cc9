//! Strided layouts, and the checks that decide whether one fits a buffer.

use crate::LayoutError;
use core::fmt;

/// A size in bytes. Everything else in this crate counts elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

/// Where the elements of an array of rank `N` (at most 6) lie in a flat buffer.
///
/// Index `i` lies at `offset + i[0] * strides[0] + ...`, counted in elements. Every `Layout` holds:
///
/// 1. The product of its non-zero extents is at most `isize::MAX`.
/// 2. No index lies before offset 0.
/// 3. No index lies at or past offset `isize::MAX`.
///
/// Two more conditions tie it to a buffer:
///
/// 4. [`check_fits`](Self::check_fits): every index lies before the buffer's end.
/// 5. [`check_writable`](Self::check_writable): no two indices lie at one offset.
///
/// An empty layout has no index, so it meets 2 to 5 whatever its strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout<const N: usize> {
    shape: [usize; N],
    strides: [isize; N],
    offset: usize,
    required_len: usize,
}

impl<const N: usize> Layout<N> {
    /// A layout with any strides. `offset` is that of the element at index 0.
    pub fn strided(
        shape: [usize; N],
        strides: [isize; N],
        offset: usize,
    ) -> Result<Self, LayoutError> {
        check_count(shape)?;
        if shape.contains(&0) {
            return Ok(Self { shape, strides, offset: 0, required_len: 0 });
        }
        // By condition 1 the extents less one sum to under 2^63, so these stay within an i128.
        let (mut first, mut last) = (offset as i128, offset as i128);
        for (&extent, &stride) in shape.iter().zip(&strides) {
            let reach = (extent - 1) as i128 * stride as i128;
            first += reach.min(0);
            last += reach.max(0);
        }
        // Condition 2.
        if first < 0 {
            let needed = usize::try_from(offset as i128 - first).unwrap_or(usize::MAX);
            return Err(LayoutError::BeforeBuffer { shape: shape.into(), offset, needed });
        }
        // Condition 3.
        if last >= isize::MAX as i128 {
            return Err(LayoutError::Overflow { shape: shape.into() });
        }
        Ok(Self { shape, strides, offset, required_len: last as usize + 1 })
    }

    /// A dense layout whose last axis varies fastest, as in C.
    pub fn row_major(shape: [usize; N]) -> Result<Self, LayoutError> {
        Self::dense(shape, (0..N).rev())
    }

    /// A dense layout whose first axis varies fastest, as in Fortran.
    pub fn column_major(shape: [usize; N]) -> Result<Self, LayoutError> {
        Self::dense(shape, 0..N)
    }

    fn dense(
        shape: [usize; N],
        fastest_first: impl Iterator<Item = usize>,
    ) -> Result<Self, LayoutError> {
        check_count(shape)?;
        let mut strides = [0; N];
        let mut stride = 1;
        for axis in fastest_first {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self::strided(shape, strides, 0)
    }

    /// Checks that every index lies within a buffer of `len` elements (condition 4).
    pub fn check_fits(&self, len: usize) -> Result<(), LayoutError> {
        if self.required_len <= len {
            return Ok(());
        }
        let (shape, offset) = (self.shape.into(), self.offset);
        Err(LayoutError::PastBuffer { shape, offset, needed: self.required_len, len })
    }

    /// Checks that no two indices share an element (condition 5).
    ///
    /// Each stride must pass all that the smaller strides reach. That admits whatever slicing,
    /// stepping, flipping and permuting make of a dense or pitched layout, and refuses a few
    /// interleaved layouts that do not in fact overlap.
    pub fn check_writable(&self) -> Result<(), LayoutError> {
        if self.is_empty() {
            return Ok(());
        }
        let mut axes: [_; N] =
            core::array::from_fn(|axis| (self.strides[axis].unsigned_abs(), self.shape[axis]));
        axes.sort_unstable();
        let mut reach = 0;
        for (stride, extent) in axes.into_iter().filter(|&(_, extent)| extent > 1) {
            if stride <= reach {
                let (shape, strides) = (self.shape.into(), self.strides.into());
                return Err(LayoutError::Overlap { shape, strides });
            }
            // Conditions 2 and 3 bound this sum.
            reach += stride * (extent - 1);
        }
        Ok(())
    }

    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The distance in elements between neighbours along each axis.
    #[doc(alias("lda", "leading_dimension"))]
    pub fn strides(&self) -> [isize; N] {
        self.strides
    }

    /// The offset of the element at index 0, or 0 for an empty layout.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of indices.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether some extent is zero.
    pub fn is_empty(&self) -> bool {
        self.required_len == 0
    }

    /// The length of the shortest buffer that this layout fits.
    pub fn required_len(&self) -> usize {
        self.required_len
    }

    /// The offset of `index`, or `None` when it lies outside the shape.
    pub fn offset_of(&self, index: [usize; N]) -> Option<usize> {
        let inside = index.iter().zip(&self.shape).all(|(position, extent)| position < extent);
        inside.then(|| self.offset_inside(index))
    }

    /// Every partial sum is the offset of some index, so conditions 2 and 3 rule out overflow.
    fn offset_inside(&self, index: [usize; N]) -> usize {
        let steps = index.iter().zip(&self.strides).map(|(&at, &stride)| at as isize * stride);
        steps.fold(self.offset, usize::wrapping_add_signed)
    }

    /// The offset of every index, with the last axis varying fastest.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = usize> + use<N> {
        let layout = *self;
        (0..self.len()).map(move |mut rest| {
            let mut index = [0; N];
            for axis in (0..N).rev() {
                index[axis] = rest % layout.shape[axis];
                rest /= layout.shape[axis];
            }
            layout.offset_inside(index)
        })
    }
}

impl Layout<2> {
    /// A row-major matrix of `T` whose rows start `pitch` apart.
    #[doc(alias("cudaMallocPitch", "cudaPitchedPtr"))]
    pub fn pitched<T>(shape: [usize; 2], pitch: Bytes) -> Result<Self, LayoutError> {
        const { assert!(size_of::<T>() > 0, "an element needs a size") };
        let element = Bytes(size_of::<T>());
        if !pitch.0.is_multiple_of(element.0) {
            return Err(LayoutError::RaggedPitch { pitch, element });
        }
        let stride = pitch.0 / element.0;
        if stride < shape[1] {
            return Err(LayoutError::ShortPitch { pitch, element, cols: shape[1] });
        }
        let stride =
            isize::try_from(stride).map_err(|_| LayoutError::Overflow { shape: shape.into() })?;
        Self::strided(shape, [stride, 1], 0)
    }
}

/// Condition 1.
pub(crate) fn check_count<const N: usize>(shape: [usize; N]) -> Result<(), LayoutError> {
    let count = shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent.max(1)));
    match count {
        Some(count) if count <= isize::MAX as usize => Ok(()),
        _ => Err(LayoutError::Overflow { shape: shape.into() }),
    }
}

impl<const N: usize> fmt::Display for Layout<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shape, strides, offset, .. } = self;
        write!(f, "shape {shape:?}, strides {strides:?}, offset {offset}")
    }
}
