//! `--slice` and `--permute`, with NumPy's meaning.

use anyhow::{Result, bail, ensure};
use inbounds::Layout;
use ndarray::{ArrayViewD, Axis};
use std::num::IntErrorKind;
use std::ops::Range;
use std::str::FromStr;

/// What stands between the brackets of a NumPy index.
#[derive(Clone, Default)]
pub(crate) struct Slices(Vec<Item>);

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Index(i128),
    Range { start: Option<i128>, stop: Option<i128>, step: i128 },
    Ellipsis,
}

const ALL: Item = Item::Range { start: None, stop: None, step: 1 };

/// The items of a list, which may stand in brackets and end in a comma.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim();
    text.strip_suffix(',').unwrap_or(text).split(',').map(str::trim)
}

impl FromStr for Slices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let item = |item: &str| {
            let invalid =
                || format!("{item:?} is not an index, `...` or start:stop:step, as in 1:5,::-1,:");
            let number = |part: &str| match part.trim().parse::<i64>() {
                Ok(number) => Ok(Some(i128::from(number))),
                Err(error) if *error.kind() == IntErrorKind::Empty => Ok(None),
                Err(_) => Err(invalid()),
            };
            if item == "..." {
                return Ok(Item::Ellipsis);
            }
            match item.split(':').map(number).collect::<Result<Vec<_>, _>>()?[..] {
                [Some(index)] => Ok(Item::Index(index)),
                [_, _, Some(0)] => Err(format!("the step in {item:?} cannot be 0")),
                [start, stop] | [start, stop, None] => Ok(Item::Range { start, stop, step: 1 }),
                [start, stop, Some(step)] => Ok(Item::Range { start, stop, step }),
                _ => Err(invalid()),
            }
        };
        let items = items(text).map(item).collect::<Result<Vec<_>, _>>()?;
        if items.iter().filter(|&&item| item == Item::Ellipsis).count() > 1 {
            return Err("`...` can stand only once".to_owned());
        }
        Ok(Self(items))
    }
}

/// An order of axes. A negative number counts from the last.
#[derive(Clone)]
pub(crate) struct Permutation(Vec<usize>);

impl FromStr for Permutation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rank = items(text).count();
        let axis = |item: &str| match item.parse::<isize>().ok()? {
            axis @ 0.. => Some(axis as usize),
            axis => rank.checked_add_signed(axis),
        };
        let order = items(text).map(axis).collect::<Option<Vec<_>>>();
        let order = order.filter(|order| (0..rank).all(|axis| order.contains(&axis)));
        order.map(Self).ok_or("it must name each axis once, counting from 0, as in 2,0,1")
    }
}

/// The positions taken along one axis of the input.
#[derive(Clone, Copy)]
struct Taken {
    first: usize,
    len: usize,
    step: isize,
}

impl Taken {
    fn new(item: Item, axis: usize, shape: &[usize]) -> Result<Self> {
        let extent = shape[axis] as i128;
        let from_end = |at: i128| if at < 0 { at + extent } else { at };
        let (start, stop, step) = match item {
            Item::Index(at) if (0..extent).contains(&from_end(at)) => {
                (Some(at), Some(from_end(at) + 1), 1)
            }
            Item::Index(at) => {
                bail!("--slice: index {at} is outside axis {axis} of shape {shape:?}")
            }
            Item::Range { start, stop, step } => (start, stop, step),
            Item::Ellipsis => unreachable!("it has been expanded"),
        };
        let (low, high) = if step > 0 { (0, extent) } else { (-1, extent - 1) };
        let [start, stop] = [(start, step > 0), (stop, step < 0)].map(|(bound, is_low)| {
            bound.map_or(if is_low { low } else { high }, |at| from_end(at).clamp(low, high))
        });
        Ok(match ((stop - start + step - step.signum()) / step).max(0) as usize {
            0 => Self { first: 0, len: 0, step: 1 },
            1 => Self { first: start as usize, len: 1, step: 1 },
            len => Self { first: start as usize, len, step: step as isize },
        })
    }

    /// From the lowest position to past the highest.
    fn span(self) -> Range<usize> {
        let last = self.first.wrapping_add_signed(self.len.saturating_sub(1) as isize * self.step);
        self.first.min(last)..self.first.max(last) + self.len.min(1)
    }
}

