//! Chooses the softmax kernel.

use crate::{Element, Result, TensorViewMut, bf16, f16};
use inbounds_kernels::matmul::softmax::{softmax_by_block, softmax_by_warp};

/// From this length on a row gets a block, not a warp.
const LONG_ROW: usize = 1024;

/// The element types that have softmax kernels.
pub(crate) trait Softmax: Element {
    /// Replaces each row by its softmax.
    fn softmax(rows: TensorViewMut<'_, Self, 2>) -> Result<()>;
}

macro_rules! softmax {
    ($($type:ty),+) => {$(
        impl Softmax for $type {
            fn softmax(rows: TensorViewMut<'_, Self, 2>) -> Result<()> {
                if rows.shape()[1] < LONG_ROW {
                    rows.device().launch(softmax_by_warp::<Self>, (rows,))
                } else {
                    rows.device().launch(softmax_by_block::<Self>, (rows,))
                }
            }
        }
    )+};
}

softmax!(bf16, f16, f32, f64);
