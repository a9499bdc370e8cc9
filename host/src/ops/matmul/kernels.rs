//! The compiled kernels of each element type and precision, with what the planner must know of them.

use super::Precision;
use super::engine::{AnyEngine, Engine, Operands, Tile};
use super::feed::Feed;
use super::plan::Cost;
use crate::ops::softmax::Softmax;
use crate::{Result, TensorView, TensorViewMut, bf16, f16};
use inbounds_device::{Aligned, Float, Strided};
use inbounds_kernels::matmul::{Pointwise, gemm, instances, repack, sum_splits, tensor_gemm};

/// The element types that have matmul kernels.
pub(crate) trait Kernels: Softmax + Float {
    /// The way to multiply at `precision`, with the tensor cores or without. `None` if it has no such
    /// precision.
    fn engine(precision: Precision, tensor_cores: bool) -> Option<&'static dyn AnyEngine<Self>>;

    /// Launches the kernel of this name.
    fn sum_splits(
        parts: TensorView<'_, Self::Wide, 3>,
        bias: Option<TensorView<'_, Self, 1>>,
        pointwise: Pointwise,
        out: TensorViewMut<'_, Self, 2>,
    ) -> Result<()>;
}

/// Launches `gemm` into `$out`, with a W that is `$aligned` if it can be.
macro_rules! gemm {
    ($out:ty, $aligned:ty, $($constant:literal),+) => {
        |Operands { a, w, bias, pointwise, depth }, out| {
            let (a, w) = (a.select(0, 0)?, w.select::<2>(0, 0)?.transposed());
            let (device, arguments) = (out.device(), (a, w, bias, pointwise as u32, depth, out));
            match w.is_aligned() {
                true => device.launch(gemm::<$out, $aligned, $($constant),+>, arguments),
                false => device.launch(gemm::<$out, Strided, $($constant),+>, arguments),
            }
        }
    };
}

/// The tiles of `gemm` that write `$type`.
macro_rules! plain_tiles {
    ($type:ty, $aligned:ty) => {
        &instances::gemm!(T: $type, L: $aligned => Tile {
            cost: Cost::plain([BM, BN], BLOCKS, [ALONE, FULL]),
            whole: gemm!(T, L, BM, BN, BK, TM, TN, THREADS, BLOCKS, SPREAD),
            partial: gemm!(<T as Float>::Wide, Aligned, BM, BN, BK, TM, TN, THREADS, BLOCKS, SPREAD),
        })
    };
}

macro_rules! tensor_gemm {
    ($($argument:tt),+) => {
        |Operands { a, w, bias, pointwise, depth }, out| {
            out.device().launch(tensor_gemm::<$($argument),+>, (a, w, bias, pointwise as u32, depth, out))
        }
    };
}

/// The tiles of `tensor_gemm` whose rows have these fields.
macro_rules! tensor_tiles {
    ($($field:ident: $value:tt),+) => {
        &instances::tensor_gemm!($($field: $value),+ => Tile {
            cost: Cost::tensor([BM, BN], SPEED),
            whole: tensor_gemm!(T, O, PARTS, BM, BN, STAGES),
            partial: tensor_gemm!(T, f32, PARTS, BM, BN, STAGES),
        })
    };
}

macro_rules! converted {
    ($from:ty => $to:ty, $parts:literal) => {
        Feed::Converted($parts, |from, to, log_across| {
            from.device().launch(repack::<$from, $to, $parts>, (from, to, log_across))
        })
    };
}

static PLAIN_F32: Engine<f32, f32> =
    Engine { feed: Feed::AsGiven, tiles: plain_tiles!(f32, Aligned) };

static PLAIN_F64: Engine<f64, f64> =
    Engine { feed: Feed::AsGiven, tiles: plain_tiles!(f64, Aligned) };

static SPLIT: Engine<f32, bf16> =
    Engine { feed: converted!(f32 => bf16, 3), tiles: tensor_tiles!(T: bf16, O: f32, PARTS: 3) };

static TF32: Engine<f32, f32> = Engine { feed: Feed::Bulk, tiles: tensor_tiles!(T: f32) };

static ROUNDED: Engine<f32, bf16> =
    Engine { feed: converted!(f32 => bf16, 1), tiles: tensor_tiles!(T: bf16, O: f32, PARTS: 1) };

/// `$engine` is the body of [`Kernels::engine`].
macro_rules! kernels {
    ($type:tt, |$precision:ident, $tensor_cores:pat_param| $engine:expr) => {
        impl Kernels for $type {
            fn engine(
                $precision: Precision,
                $tensor_cores: bool,
            ) -> Option<&'static dyn AnyEngine<Self>> {
                $engine
            }

            fn sum_splits(
                parts: TensorView<'_, Self::Wide, 3>,
                bias: Option<TensorView<'_, Self, 1>>,
                pointwise: Pointwise,
                out: TensorViewMut<'_, Self, 2>,
            ) -> Result<()> {
                parts.device().launch(sum_splits::<Self>, (parts, bias, pointwise as u32, out))
            }
        }
    };
    ($half:tt) => {
        kernels!($half, |precision, tensor_cores| {
            static TENSOR: Engine<$half, $half> =
        Engine { feed: Feed::Bulk, tiles: tensor_tiles!(T: $half, O: $half) };
            static WIDENED: Engine<$half, f32> =
        Engine { feed: converted!($half => f32, 1), tiles: plain_tiles!($half, Strided) };
            (precision == Precision::Exact).then_some(if tensor_cores { &TENSOR } else { &WIDENED })
        });
    };
}

kernels!(bf16);
kernels!(f16);
kernels!(f32, |precision, tensor_cores| Some(match (precision, tensor_cores) {
    (Precision::Exact, _) | (_, false) => &PLAIN_F32,
    (Precision::Split, true) => &SPLIT,
    (Precision::Tf32, true) => &TF32,
    (Precision::Bf16, true) => &ROUNDED,
}));
kernels!(f64, |precision, _| (precision == Precision::Exact).then_some(&PLAIN_F64));
