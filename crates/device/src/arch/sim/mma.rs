//! Warp-level tensor cores in the simulator. `arch/ptx/mma.rs` has their contracts.

use super::Caller;
use crate::mma::{Factor, Format};
use bytemuck::{cast_slice, cast_slice_mut};
use core::panic::Location;
use inbounds_sim::mma;

pub(crate) fn keep_converged() {}

#[track_caller]
pub(crate) fn omit_kernel() -> ! {
    panic!("this kernel is omitted")
}

pub(crate) unsafe fn ldmatrix<const TRANSPOSE: bool>(
    address: u32,
    _: usize,
    at: Caller,
) -> [u32; 4] {
    mma::ldmatrix(address, TRANSPOSE, at.0)
}

#[track_caller]
pub(crate) fn multiply_tiles<T: Factor, const M: usize, const N: usize>(
    sums: &mut [[[T::Sum; 4]; N]; M],
    a: &[[T::Register; 4]; M],
    b: &[[T::Register; 2]; N],
    outside: bool,
) {
    let (operands, at) = ([cast_slice(a), cast_slice(b)], Location::caller());
    let format = match T::FORMAT {
        Format::Bf16 => inbounds_sim::Format::Bf16,
        Format::F16 => inbounds_sim::Format::F16,
        Format::Tf32 => inbounds_sim::Format::Tf32,
        Format::F64 => return mma::multiply_f64(operands, cast_slice_mut(sums), at),
    };
    mma::multiply(format, operands, cast_slice_mut(sums), outside, at);
}
