//! Roots of unity, computed in 64-bit fixed point. So each is the nearest `f64` but for 2^-61, on any device.

use inbounds_device::Complex;

/// `pi / 4`, times 2^64.
const EIGHTH_TURN: u64 = 0xc90f_daa2_2168_c235;

/// `2^64 / n!`.
const COEFFICIENTS: [u64; 21] = {
    let (mut table, mut n) = ([u64::MAX; 21], 2);
    while n < table.len() {
        table[n] = table[n - 1] / n as u64;
        n += 1;
    }
    table
};

#[inline(always)]
const fn product(a: u64, b: u64) -> u64 {
    ((a as u128 * b as u128) >> 64) as u64
}

/// `exp(-2 pi j power / order)`, for an `order` from 1 to 2^31.
#[inline(always)]
pub(super) const fn root(power: u64, order: u64) -> Complex<f64> {
    // 1. The angle `x` from the nearest axis.
    let eighths = 8 * (power % order);
    let (octant, rest) = (eighths / order, eighths % order);
    let rest = if octant % 2 == 0 { rest } else { order - rest };
    let x = EIGHTH_TURN / order * rest + EIGHTH_TURN % order * rest / order;

    // 2. The Taylor series of `1 - cos x` and `1 - sin x / x`.
    let (square, mut even, mut odd, mut n) = (product(x, x), 0, 0, 18);
    while n > 0 {
        even = product(square, COEFFICIENTS[n] - even);
        odd = product(square, COEFFICIENTS[n + 1] - odd);
        n -= 2;
    }
    const UNIT: f64 = 1.0 / (1u64 << 63) as f64;
    let cos = ((1 << 63) - even / 2) as f64 * UNIT;
    let sin = ((x - product(x, odd)) / 2) as f64 * UNIT;

    // 3. Back to the octant.
    let (re, im) = if octant.div_ceil(2) % 2 == 0 { (cos, sin) } else { (sin, cos) };
    Complex::new(
        if 2 <= octant && octant < 6 { -re } else { re },
        if octant < 4 { -im } else { im },
    )
}

/// The powers of `root(1, N)`.
pub(super) const fn powers<const N: usize>() -> [Complex<f64>; N] {
    let (mut table, mut power) = ([Complex::new(0.0, 0.0); N], 0);
    while power < N {
        table[power] = root(power as u64, N as u64);
        power += 1;
    }
    table
}

#[inline(always)]
pub(super) fn rounded<T: inbounds_device::Real>(value: Complex<f64>) -> Complex<T> {
    Complex::new(T::from_f64(value.re), T::from_f64(value.im))
}
