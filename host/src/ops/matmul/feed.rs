//! Gets an operand into the type and layout that a kernel reads.

use crate::{Element, Region, Result, TensorView, TensorViewMut, Tiled, ops};
use inbounds_kernels::matmul::repack::{RUN, THREADS};

/// Rows of a copy that are shorter than this would be mostly padding, so it is stored the other way round.
const SHORT_ROW: usize = 32;
/// From this length on, rows are padded to whole cache lines.
const LONG_ROW: usize = 512;
const LINE_BYTES: usize = 128;

/// Launches an instance of `repack`.
pub(super) type Repack<S, T> =
    fn(TensorView<'_, S, 3>, Tiled<TensorViewMut<'_, T, 4>, 4>, u32) -> Result<()>;

/// How operands of `S` become operands of `T`. Unless they are converted, the two are one type.
#[derive(Clone, Copy)]
pub(super) enum Feed<S, T> {
    /// The kernel takes any layout.
    AsGiven,
    /// A layout whose rows or columns do not lie in whole pieces of 16 bytes is copied first.
    Bulk,
    /// Each is converted into this many parts.
    Converted(usize, Repack<S, T>),
}

/// An operand `[matrices, lines, k]`, and what is to be done with it.
pub(super) struct Prepared<'a, S, T> {
    operand: TensorView<'a, S, 3>,
    feed: Feed<S, T>,
    /// Whether its copy's matrices are stored `[k, lines]`, and that copy's shape with padding.
    copy: Option<(bool, [usize; 4])>,
}

impl<S: Element, T: Element> Feed<S, T> {
    /// The parts in the copy of an operand, if it needs one.
    pub(super) fn parts(self, suits_bulk_copies: bool) -> Option<usize> {
        match self {
            Self::Converted(parts, _) => Some(parts),
            Self::Bulk if !suits_bulk_copies => Some(1),
            _ => None,
        }
    }

    pub(super) fn prepare(self, operand: TensorView<'_, S, 3>) -> Prepared<'_, S, T> {
        let parts = self.parts(operand.suits_bulk_copies());
        let copy = parts.map(|parts| {
            // A copy is fastest if it keeps the order, but tf32 must have its inner axis last.
            let ([matrices, lines, inner], [_, down, across]) =
                (operand.shape(), operand.layout().strides());
            let transposed = match self {
                Self::Bulk if size_of::<T>() == 4 => false,
                _ if lines.min(inner) < SHORT_ROW => lines > inner,
                _ => down.unsigned_abs() < across.unsigned_abs(),
            };
            let (rows, cols) = if transposed { (inner, lines) } else { (lines, inner) };
            let multiple = if cols < LONG_ROW { RUN } else { LINE_BYTES / size_of::<T>() };
            (transposed, [parts, matrices, rows, cols.next_multiple_of(multiple)])
        });
        Prepared { operand, feed: self, copy }
    }
}

impl<'a, S: Element, T: Element> Prepared<'a, S, T> {
    /// The workspace that it needs.
    pub(super) fn bytes(&self) -> usize {
        self.copy
            .map_or(0, |(_, shape)| shape.into_iter().fold(size_of::<T>(), usize::saturating_mul))
    }

    /// Queues any copy into `region`, and returns the operand as `[parts * matrices, lines, k]`.
    pub(super) fn deliver(self, region: Region<'a>) -> Result<TensorView<'a, T, 3>> {
        let Some((transposed, padded @ [parts, matrices, rows, _])) = self.copy else {
            // `T` is `S`.
            return self.operand.cast();
        };
        let order = if transposed { [0, 2, 1] } else { [0, 1, 2] };
        let source = self.operand.permute(order)?;
        let (mut copy, cols) = (region.shaped::<T, 4>(padded)?, source.shape()[2]);
        if source.layout().is_empty() {
            // There is nothing to convert.
        } else if let Feed::Converted(_, repack) = self.feed {
            let across = cols.div_ceil(RUN).min(THREADS).next_power_of_two();
            let runs = copy.view_mut().slice(3, ..cols.next_multiple_of(RUN))?;
            repack(source, runs.tiles([parts, 1, THREADS / across, across * RUN]), across.ilog2())?;
        } else {
            let target = copy.view_mut().select(0, 0)?.slice(2, ..cols)?;
            ops::copy(source.cast()?, target)?;
        }
        copy.into_view().slice(3, ..cols)?.reshape([parts * matrices, rows, cols])?.permute(order)
    }
}
