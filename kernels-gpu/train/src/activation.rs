//! The hidden layers' activations and their derivatives.

use crate::{Sample, Unit};
use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};
use inbounds_device::prelude::*;

/// x.
pub const IDENTITY: u32 = 0;
/// x, or 0 below 0.
pub const RELU: u32 = 1;
/// tanh x.
pub const TANH: u32 = 2;
/// 1 / (1 + e^-x).
pub const SIGMOID: u32 = 3;
/// Its slope needs the sum itself. The others' follow from their values.
pub const GELU: u32 = 4;

/// The activation numbered `code`, of each of `sums`.
#[inline(always)]
pub(crate) fn apply<T: Real, const N: usize>(code: u32, mut sums: [T; N]) -> [T; N] {
    if code == RELU {
        unroll!(i in 0..N => sums[i] = sums[i].positive_part());
    } else if code != IDENTITY {
        unroll!(i in 0..N => sums[i] = smooth(code, sums[i]));
    }
    sums
}

/// `gradients` times the slope at what was `kept`: the sums for GELU, and else the values.
#[inline(always)]
pub(crate) fn chain<T: Real, const N: usize>(
    code: u32,
    kept: [T; N],
    mut gradients: [T; N],
) -> [T; N] {
    if code == RELU {
        unroll!(i in 0..N => gradients[i] = if kept[i] > T::ZERO { gradients[i] } else { T::ZERO });
    } else if code != IDENTITY {
        unroll!(i in 0..N => gradients[i] *= smooth_slope(code, kept[i]));
    }
    gradients
}

// One copy of each of these two serves every value: inlined, they would be most of a kernel.
#[inline(never)]
pub(crate) fn smooth<T: Real>(code: u32, x: T) -> T {
    match code {
        TANH => x.tanh(),
        SIGMOID => T::ONE / (T::ONE + (-x).exp()),
        _ => x * normal_distribution(x),
    }
}

#[inline(never)]
fn smooth_slope<T: Real>(code: u32, kept: T) -> T {
    match code {
        TANH => (T::ONE - kept) * (T::ONE + kept),
        SIGMOID => kept * (T::ONE - kept),
        _ => {
            let density = (T::from_f64(-0.5) * kept * kept).exp()
                * T::from_f64(0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI);
            kept.mul_add(density, normal_distribution(kept))
        }
    }
}

#[inline(always)]
fn normal_distribution<T: Real>(x: T) -> T {
    T::from_f64(0.5) * (x * T::from_f64(-FRAC_1_SQRT_2)).erfc()
}

/// For a wide layer: sets `out` to the activation of `kept`, or going back multiplies it by the slope there.
#[kernel(threads = 256, dependent_launch, instances(<f32>, <f64>))]
pub fn activate<T: Real>(
    code: u32,
    goes_back: bool,
    kept: View<T, (Sample, Unit)>,
    out: TileMut<T, (Sample, Unit)>,
) {
    for cell in out.cells() {
        let kept = [kept.get(cell.index())];
        cell.set(if goes_back { chain(code, kept, [cell.get()]) } else { apply(code, kept) }[0]);
    }
}
