//! What `matmul`, `mlp` and `train` share.

use crate::output::note;
use anyhow::{Result, bail};
use inbounds::Device;
use inbounds::ops::{Activation, Precision};
use inbounds_io::{DType, Field, Scalar};
use inbounds_reference as reference;
use ndarray::{ArrayRef, Dimension};

/// The numbers that a product takes at `precision`, if it takes those of `exact` at `Exact`.
pub(super) fn field(precision: Precision, exact: Field) -> Field {
    if precision == Precision::Exact { exact } else { Field::Rounded }
}

/// The reference's name for `activation`.
pub(super) fn in_reference(activation: Activation) -> Result<reference::Activation> {
    Ok(match activation {
        Activation::None => reference::Activation::None,
        Activation::Relu => reference::Activation::Relu,
        Activation::Tanh => reference::Activation::Tanh,
        Activation::Sigmoid => reference::Activation::Sigmoid,
        Activation::Gelu => reference::Activation::Gelu,
        Activation::Softmax => reference::Activation::Softmax,
        other => bail!("--check has no reference for {other}"),
    })
}

/// Notes a softmax over rows of one element, which is rarely what is meant.
pub(super) fn note_if_trivial(activation: Activation, columns: usize, option: &str) {
    if activation == Activation::Softmax && columns == 1 {
        note(format_args!(
            "each row has one element, so its softmax is 1: {option} chooses another activation"
        ));
    }
}

/// The type and any precision, for a report. Notes a precision that `device` has no use for.
pub(super) fn describe(dtype: DType, precision: Precision, device: &Device) -> String {
    if precision != Precision::Exact || dtype == DType::Float16 {
        device.info().driver_advice().into_iter().for_each(note);
    }
    if precision == Precision::Exact {
        return dtype.to_string();
    }
    if device.info().architecture.is_some_and(|architecture| architecture < 80) {
        note(format_args!(
            "--precision {precision} runs as exact: it needs the tensor cores of sm_80 or later"
        ));
    }
    format!("{dtype} at precision {precision}")
}

/// Notes a `float16` result that is not finite, as that type's range is soon left.
pub(super) fn note_overflow<T: Scalar, D: Dimension>(result: &ArrayRef<T, D>) {
    if T::DTYPE == DType::Float16 && result.iter().any(|x| !x.value().complex().is_finite()) {
        note("the result has infinity or NaN, and float16 ends at 65504: try without --dtype");
    }
}
