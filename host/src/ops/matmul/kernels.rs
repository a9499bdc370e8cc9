//! The compiled tiles of each element type, with what the planner must know of them.

use crate::launch::is_aligned;
use crate::ops::softmax::Softmax;
use crate::{Result, TensorView, TensorViewMut};
use inbounds_device::{Aligned, Strided};
use inbounds_kernels::matmul::{Pointwise, gemm, sum_splits};

/// The inputs of one `gemm` launch.
pub(super) struct Operands<'a, T> {
    pub(super) a: TensorView<'a, T, 2>,
    pub(super) w: TensorView<'a, T, 2>,
    pub(super) bias: Option<TensorView<'a, T, 1>>,
    pub(super) pointwise: Pointwise,
    /// The length of each part of the inner axis.
    pub(super) depth: usize,
}

/// One size of `gemm`.
#[allow(unreachable_pub, reason = "a supertrait of a public trait names it")]
pub struct Tile<T> {
    /// Rows and columns.
    pub(super) shape: [usize; 2],
    /// How many of its blocks a multiprocessor holds.
    pub(super) resident: usize,
    /// The share of a multiprocessor's arithmetic rate that it reaches: alone, and with all those.
    pub(super) efficiency: [f64; 2],
    pub(super) launch: fn(Operands<'_, T>, TensorViewMut<'_, T, 3>) -> Result<()>,
}

/// The element types that have matmul kernels.
#[allow(unreachable_pub, reason = "a supertrait of a public trait")]
pub trait Kernels: Softmax {
    /// The tiles to choose from.
    const TILES: &'static [Tile<Self>];

    /// Launches the kernel of this name.
    fn sum_splits(
        parts: TensorView<'_, Self, 3>,
        bias: Option<TensorView<'_, Self, 1>>,
        pointwise: Pointwise,
        out: TensorViewMut<'_, Self, 2>,
    ) -> Result<()>;
}

/// Each row has the constants of an instance of `gemm`, then its efficiency.
macro_rules! kernels {
    ($type:ty: $(<$bm:literal, $bn:literal, $bk:literal, $tm:literal, $tn:literal, $threads:literal, $blocks:literal, $spread:literal> => $efficiency:expr,)+) => {
        impl Kernels for $type {
            const TILES: &'static [Tile<Self>] = &[$(Tile {
                shape: [$bm, $bn],
                resident: $blocks,
                efficiency: $efficiency,
                launch: |Operands { a, w, bias, pointwise, depth }, out| {
                    let (device, arguments) = (a.device(), (a, w, bias, pointwise as u32, depth, out));
                    if is_aligned(w) {
                        device.launch(gemm::<Self, Aligned, $bm, $bn, $bk, $tm, $tn, $threads, $blocks, $spread>, arguments)
                    } else {
                        device.launch(gemm::<Self, Strided, $bm, $bn, $bk, $tm, $tn, $threads, $blocks, $spread>, arguments)
                    }
                },
            }),+];

            fn sum_splits(
                parts: TensorView<'_, Self, 3>,
                bias: Option<TensorView<'_, Self, 1>>,
                pointwise: Pointwise,
                out: TensorViewMut<'_, Self, 2>,
            ) -> Result<()> {
                parts.device().launch(sum_splits::<Self>, (parts, bias, pointwise as u32, out))
            }
        }
    };
}

kernels! { f32:
    <128, 256, 8, 8, 16, 256, 1, 1> => [0.80, 0.80],
    <128, 128, 8, 8, 16, 128, 2, 4> => [0.70, 0.76],
    <128, 64, 16, 8, 8, 128, 3, 4> => [0.62, 0.74],
    <64, 32, 32, 4, 4, 128, 4, 1> => [0.40, 0.53],
}

kernels! { f64:
    <128, 128, 8, 8, 8, 256, 1, 1> => [0.79, 0.79],
    <64, 32, 8, 4, 4, 128, 3, 1> => [0.40, 0.52],
}
