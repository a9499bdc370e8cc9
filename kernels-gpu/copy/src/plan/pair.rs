//! The two layouts of a copy, reduced to the fewest axes and the widest elements.

use crate::RANK;
use core::array;
use core::cmp::Reverse;
use inbounds_device::index::Layout;

/// One value for each axis.
pub(crate) type PerAxis<T = usize> = [T; RANK];

/// Where one of the two arrays lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Side {
    pub(crate) offset: usize,
    pub(crate) strides: PerAxis<isize>,
    /// The axes, fastest first.
    pub(crate) order: PerAxis,
}

/// A source and a destination of one shape, which is not empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The extent of each merged axis.
    pub shape: PerAxis,
    pub(crate) from: Side,
    pub(crate) to: Side,
    /// The size of an element in bytes.
    pub element: usize,
}

/// An axis's extent, and its strides in the source and in the destination.
type Axis = (usize, isize, isize);

impl Pair {
    /// The same pairs of elements, with the destination's strides positive and falling, neighbouring
    /// axes merged where both sides allow it, and axes of extent 1 in front.
    pub fn new<const N: usize>(from: Layout<N>, to: Layout<N>, element: usize) -> Self {
        let mut offsets = [from.offset(), to.offset()];
        let mut axes: [Axis; N] = array::from_fn(|axis| {
            let (extent, strides) = (to.shape()[axis], [from.strides()[axis], to.strides()[axis]]);
            if extent == 1 || strides[1] > 0 {
                return (extent, strides[0], strides[1]);
            }
            for (offset, stride) in offsets.iter_mut().zip(strides) {
                *offset = offset.wrapping_add_signed((extent - 1) as isize * stride);
            }
            (extent, -strides[0], -strides[1])
        });
        axes.sort_unstable_by_key(|&(.., to)| Reverse(to));

        let (mut merged, mut first): (PerAxis<Axis>, _) = ([(1, 0, 0); RANK], RANK);
        for axis @ (extent, from, to) in axes.into_iter().rev().filter(|&(extent, ..)| extent > 1) {
            let follows = |&&mut (len, inner_from, inner_to): &&mut Axis| {
                let past = |stride: isize| stride.checked_mul(len as isize);
                past(inner_from) == Some(from) && past(inner_to) == Some(to)
            };
            match merged.get_mut(first).filter(follows) {
                Some((len, ..)) => *len *= extent,
                None => {
                    first -= 1;
                    merged[first] = axis;
                }
            }
        }
        let side = |offset, strides| Side { offset, strides, order: order_of(strides) };
        Self {
            shape: merged.map(|(extent, ..)| extent),
            from: side(offsets[0], merged.map(|(_, from, _)| from)),
            to: side(offsets[1], merged.map(|(.., to)| to)),
            element,
        }
    }

    /// The bytes in a row along the last axis, if both sides are contiguous along it.
    pub(crate) fn row_bytes(&self) -> Option<usize> {
        let contiguous = [self.from, self.to].iter().all(|side| side.strides[RANK - 1] == 1);
        contiguous.then(|| self.shape[RANK - 1] * self.element)
    }

    /// The same bytes as elements of up to 16 bytes, as far as every row starts and ends on one.
    pub fn widened(self) -> Self {
        if self.row_bytes().is_none() {
            return self;
        }
        let mut bits = self.shape[RANK - 1] | (16 / self.element);
        for Side { offset, strides, .. } in [self.from, self.to] {
            bits = strides[..RANK - 1].iter().fold(bits | offset, |bits, &s| bits | s as usize);
        }
        let mut factors = [1; RANK];
        factors[RANK - 1] = 1 << bits.trailing_zeros();
        let [from, to] = [self.from, self.to].map(|side| side.in_words(self.shape, factors));
        Self::new(from, to, self.element * factors[RANK - 1])
    }

    /// The number of fastest axes that the two sides have in common.
    pub(crate) fn common_axes(&self) -> usize {
        (0..RANK).take_while(|&i| self.from.order[i] == self.to.order[i]).count()
    }
}

