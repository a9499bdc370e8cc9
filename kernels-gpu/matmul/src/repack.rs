//! Converts an operand, or splits it into parts, and gives it aligned rows.

use super::{Part, Stack};
use crate::instances;
use inbounds_device::prelude::*;

axes! {
    /// The columns, and after them zeros up to a multiple of [`RUN`].
    pub PaddedCol,
}

/// The threads in a block.
pub const THREADS: usize = 256;
/// The consecutive elements of a row that one thread takes.
pub const RUN: usize = 8;

/// If `PARTS` is 1, rounds or widens each element. If it is 3, splits it into a high, a middle and a low part.
///
/// A row of a tile takes `1 << log_across` threads.
#[kernel(threads = THREADS, dependent_launch, instances = instances::repack)]
pub fn repack<S: Float<Wide = f32>, T: Float<Wide = f32>, const PARTS: usize>(
    from: View<S, (Stack, Row, Col)>,
    to: TileMut<T, (Part, Stack, Row, PaddedCol), inbounds_device::index::AnyTile, Aligned>,
    log_across: u32,
) {
    let (row, col) = (thread::index() >> log_across, thread::index() % (1 << log_across) * RUN);
    if !to.contains((Part(0), Stack(0), Row(row), PaddedCol(col))) {
        return;
    }
    let (_, matrix, first_row, PaddedCol(first_col)) = to.origin();
    // 1. Load `RUN` elements: as vectors if they are aligned and all there, else one by one with zero fill.
    let line = from.line::<Col>((matrix, first_row + row, Col(first_col + col)), 2);
    let run: [S; RUN] = match line.window(Col(0), Col(RUN)).aligned() {
        Some(run) if run.contains(Col(RUN - 1)) => run.get_vector(Col(0)),
        _ => line.get_first(),
    };

    // 2. Each part is the rounded residual of the parts before it.
    let mut parts = [[[T::zeroed(); 2]; RUN / 2]; PARTS];
    unroll!(pair in 0..RUN / 2 => {
        let mut rest = [run[2 * pair].widen(), run[2 * pair + 1].widen()];
        unroll!(part in 0..PARTS => {
            let is_high = PARTS > 1 && part == 0;
            parts[part][pair] = T::round_pair(if is_high { rest.map(keep_class) } else { rest });
            unroll!(i in 0..2 => {
                let is_whole = is_high && !rest[i].is_finite();
                rest[i] = if is_whole { 0.0 } else { rest[i] - parts[part][pair][i].widen() };
            });
        });
    });
    // 3. Vectorised store of each part.
    unroll!(part in 0..PARTS => {
        to.set_vector::<RUN>((Part(part), Stack(0), Row(row), PaddedCol(col)), bytemuck::cast(parts[part]));
    });
}

/// Clamps a finite, non-zero `value` so that it rounds to a finite, non-zero `bf16`. Its product with infinity or zero
/// is then infinite, zero or NaN just where the exact one is.
#[inline(always)]
fn keep_class(value: f32) -> f32 {
    let (least, most) = (bf16::MIN_POSITIVE_SUBNORMAL.widen(), bf16::MAX.widen());
    let moved = value.abs().clamp(least, most).copysign(value);
    if value == 0.0 || !value.is_finite() { value } else { moved }
}
