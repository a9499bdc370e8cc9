//! One way to multiply: how the operands get to a kernel, and the tiles that it comes in.

use super::feed::Feed;
use super::kernels::Kernels;
use super::plan::{Cost, Plan};
use crate::{Element, Result, TensorView, TensorViewMut};
use inbounds_kernels::matmul::Pointwise;

/// A checked product with a non-empty result.
pub(crate) struct Job<'a, S> {
    pub(super) a: TensorView<'a, S, 2>,
    pub(super) w: TensorView<'a, S, 2>,
    pub(super) bias: Option<TensorView<'a, S, 1>>,
    pub(super) pointwise: Pointwise,
}

/// The inputs of one launch, which reads `T` and writes `O`.
pub(super) struct Operands<'a, T, O> {
    /// `[parts, m, k]`.
    pub(super) a: TensorView<'a, T, 3>,
    /// `[parts, n, k]`.
    pub(super) w: TensorView<'a, T, 3>,
    pub(super) bias: Option<TensorView<'a, O, 1>>,
    pub(super) pointwise: Pointwise,
    /// The length of each part of the inner axis.
    pub(super) depth: usize,
}

/// Launches a kernel into `[splits, m, n]`.
type Launch<T, O> = fn(Operands<'_, T, O>, TensorViewMut<'_, O, 3>) -> Result<()>;

/// One size of a kernel that reads `T`, for a product of tensors of `S`.
pub(super) struct Tile<S: Kernels, T> {
    pub(super) cost: Cost,
    pub(super) whole: Launch<T, S>,
    /// For a split inner axis.
    pub(super) partial: Launch<T, S::Wide>,
}

pub(super) struct Engine<S: Kernels, T: 'static> {
    pub(super) feed: Feed<S, T>,
    pub(super) tiles: &'static [Tile<S, T>],
}

/// An [`Engine`], whatever type its kernels read.
pub(crate) trait AnyEngine<S> {
    /// That of the tile of this number, if there is one.
    fn cost(&self, tile: usize) -> Option<Cost>;
    fn run(&self, job: Job<'_, S>, plan: Plan, out: TensorViewMut<'_, S, 2>) -> Result<()>;
}

impl<S> dyn AnyEngine<S> {
    pub(super) fn costs(&self) -> impl Iterator<Item = Cost> {
        (0..).map_while(|tile| self.cost(tile))
    }
}

impl<S: Kernels, T: Element> AnyEngine<S> for Engine<S, T> {
    fn cost(&self, tile: usize) -> Option<Cost> {
        self.tiles.get(tile).map(|tile| tile.cost)
    }

    fn run(&self, job: Job<'_, S>, plan: Plan, out: TensorViewMut<'_, S, 2>) -> Result<()> {
        let (Job { a, w, bias, pointwise }, [rows, cols]) = (job, out.shape());
        let tile = &self.tiles[plan.tile.min(self.tiles.len() - 1)];
        let (splits, depth) = tile.cost.parts(a.shape()[1], plan.splits);
        let [a, w] = [a, w.transposed()].map(|operand| self.feed.prepare(operand));
        let sums_bytes = if splits > 1 { splits * rows * cols * size_of::<S::Wide>() } else { 0 };

        out.device().with_workspace(
            [a.bytes(), w.bytes(), sums_bytes],
            |[for_a, for_w, for_sums]| {
                let (a, w) = (a.deliver(for_a)?, w.deliver(for_w)?);
                if splits == 1 {
                    return (tile.whole)(
                        Operands { a, w, bias, pointwise, depth },
                        out.insert_axis(0)?,
                    );
                }
                let mut sums = for_sums.shaped([splits, rows, cols])?;
                let plain = Operands { a, w, bias: None, pointwise: Pointwise::Identity, depth };
                (tile.partial)(plain, sums.view_mut())?;
                S::sum_splits(sums.view(), bias, pointwise, out)
            },
        )
    }
}
