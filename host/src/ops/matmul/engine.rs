//! One way to multiply: how the operands get to a kernel, and the tiles that it comes in.

use super::feed::Feed;
use super::job::{Job, Terms};
use super::kernels::Kernels;
use super::plan::TileInfo;
use crate::{Element, Result, TensorView, TensorViewMut};
use inbounds_device::ByValue;
use inbounds_kernels::matmul::{Number, Options, sum_splits::THREADS};

/// The inputs of one launch, which reads `T` and writes `O`.
pub(super) struct Operands<'a, T, O: Number> {
    /// `[parts * matrices, m, k]`.
    pub(super) a: TensorView<'a, T, 3>,
    /// `[parts * matrices, n, k]`.
    pub(super) w: TensorView<'a, T, 3>,
    pub(super) options: ByValue<Options>,
    pub(super) terms: Terms<'a, O>,
}

/// Launches a kernel into `[splits * batch, m, n]`.
type Launch<T, O> = fn(Operands<'_, T, O>, TensorViewMut<'_, O, 3>) -> Result<()>;

/// One size of a kernel that reads `T`, for a product of tensors of `S`.
pub(super) struct Tile<S: Kernels, T> {
    pub(super) info: TileInfo,
    pub(super) whole: Launch<T, S>,
    /// For a split inner axis.
    pub(super) partial: Launch<T, S::Sum>,
}

pub(super) struct Engine<S: Kernels, T: 'static> {
    pub(super) feed: Feed<S, T>,
    pub(super) tiles: &'static [Tile<S, T>],
}

/// An [`Engine`], whatever type its kernels read.
pub(crate) trait AnyEngine<S: Number>: Sync {
    /// That of the tile of this number, if there is one.
    fn info(&self, tile: usize) -> Option<&TileInfo>;
    /// The bytes that an operand's copy takes for each element, if it needs one.
    fn copied_bytes(&self, suits_bulk_copies: bool) -> Option<usize>;
    /// Queues `job` on that tile, with the inner axis in at most `splits` parts.
    fn run(
        &self,
        job: Job<'_, S>,
        tile: usize,
        splits: usize,
        out: TensorViewMut<'_, S, 3>,
    ) -> Result<()>;
}

impl<S: Kernels, T: Element> AnyEngine<S> for Engine<S, T> {
    fn info(&self, tile: usize) -> Option<&TileInfo> {
        self.tiles.get(tile).map(|tile| &tile.info)
    }

    fn copied_bytes(&self, suits_bulk_copies: bool) -> Option<usize> {
        self.feed.parts(suits_bulk_copies).map(|parts| parts * size_of::<T>())
    }

    fn run(
        &self,
        job: Job<'_, S>,
        tile: usize,
        splits: usize,
        out: TensorViewMut<'_, S, 3>,
    ) -> Result<()> {
        let (Job { a, w, terms }, [batch, rows, cols], tile) =
            (job, out.shape(), &self.tiles[tile]);
        let (splits, depth) = tile.info.parts(a.shape()[2], splits);
        let [a, w] = [a, w].map(|operand| self.feed.prepare(operand));
        let sums_bytes =
            if splits > 1 { splits * out.layout().len() * size_of::<S::Sum>() } else { 0 };

        out.device().with_workspace(
            [a.bytes(), w.bytes(), sums_bytes],
            |[for_a, for_w, for_sums]| {
                let (a, w, options) =
                    (a.deliver(for_a)?, w.deliver(for_w)?, terms.options(batch, depth));
                if splits == 1 {
                    return (tile.whole)(Operands { a, w, options, terms }, out);
                }
                let mut sums = for_sums.shaped([splits * batch, rows, cols])?;
                let bare = Terms { conjugates: terms.conjugates, ..Terms::default() };
                (tile.partial)(
                    Operands { a, w, options: bare.options(batch, depth), terms: bare },
                    sums.view_mut(),
                )?;
                let parts =
                    sums.view().reshape([splits, batch, rows, cols])?.permute([1, 0, 2, 3])?;
                sum_splits(parts, terms, out)
            },
        )
    }
}

/// Queues the second launch of a split product, on `parts` of `[batch, splits, m, n]`.
fn sum_splits<S: Kernels>(
    parts: TensorView<'_, S::Sum, 4>,
    terms: Terms<'_, S>,
    out: TensorViewMut<'_, S, 3>,
) -> Result<()> {
    // Runs of 4 need whole runs, and a result that still gives every multiprocessor several blocks.
    let (cols, multiprocessors) = (out.shape()[2], out.device().info().multiprocessors);
    let is_large = out.layout().len() >= 8 * THREADS * multiprocessors;
    let run = if is_large && cols % 4 == 0 { 4 } else { 1 };
    let across = cols.div_ceil(run).min(THREADS).next_power_of_two();
    S::sum_splits(parts, terms, run, out.tiles([1, THREADS / across, across * run]), across.ilog2())
}
