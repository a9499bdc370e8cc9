//! Whether two layouts of one buffer share an element.

use crate::Layout;

/// The search gives up after this many guesses. Slices of one array take a few for each axis.
const MOST_GUESSES: usize = 1 << 22;

/// `step` times any of `0..=most`.
#[derive(Clone, Copy, Default)]
struct Term {
    step: u128,
    most: u128,
}

impl<const N: usize> Layout<N> {
    /// Whether some element lies in both layouts. Layouts that interleave without touching, as the
    /// left and right halves of a matrix do, do not overlap.
    ///
    /// `false` is always right. The question is NP-hard, so `true` is also the answer when a bounded
    /// search cannot decide, which takes large layouts with unrelated strides.
    pub fn may_overlap<const M: usize>(&self, other: &Layout<M>) -> bool {
        if self.is_empty() || other.is_empty() {
            return false;
        }
        // Going up from `self`'s lowest offset and down from `other`'s highest, the two meet if whole
        // steps along their axes can add up to the gap.
        let axes = self.shape().into_iter().zip(self.strides());
        let reach: usize =
            axes.clone().map(|(len, stride)| (len - 1) * stride.unsigned_abs()).sum();
        let Some(gap) = other.required_len().checked_sub(self.required_len() - reach) else {
            return false;
        };
        let (mut terms, mut count) = ([Term::default(); 12], 0);
        for (len, stride) in axes.chain(other.shape().into_iter().zip(other.strides())) {
            let (step, most) = (stride.unsigned_abs() as u128, len as u128 - 1);
            match terms[..count].iter_mut().find(|term| term.step == step) {
                _ if step == 0 || most == 0 => {}
                Some(term) => term.most += most,
                None => (terms[count], count) = (Term { step, most }, count + 1),
            }
        }
        terms[..count].sort_unstable_by_key(|term| term.step);
        may_sum_to(&terms[..count], gap as u128, &mut { MOST_GUESSES })
    }
}

/// Whether `terms`, by rising step, can add up to `sum`, or the `guesses` run out first.
fn may_sum_to(terms: &[Term], sum: u128, guesses: &mut usize) -> bool {
    let Some((largest, rest)) = terms.split_last() else { return sum == 0 };
    if !sum.is_multiple_of(terms.iter().fold(0, |divisor, term| gcd(divisor, term.step))) {
        return false;
    }
    let reach: u128 = rest.iter().map(|term| term.step * term.most).sum();
    let fewest = sum.saturating_sub(reach).div_ceil(largest.step);
    (fewest..=largest.most.min(sum / largest.step)).any(|times| {
        *guesses = guesses.saturating_sub(1);
        *guesses == 0 || may_sum_to(rest, sum - times * largest.step, guesses)
    })
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
