//! The window of either FFT.

use super::C;
use crate::fft::Start;
use crate::fft::passes::{MAX_RADIX, Points};
use inbounds_device::prelude::*;

/// A window, in the order in which the first pass takes its points.
pub(super) type Window<'a> = View<'a, f32, (Start, Col), Aligned>;

/// `values`, less their line's `mean` and times the window.
#[inline(always)]
pub(super) fn windowed<const R: usize>(
    mut values: [C; R],
    mean: Option<C>,
    window: Window,
    at: Points,
) -> [C; R] {
    assert!(window.shape().1.0 == MAX_RADIX);
    if let Some(mean) = mean {
        unroll!(r in 0..R => values[r] -= mean);
    }
    let own = window.at(Start(at.first));
    unroll!(four in 0..R.div_ceil(4) => {
        let weights = own.get_vector::<4>(Col(4 * four));
        unroll!(i in 0..4 => if 4 * four + i < R { values[4 * four + i] *= weights[i] });
    });
    values
}
