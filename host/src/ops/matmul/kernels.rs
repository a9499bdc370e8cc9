//! The compiled kernels of each element type and precision, with what the planner must know of them.

use super::Precision;
use super::engine::{AnyEngine, Engine, Operands, Tile};
use super::feed::Feed;
use super::plan::Cost;
use crate::launch::is_aligned;
use crate::ops::softmax::Softmax;
use crate::{Result, TensorView, TensorViewMut, bf16, f16};
use inbounds_device::{Aligned, Float, Strided};
use inbounds_kernels::matmul::{Pointwise, gemm, repack, sum_splits, tensor_gemm};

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
            match is_aligned(w) {
                true => device.launch(gemm::<$out, $aligned, $($constant),+>, arguments),
                false => device.launch(gemm::<$out, Strided, $($constant),+>, arguments),
            }
        }
    };
}

/// Each row has the constants of an instance of `gemm`, then its efficiency.
macro_rules! plain_tiles {
    ($type:ty, $aligned:ty: $(<$bm:literal, $bn:literal, $bk:literal, $tm:literal, $tn:literal, $threads:literal, $blocks:literal, $spread:literal> => $efficiency:expr,)+) => {
        &[$(Tile {
            cost: Cost::plain([$bm, $bn], $blocks, $efficiency),
            whole: gemm!($type, $aligned, $bm, $bn, $bk, $tm, $tn, $threads, $blocks, $spread),
            partial: gemm!(<$type as Float>::Wide, Aligned, $bm, $bn, $bk, $tm, $tn, $threads, $blocks, $spread),
        }),+]
    };
}

macro_rules! tensor_gemm {
    ($($argument:tt),+) => {
        |Operands { a, w, bias, pointwise, depth }, out| {
            out.device().launch(tensor_gemm::<$($argument),+>, (a, w, bias, pointwise as u32, depth, out))
        }
    };
}

/// Each row has a tile and its stages, then its speed over that of plain `f32` at its peak.
macro_rules! tensor_tiles {
    ($in:tt => $out:tt, $parts:tt: $(<$bm:tt, $bn:tt, $stages:tt> => $speed:expr,)+) => {
        &[$(Tile {
            cost: Cost::tensor([$bm, $bn], $speed),
            whole: tensor_gemm!($in, $out, $parts, $bm, $bn, $stages),
            partial: tensor_gemm!($in, f32, $parts, $bm, $bn, $stages),
        }),+]
    };
    ($in:tt => $out:tt) => {
        tensor_tiles! { $in => $out, 1:
            <128, 256, 4> => 24.0 / size_of::<$in>() as f64,
            <128, 128, 6> => 21.0 / size_of::<$in>() as f64,
            <64, 128, 8> => 15.0 / size_of::<$in>() as f64,
        }
    };
}

macro_rules! converted {
    ($from:ty => $to:ty, $parts:literal) => {
        Feed::Converted($parts, |from, to, log_across| {
            from.device().launch(repack::<$from, $to, $parts>, (from, to, log_across))
        })
    };
}

static PLAIN_F32: Engine<f32, f32> = Engine {
    feed: Feed::AsGiven,
    tiles: plain_tiles! { f32, Aligned:
        <128, 256, 8, 8, 16, 256, 1, 1> => [0.80, 0.80],
        <128, 128, 8, 8, 16, 128, 2, 4> => [0.70, 0.76],
        <128, 64, 16, 8, 8, 128, 3, 4> => [0.62, 0.74],
        <64, 32, 32, 4, 4, 128, 4, 1> => [0.40, 0.53],
    },
};

static PLAIN_F64: Engine<f64, f64> = Engine {
    feed: Feed::AsGiven,
    tiles: plain_tiles! { f64, Aligned:
        <128, 128, 8, 8, 8, 256, 1, 1> => [0.79, 0.79],
        <64, 32, 8, 4, 4, 128, 3, 1> => [0.40, 0.52],
    },
};

static SPLIT: Engine<f32, bf16> = Engine {
    feed: converted!(f32 => bf16, 3),
    tiles: tensor_tiles! { bf16 => f32, 3:
        <128, 128, 6> => 1.8,
        <64, 128, 8> => 1.5,
    },
};

static TF32: Engine<f32, f32> = Engine { feed: Feed::Bulk, tiles: tensor_tiles!(f32 => f32) };

static ROUNDED: Engine<f32, bf16> =
    Engine { feed: converted!(f32 => bf16, 1), tiles: tensor_tiles!(bf16 => f32) };

/// `$engine` is the body of [`Kernels::engine`].
macro_rules! kernels {
    ($type:tt, |$precision:ident, $tensor_cores:pat_param| $engine:expr) => {
        impl Kernels for $type {
            fn engine($precision: Precision, $tensor_cores: bool) -> Option<&'static dyn AnyEngine<Self>> {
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
                Engine { feed: Feed::Bulk, tiles: tensor_tiles!($half => $half) };
            static WIDENED: Engine<$half, f32> = Engine {
                feed: converted!($half => f32, 1),
                tiles: plain_tiles!($half, Strided: <128, 64, 16, 8, 8, 128, 3, 4> => [0.62, 0.74],),
            };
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
