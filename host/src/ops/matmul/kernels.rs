//! The compiled kernels of each element type and precision, with what the planner must know of them.

use super::Precision;
use super::engine::{AnyEngine, Engine, Operands, Tile};
use super::feed::Feed;
use super::job::{Job, Terms};
use super::plan::TileInfo;
use super::unit::Unit;
use crate::ops::softmax::Softmax;
use crate::{Complex, Result, TensorView, TensorViewMut, Tiled, bf16, f16};
use inbounds_device::{Aligned, ByValue, Strided};
use inbounds_kernels::matmul::small::small_gemm;
use inbounds_kernels::matmul::sum_splits::sum_splits;
use inbounds_kernels::matmul::{
    Number, gemm, instances, mma_gemm, repack, shared_len, tensor_gemm,
};

type Engines<T> = &'static [&'static dyn AnyEngine<T>];
type Tiles<'a, T> = Tiled<TensorViewMut<'a, T, 3>, 3>;
type RowKernel<T> = fn(TensorViewMut<'_, T, 2>) -> Result<()>;

/// The element types that have matmul kernels.
pub(crate) trait Kernels: Number {
    /// What replaces each row by its softmax, for a real type.
    const SOFTMAX: Option<RowKernel<Self>>;

    /// The ways to multiply at `precision`, on one GPU or another. There are none if it has no such precision.
    fn engines(precision: Precision) -> Engines<Self>;

    /// Launches the kernel of this name, with `RUN` equal to `run`.
    fn sum_splits(
        parts: TensorView<'_, Self::Sum, 4>,
        terms: Terms<'_, Self>,
        run: usize,
        out: Tiles<'_, Self>,
        log_across: u32,
    ) -> Result<()>;

    /// Launches the kernel of this name. The job's W is `[matrices, k, n]`.
    fn small_gemm(job: Job<'_, Self>, is_aligned: bool, out: Tiles<'_, Self>) -> Result<()>;
}

/// Launches `gemm` into `$out`, with a W that is `$aligned` if it can be.
macro_rules! gemm {
    ($out:ty, $aligned:ty, $($constant:literal),+) => {
        |Operands { a, w, options, terms }, out| {
            let (device, w) = (out.device(), w.permute([0, 2, 1])?);
            let arguments = (a, w, options, ByValue(terms.scales), terms.column_bias, terms.row_bias, out);
            match w.is_aligned() {
                true => device.launch(gemm::<$out, $aligned, $($constant),+>, arguments),
                false => device.launch(gemm::<$out, Strided, $($constant),+>, arguments),
            }
        }
    };
}

/// The tiles of `gemm` that write `$type`, with `$products` real products for each.
macro_rules! plain_tiles {
    ($type:ty, $aligned:ty, $unit:ident, $products:literal) => {
        &instances::gemm!(T: $type, L: $aligned => Tile {
            info: TileInfo {
                unit: Unit::$unit,
                shape: [BM, BN],
                slice: BK,
                products: $products,
                element_bytes: size_of::<<T as Number>::Sum>(),
                resident: BLOCKS,
                shared_bytes: 3 * BK * ((BM + BN) * size_of::<<T as Number>::Sum>() + 32),
                cost: COST,
            },
            whole: gemm!(T, L, BM, BN, BK, TM, TN, THREADS, BLOCKS, SPREAD),
            partial: gemm!(<T as Number>::Sum, L, BM, BN, BK, TM, TN, THREADS, BLOCKS, SPREAD),
        })
    };
}

/// The same for the rows of `mma_gemm` with these fields.
macro_rules! warp_tiles {
    ($unit:ident, $products:literal, $($filter:tt)+) => {
        &instances::mma_gemm!($($filter)+ => {
            const SHARED_LEN: usize = shared_len::<T, PARTS, BM, BN, BK, K_GROUPS, THREADS, STAGES>();
            fn launch(
                Operands { a, w, options, terms }: Operands<'_, T, O>,
                out: Option<TensorViewMut<'_, O, 3>>,
                partial: Option<TensorViewMut<'_, <O as Number>::Sum, 3>>,
            ) -> Result<()> {
                let kernel = mma_gemm::<T, F, O, PARTS, RUN, BM, BN, BK, TM, TN, K_GROUPS, THREADS, STAGES, BLOCKS>;
                let Terms { scales, column_bias, row_bias, .. } = terms;
                a.device().launch(kernel, (a, w, options, ByValue(scales), column_bias, row_bias, out, partial, SHARED_LEN))
            }
            Tile {
                info: TileInfo {
                    unit: Unit::$unit,
                    shape: [BM, BN],
                    slice: BK,
                    products: $products,
                    element_bytes: PARTS * size_of::<T>(),
                    resident: BLOCKS,
                    shared_bytes: SHARED_LEN * size_of::<T>(),
                    cost: COST,
                },
                whole: |operands, out| launch(operands, Some(out), None),
                partial: |Operands { a, w, options, .. }, sums| {
                    let operands = Operands { a, w, options, terms: Terms::default() };
                    match size_of::<O>() < size_of::<<O as Number>::Sum>() {
                        true => launch(operands, None, Some(sums)),
                        false => launch(operands, Some(sums.cast()?), None),
                    }
                },
            }
        })
    };
}

macro_rules! tensor_gemm {
    ($($argument:tt),+) => {
        |Operands { a, w, options, terms }, out| {
            let arguments = (a, w, options, ByValue(terms.scales), terms.column_bias, terms.row_bias, out);
            a.device().launch(tensor_gemm::<$($argument),+>, arguments)
        }
    };
}

/// The same for `tensor_gemm`.
macro_rules! hopper_tiles {
    ($unit:ident, $products:literal, $($filter:tt)+) => {
        &instances::tensor_gemm!($($filter)+ => Tile {
            info: TileInfo {
                unit: Unit::$unit,
                shape: [BM, BN],
                slice: 64,
                products: $products,
                element_bytes: PARTS * size_of::<T>(),
                resident: 1,
                shared_bytes: 0,
                cost: COST,
            },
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

/// Implements [`Kernels`]. Each engine has the type that its kernels read, its feed and its tiles.
macro_rules! kernels {
    ($type:ty, $softmax:expr, $aligned:ty, $($precision:ident => [$($read:ty, $feed:expr, $tiles:expr;)+])+) => {
        impl Kernels for $type {
            const SOFTMAX: Option<RowKernel<Self>> = $softmax;

            fn engines(precision: Precision) -> Engines<Self> {
                $(if precision == Precision::$precision {
                    static ENGINES: Engines<$type> = &[$(&Engine::<$type, $read> { feed: $feed, tiles: $tiles }),+];
                    return ENGINES;
                })+
                &[]
            }

            fn sum_splits(
                parts: TensorView<'_, Self::Sum, 4>,
                terms: Terms<'_, Self>,
                run: usize,
                out: Tiles<'_, Self>,
                log_across: u32,
            ) -> Result<()> {
                let Terms { scales, column_bias, row_bias, .. } = terms;
                let arguments = (parts, terms.options(1, 0), ByValue(scales), column_bias, row_bias, out, log_across);
                match run {
                    1 => parts.device().launch(sum_splits::<Self, 1, 32>, arguments),
                    _ => parts.device().launch(sum_splits::<Self, 4, 4>, arguments),
                }
            }

            fn small_gemm(Job { a, w, terms }: Job<'_, Self>, is_aligned: bool, out: Tiles<'_, Self>) -> Result<()> {
                let Terms { scales, column_bias, row_bias, .. } = terms;
                let arguments = (a, w, terms.options(1, 0), ByValue(scales), column_bias, row_bias, out);
                match is_aligned {
                    true => a.device().launch(small_gemm::<Self, $aligned>, arguments),
                    false => a.device().launch(small_gemm::<Self, Strided>, arguments),
                }
            }
        }
    };
}

kernels!(bf16, Some(Self::softmax), Strided, Exact => [
    bf16, Feed::Bulk, hopper_tiles!(Hopper16, 1, T: bf16, O: bf16);
    bf16, Feed::Bulk, warp_tiles!(WarpBf16, 1, T: bf16, O: bf16);
    f32, converted!(bf16 => f32, 1), plain_tiles!(bf16, Strided, F32, 1);
]);

kernels!(f16, Some(Self::softmax), Strided, Exact => [
    f16, Feed::Bulk, hopper_tiles!(Hopper16, 1, T: f16, O: f16);
    f16, Feed::Bulk, warp_tiles!(WarpF16, 1, T: f16);
]);

kernels!(f32, Some(Self::softmax), Aligned,
    Exact => [
        f32, Feed::AsGiven, warp_tiles!(WarpF64, 1, T: f32, F: f64);
        f32, Feed::AsGiven, plain_tiles!(f32, Aligned, F32, 1);
    ]
    Split => [
        bf16, converted!(f32 => bf16, 3), hopper_tiles!(Hopper16, 6, PARTS: 3);
        bf16, converted!(f32 => bf16, 3), warp_tiles!(WarpBf16, 6, PARTS: 3);
    ]
    Tf32 => [
        f32, Feed::Bulk, hopper_tiles!(HopperTf32, 1, T: f32);
        f32, Feed::AsGiven, warp_tiles!(WarpTf32, 1, T: f32, F: f32);
    ]
    Bf16 => [
        bf16, converted!(f32 => bf16, 1), hopper_tiles!(Hopper16, 1, T: bf16, O: f32, PARTS: 1);
        bf16, converted!(f32 => bf16, 1), warp_tiles!(WarpBf16, 1, T: bf16, O: f32, PARTS: 1);
    ]
);

kernels!(f64, Some(Self::softmax), Aligned, Exact => [
    f64, Feed::AsGiven, warp_tiles!(WarpF64, 1, T: f64);
    f64, Feed::AsGiven, plain_tiles!(f64, Aligned, F64, 1);
]);

kernels!(Complex<f32>, None, Strided, Exact => [
    Complex<f32>, Feed::AsGiven, warp_tiles!(WarpF64, 4, T: Complex<f32>);
    Complex<f32>, Feed::AsGiven, plain_tiles!(Complex<f32>, Strided, F32, 4);
]);

kernels!(Complex<f64>, None, Strided, Exact => [
    Complex<f64>, Feed::AsGiven, warp_tiles!(WarpF64, 4, T: Complex<f64>);
    Complex<f64>, Feed::AsGiven, plain_tiles!(Complex<f64>, Strided, F64, 4);
]);
