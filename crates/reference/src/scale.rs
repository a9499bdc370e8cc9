//! Multiplying some elements by a number.

use crate::{Expected, Precision};
use ndarray::ArrayRef2;

/// Multiplies the `chosen` rows of `values` by `re + i im`, and leaves the rest exactly as they are.
///
/// Each row is one number: its real part alone, when `im` is 0, or both its parts.
pub fn scale(
    values: &ArrayRef2<f64>,
    chosen: impl IntoIterator<Item = usize>,
    [re, im]: [f64; 2],
    precision: Precision,
) -> Expected {
    let mut expected = Expected::exact(values);
    // From here on a value rounds to infinity. For `f64` that is where it does already.
    let limit = 4.0 / precision.tiny * (1.0 - precision.epsilon / 4.0);
    let overflow = |value: f64| if value.abs() >= limit { value * f64::INFINITY } else { value };
    for row in chosen {
        let (a, b) = (values[[row, 0]], values.get([row, 1]));
        let terms = b.map_or([[a * re, 0.0]; 2], |b| [[a * re, -b * im], [a * im, b * re]]);
        for (part, [one, other]) in terms.into_iter().enumerate().take(values.ncols()) {
            expected.values[[row, part]] = overflow(overflow(one) + overflow(other));
            expected.tolerance[[row, part]] =
                precision.epsilon * (one.abs() + other.abs()) + precision.tiny;
        }
    }
    expected
}