/// A slice of an array, with its axes in some order.
pub(crate) struct Selection {
    taken: Vec<Taken>,
    /// The input's axis behind each of the result's. An index drops its axis.
    axes: Vec<usize>,
}

impl Selection {
    pub(crate) fn new(
        shape: &[usize],
        slices: Option<&Slices>,
        order: Option<&Permutation>,
    ) -> Result<Self> {
        let mut items = slices.cloned().unwrap_or_default().0;
        let gap = items.iter().position(|&item| item == Item::Ellipsis);
        items.retain(|&item| item != Item::Ellipsis);
        let (given, rank) = (items.len(), shape.len());
        ensure!(given <= rank, "--slice has {given} indices, but shape {shape:?} has {rank} axes");
        let gap = gap.unwrap_or(given);
        items.splice(gap..gap, vec![ALL; rank - given]);

        let taken =
            (0..rank).map(|axis| Taken::new(items[axis], axis, shape)).collect::<Result<_>>()?;
        let axes = (0..rank).filter(|&axis| !matches!(items[axis], Item::Index(_))).collect();
        let mut selection = Self { taken, axes };
        if let Some(Permutation(order)) = order {
            let (named, sliced) = (order.len(), selection.shape());
            let after = if slices.is_some() { ", after --slice," } else { "" };
            ensure!(
                named == sliced.len(),
                "--permute names {named} axes, but shape {sliced:?}{after} has {}",
                sliced.len()
            );
            selection.axes = order.iter().map(|&axis| selection.axes[axis]).collect();
        }
        Ok(selection)
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&axis| self.taken[axis].len).collect()
    }

    /// The smallest box of `array` that holds the selection, and the selection within that.
    pub(crate) fn crop<'a, T>(&self, mut array: ArrayViewD<'a, T>) -> (ArrayViewD<'a, T>, Self) {
        array.slice_each_axis_inplace(|axis| self.taken[axis.axis.index()].span().into());
        let moved = |taken: &Taken| Taken { first: taken.first - taken.span().start, ..*taken };
        (array, Self { taken: self.taken.iter().map(moved).collect(), axes: self.axes.clone() })
    }

    /// The selection from `array`, by `ndarray` alone.
    pub(crate) fn of<'a, T>(&self, array: ArrayViewD<'a, T>) -> ArrayViewD<'a, T> {
        let (mut array, _) = self.crop(array);
        array.slice_each_axis_inplace(|axis| {
            ndarray::Slice::new(0, None, self.taken[axis.axis.index()].step)
        });
        let dropped = (0..self.taken.len()).filter(|axis| !self.axes.contains(axis));
        let mut array =
            array.permuted_axes(dropped.chain(self.axes.iter().copied()).collect::<Vec<_>>());
        while array.ndim() > self.axes.len() {
            array = array.index_axis_move(Axis(0), 0);
        }
        array
    }

    /// Where the selection lies in an array with `strides`, and where in a row-major result.
    ///
    /// There is one pair, unless more axes than a layout has are longer than 1, or none if it is empty.
    pub(crate) fn layouts(
        &self,
        strides: &[isize],
    ) -> impl Iterator<Item = inbounds::Result<[Layout<6>; 2]>> {
        let corner =
            self.taken.iter().zip(strides).map(|(taken, stride)| taken.first as isize * stride);
        let corner: isize = corner.sum();
        let mut axes = vec![(1, 0); 6];
        axes.extend(
            self.axes
                .iter()
                .filter(|&&axis| self.taken[axis].len != 1)
                .map(|&axis| (self.taken[axis].len, self.taken[axis].step * strides[axis])),
        );
        let inner: [_; 6] = axes.split_off(axes.len() - 6).try_into().expect("six axes");
        let (shape, strides) = (inner.map(|(len, _)| len), inner.map(|(_, stride)| stride));
        let count = if shape.contains(&0) { 0 } else { axes.iter().map(|&(len, _)| len).product() };
        (0..count).map(move |number: usize| {
            let (mut rest, mut offset) = (number, corner);
            for &(len, stride) in axes.iter().rev() {
                (rest, offset) = (rest / len, offset + (rest % len) as isize * stride);
            }
            let dense = Layout::row_major(shape)?;
            let to = Layout::strided(shape, dense.strides(), number * dense.len())?;
            Ok([Layout::strided(shape, strides, offset as usize)?, to])
        })
    }
}