/// The axes by rising stride. A broadcast axis (stride 0) suits any order, so it keeps its place.
fn order_of(strides: PerAxis<isize>) -> PerAxis {
    let mut order: PerAxis = array::from_fn(|i| RANK - 1 - i);
    let mut moving = order;
    moving.sort_by_key(|&axis| (strides[axis] == 0, strides[axis].unsigned_abs()));
    let places = order.iter_mut().filter(|axis| strides[**axis] != 0);
    places.zip(moving).for_each(|(place, axis)| *place = axis);
    order
}

impl Side {
    pub(crate) fn layout(&self, shape: PerAxis) -> Layout<RANK> {
        Layout::strided(shape, self.strides, self.offset).expect("the elements of a valid layout")
    }

    /// How many positions of each axis go into a word, if `shape` can be read as aligned words of `len`
    /// elements, a power of two.
    ///
    /// Where the fastest axis is no multiple of `len`, the next makes up the rest: 4 pixels of 3 bytes
    /// are 3 words, so the two factors are 1 and 4.
    pub(crate) fn word_factors(&self, shape: PerAxis, len: usize) -> Option<PerAxis> {
        let ([fastest, next, ..], mut factors) = (self.order, [1; RANK]);
        factors[fastest] = 1 << (shape[fastest] | len).trailing_zeros();
        factors[next] = len / factors[fastest];
        let aligned =
            |axis: usize| (self.strides[axis] as usize).is_multiple_of(len / factors[axis]);
        let fits = self.strides[fastest] == 1
            && (factors[next] == 1 || self.strides[next] == shape[fastest] as isize)
            && shape[next].is_multiple_of(factors[next])
            && self.offset.is_multiple_of(len)
            && self.order[1..].iter().copied().all(aligned);
        fits.then_some(factors)
    }

    /// The layout of `shape` in words, each of which takes `factors` positions of the axes.
    pub(crate) fn in_words(&self, shape: PerAxis, factors: PerAxis) -> Layout<RANK> {
        let len: usize = factors.iter().product();
        let strides = array::from_fn(|axis| match axis == self.order[0] {
            true => self.strides[axis],
            false => self.strides[axis] / (len / factors[axis]) as isize,
        });
        Self { offset: self.offset / len, strides, ..*self }.layout(divided(shape, factors))
    }
}

/// Each extent over its factor.
pub(crate) fn divided(extents: PerAxis, factors: PerAxis) -> PerAxis {
    array::from_fn(|axis| extents[axis] / factors[axis])
}

#[cfg(test)]
mod tests {
    use super::Pair;
    use inbounds_device::index::Layout;

    fn from_permuted(shape: [usize; 3], order: [usize; 3], element: usize) -> Pair {
        let from = Layout::row_major(shape).unwrap().permute(order).unwrap();
        Pair::new(from, Layout::row_major(from.shape()).unwrap(), element).widened()
    }

    #[test]
    fn axes_merge_and_elements_widen() {
        let straight = from_permuted([3, 4, 6], [0, 1, 2], 2);
        assert_eq!((straight.shape, straight.element), ([1, 1, 1, 1, 1, 9], 16));

        let planes = from_permuted([5, 7, 3], [2, 0, 1], 1);
        assert_eq!((planes.shape, planes.from.strides), ([1, 1, 1, 1, 3, 35], [0, 0, 0, 0, 1, 3]));

        let pixels = from_permuted([5, 7, 4], [1, 0, 2], 1);
        assert_eq!((pixels.shape, pixels.element), ([1, 1, 1, 1, 7, 5], 4));
    }

    #[test]
    fn a_flip_of_both_sides_is_a_straight_copy() {
        let flipped = Layout::row_major([4, 8]).unwrap().flip(1).unwrap();
        assert_eq!(Pair::new(flipped, flipped, 4).row_bytes(), Some(128));
    }
}
