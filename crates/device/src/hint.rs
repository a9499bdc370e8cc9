//! Hints to the GPU compiler. None changes a result.

use crate::arch;

/// Returns `value`, and keeps whatever is computed from the result from moving before this call.
///
/// The compiler moves all that it can out of a loop, and holds it in registers. In a long loop with
/// several phases, that can make the busiest phase spill. Anchor each phase's first index and length.
#[inline(always)]
pub fn anchor(value: u32) -> u32 {
    arch::anchor(value)
}
