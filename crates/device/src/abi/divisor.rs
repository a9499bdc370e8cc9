//! Division by a number that the host knows.

use bytemuck::{Pod, Zeroable};

/// A number from 1 to 2^31, with what it takes to divide by it: a GPU has no instruction for that.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Divisor {
    pub(crate) value: u32,
    /// 2^`shift` over `value`, rounded up.
    pub(super) reciprocal: u32,
    pub(super) shift: u32,
}

impl Divisor {
    pub(crate) fn new(value: u32) -> Self {
        let shift = 31 + value.next_power_of_two().ilog2();
        Self { value, reciprocal: (1u64 << shift).div_ceil(value.into()) as u32, shift }
    }

    /// The quotient and remainder of `number`, which is below 2^31.
    ///
    /// Rounding the reciprocal adds under `number / 2^shift` to the true quotient. That is less than
    /// `1 / value`, so the whole part is exact.
    #[inline(always)]
    pub(crate) fn divide(self, number: u32) -> (u32, u32) {
        let quotient = ((u64::from(number) * u64::from(self.reciprocal)) >> self.shift) as u32;
        (quotient, number - quotient * self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::Divisor;

    #[test]
    fn division_is_exact() {
        let near_powers = (1..=31).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        for value in (1..2000).chain(near_powers).filter(|&value: &u32| value <= 1 << 31) {
            let top = (1 << 31) - 1;
            let last = top / value * value;
            for number in [0, value - 1, value.min(top), last.saturating_sub(1), last, top] {
                assert_eq!(Divisor::new(value).divide(number), (number / value, number % value));
            }
        }
    }
}
