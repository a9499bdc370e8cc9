//! Batches of small products, of which a block takes several.

use super::job::Job;
use super::plan::Problem;
use super::{Kernels, Precision};
use crate::index::WHOLE;
use crate::{DeviceInfo, Result, TensorViewMut};
use inbounds_kernels::matmul::small::{SIDE, THREADS};

/// The longest side of a result, and the longest inner axis.
const LONGEST: [usize; 2] = [40, 64];

/// Whether the kernel for small matrices is the one to take. It has no other precision than `Exact`, and few
/// products are done sooner with a block for each.
pub(super) fn suits<T: Kernels>(problem: &Problem, device: &DeviceInfo) -> bool {
    let ([rows, cols, inner], [side, depth]) = (problem.size, LONGEST);
    let fits = rows.max(cols) <= side && inner <= depth;
    fits && problem.precision == Precision::Exact && problem.batch > device.multiprocessors
}

pub(super) fn run<T: Kernels>(job: Job<'_, T>, out: TensorViewMut<'_, T, 3>) -> Result<()> {
    let (job, [_, rows, cols]) = (Job { w: job.w.permute([0, 2, 1])?, ..job }, out.shape());
    let squares = rows.div_ceil(SIDE) * cols.div_ceil(SIDE);
    let is_aligned =
        [job.a, job.w].iter().all(|stack| stack.is_aligned() && stack.shape()[2] % SIDE == 0);
    T::small_gemm(job, is_aligned, out.tiles([THREADS / squares, WHOLE, WHOLE]))
}
