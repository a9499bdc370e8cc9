//! LAPACK's tests of a factorisation and of a solution, and plain elimination to compare pivots with.

use crate::Precision;
use ndarray::{Array1, Array2, ArrayRef2, Axis, s};
use num_complex::Complex64;

type Matrix = ArrayRef2<Complex64>;

/// LAPACK accepts a ratio below this.
pub const THRESHOLD: f64 = 30.0;

/// The largest sum of sizes in a column. It is NaN if an entry is.
pub fn norm(matrix: &Matrix) -> f64 {
    let sums = matrix.mapv(|entry| entry.norm()).sum_axis(Axis(0));
    sums.fold(0.0, |top, &sum| if sum > top || sum.is_nan() { sum } else { top })
}

/// `error / (n size eps)`, where sizes in the subnormal range count as the smallest normal one.
fn ratio(error: f64, n: usize, size: f64, precision: Precision) -> f64 {
    error / size.max(precision.tiny) / (n.max(1) as f64 * precision.epsilon / 2.0)
}

/// `|P A - L U| / (n |A| eps)`, for pivots that count from 1. It is infinite if one is out of range.
pub fn factor_ratio(a: &Matrix, factors: &Matrix, pivots: &[i32], precision: Precision) -> f64 {
    let (n, mut swapped) = (a.nrows(), a.to_owned());
    for (step, &pivot) in pivots.iter().enumerate() {
        if !(step as i32 + 1..=n as i32).contains(&pivot) {
            return f64::INFINITY;
        }
        (0..n).for_each(|col| swapped.swap([step, col], [pivot as usize - 1, col]));
    }
    let lower = Array2::from_shape_fn([n, n], |(i, j)| {
        if i > j { factors[[i, j]] } else { f64::from(i == j).into() }
    });
    let upper =
        Array2::from_shape_fn(
            [n, n],
            |(i, j)| if i <= j { factors[[i, j]] } else { Complex64::ZERO },
        );
    ratio(norm(&(swapped - lower.dot(&upper))), n, norm(a), precision)
}

/// As [`factor_ratio`], for pivots that are in range, on one vector. It takes `n^2` operations in place of `n^3`.
pub fn probe_ratio(a: &Matrix, factors: &Matrix, pivots: &[i32], precision: Precision) -> f64 {
    let n = a.nrows();
    let probe = Array1::from_shape_fn(n, |at| Complex64::cis((at * at) as f64) / n as f64);
    let mut swapped = a.dot(&probe);
    pivots.iter().enumerate().for_each(|(step, &pivot)| swapped.swap(step, pivot as usize - 1));
    let upper = Array1::from_shape_fn(n, |i| factors.slice(s![i, i..]).dot(&probe.slice(s![i..])));
    let both = Array1::from_shape_fn(n, |i| {
        upper[i] + factors.slice(s![i, ..i]).dot(&upper.slice(s![..i]))
    });
    ratio(norm(&(swapped - both).insert_axis(Axis(1))), n, norm(a), precision)
}

/// The largest `|b - A x| / (n |A| |x| eps)` among the columns. It is NaN if one is.
pub fn solve_ratio(a: &Matrix, x: &Matrix, b: &Matrix, precision: Precision) -> f64 {
    let (residual, size) = (a.dot(x) - b.view(), norm(a));
    let column = |side: usize| {
        let part = s![.., side..=side];
        let scale = size * norm(&x.slice(part)).max(precision.tiny);
        ratio(norm(&residual.slice(part)), a.nrows(), scale, precision)
    };
    (0..x.ncols())
        .map(column)
        .fold(0.0, |top, ratio| if ratio > top || ratio.is_nan() { ratio } else { top })
}

/// What elimination in `f64` gives.
pub struct Eliminated {
    /// Counted from 1.
    pub pivots: Vec<i32>,
    /// The determinant over its size.
    pub sign: Complex64,
    /// The logarithm of its size.
    pub logarithm: f64,
    /// The least part by which a pivot led the next largest entry. Rounding can undo a small lead.
    pub lead: f64,
}

/// Eliminates with LAPACK's choice of pivots.
pub fn eliminate(a: &Matrix) -> Eliminated {
    let (n, mut a) = (a.nrows(), a.to_owned());
    let mut found =
        Eliminated { pivots: Vec::new(), sign: Complex64::ONE, logarithm: 0.0, lead: 1.0 };
    for step in 0..n {
        let mut rows: Vec<_> = (step..n).map(|row| (a[[row, step]].l1_norm(), row)).collect();
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (size, row) = rows[0];
        (0..n).for_each(|col| a.swap([step, col], [row, col]));
        let pivot = a[[step, step]];
        found.pivots.push(row as i32 + 1);
        found.lead = rows.get(1).map_or(found.lead, |next| found.lead.min(1.0 - next.0 / size));
        found.logarithm += pivot.norm().ln();
        found.sign *= if size == 0.0 {
            Complex64::ZERO
        } else {
            pivot / pivot.norm() * if row == step { 1.0 } else { -1.0 }
        };
        let (top, mut rest) = a.view_mut().split_at(Axis(0), step + 1);
        for mut row in rest.rows_mut().into_iter().filter(|_| size > 0.0) {
            let factor = row[step].fdiv(pivot);
            row.scaled_add(-factor, &top.row(step));
        }
    }
    found
}
