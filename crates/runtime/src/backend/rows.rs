//! The pieces that a transfer is cut into.

use crate::Layout;

/// The most bytes in a piece.
pub(crate) const PIECE_BYTES: usize = 16 << 20;

/// A GPU's copy engine takes no longer pitch.
const MAX_PITCH: usize = i32::MAX as usize;

/// Equally spaced rows of an allocation, in bytes. On the host they lie without gaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rows {
    pub(crate) offset: usize,
    pub(crate) width: usize,
    pub(crate) pitch: usize,
    pub(crate) count: usize,
}

impl Rows {
    /// The first `bytes`, as one row.
    #[cfg(feature = "cuda")]
    pub(crate) fn run(bytes: usize) -> Self {
        Self { offset: 0, width: bytes, pitch: 0, count: 1 }
    }

    /// The elements of `layout`, which is not empty, if in row-major order they make such rows.
    pub(crate) fn of<T, const N: usize>(layout: Layout<N>) -> Option<Self> {
        let (mut width, mut pitch, mut count) = (1, 0, 1);
        for (extent, stride) in layout.shape().into_iter().zip(layout.strides()).rev() {
            match usize::try_from(stride) {
                _ if extent == 1 => {}
                Ok(stride) if count == 1 && stride == width => width *= extent,
                Ok(stride) if count == 1 && stride > width && width > 1 => {
                    (pitch, count) = (stride, extent)
                }
                Ok(stride) if count > 1 && stride == pitch * count => count *= extent,
                _ => return None,
            }
        }
        let [offset, width, pitch] =
            [layout.offset(), width, pitch].map(|len| len * size_of::<T>());
        (pitch <= MAX_PITCH).then_some(Self { offset, width, pitch, count })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.width * self.count
    }

    /// Where each row starts.
    pub(crate) fn starts(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |row| self.offset + row * self.pitch)
    }

    /// Where the last row ends.
    pub(crate) fn end(&self) -> usize {
        self.offset + (self.count - 1) * self.pitch + self.width
    }
}

/// Ordinary host memory for one piece after another, aligned for any element.
#[derive(Default)]
pub(crate) struct Scratch(Vec<u128>);

impl Scratch {
    pub(crate) fn for_piece(&mut self, rows: Rows) -> &mut [u8] {
        self.0.resize(rows.bytes().div_ceil(16), 0);
        &mut bytemuck::cast_slice_mut(&mut self.0)[..rows.bytes()]
    }
}

#[cfg(test)]
mod tests {
    use super::Rows;
    use crate::Layout;

    #[test]
    fn only_evenly_spaced_rows_go_to_the_copy_engine() {
        let cube = Layout::row_major([2, 3, 4]).unwrap();
        let rows =
            |layout| Rows::of::<u16, 3>(layout).map(|r| [r.offset, r.width, r.pitch, r.count]);
        assert_eq!(rows(cube), Some([0, 48, 0, 1]));
        assert_eq!(rows(cube.slice(2, 1..).unwrap()), Some([2, 6, 8, 6]));
        assert_eq!(rows(cube.slice(1, 1..).unwrap()), Some([8, 16, 24, 2]));
        assert_eq!(rows(cube.slice(1, 1..).unwrap().slice(2, 1..).unwrap()), None);
        assert_eq!(rows(cube.flip(0).unwrap()), None);
        assert_eq!(rows(cube.transposed()), None);
    }
}
