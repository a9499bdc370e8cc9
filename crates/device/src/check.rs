//! The checks behind every access. A failure stops the thread and reports the caller's line.
//!
//! In the simulator a check can fail and return: in a destructor, after the first fault. The simulator checks each
//! address itself, so what follows a check need only not overflow.

use crate::abi::{FaultCode, Label};
use crate::arch;

/// Requires `index < extent`.
#[inline(always)]
#[track_caller]
pub(crate) fn index(index: usize, extent: usize, of: Label) {
    if index >= extent {
        arch::fault(FaultCode::OutOfBounds, of, index, extent)
    }
}

/// Requires `start <= extent`: a range may begin just past the last position.
#[inline(always)]
#[track_caller]
pub(crate) fn start(start: usize, extent: usize, of: Label) {
    if start > extent {
        arch::fault(FaultCode::OutOfBounds, of, start, extent)
    }
}

/// Requires `index` to be a multiple of `multiple`.
#[inline(always)]
#[track_caller]
pub(crate) fn multiple(index: usize, multiple: usize, of: Label) {
    if !index.is_multiple_of(multiple) {
        arch::fault(FaultCode::Misaligned, of, index, multiple)
    }
}

/// Requires `start` to be a multiple of `N`, a power of two, and `start + N <= extent`.
#[inline(always)]
#[track_caller]
pub(crate) fn vector<const N: usize>(start: usize, extent: usize, of: Label) {
    multiple(start, N, of);
    // As `start` is a multiple of `N`, this is `start + N - 1`, and it cannot wrap.
    index(start | (N - 1), extent, of);
}
