//! How evenly a scan covers all that an array can tell apart.

use super::steering::Steering;
use super::vector::Vector;
use crate::Complex;
use ndarray::Array2;
use rayon::prelude::*;

type Matrix = Array2<Complex<f64>>;

/// [`condition`] gives no more: past it, the smallest eigenvalue is lost in rounding.
pub(super) const LARGEST: f64 = 1e9;

/// The condition number of `A A^H`, where `A` is the steering table.
pub(super) fn condition(positions: &[Vector], columns: &[Vector]) -> f64 {
    let part = |columns: &[Vector]| {
        let steering = Steering::far(positions).table(columns);
        steering.dot(&steering.t().mapv(|entry| entry.conj()))
    };
    let parts: Vec<_> = columns.par_chunks(4096).map(part).collect();
    let gram = parts.into_iter().reduce(|sum, part| sum + part).expect("a scan has a direction");
    // The shift keeps the second matrix positive definite, whatever the first estimate's error.
    let largest = largest_eigenvalue(gram.clone());
    let shift = 2.0 * largest;
    let smallest =
        shift - largest_eigenvalue(Matrix::from_diag_elem(gram.nrows(), shift.into()) - gram);
    largest / smallest.max(largest / LARGEST)
}

/// For a Hermitian matrix with no negative eigenvalue: the `2^n`-th root of the trace of its `2^n`-th
/// power. That is too large by at most the same root of its size.
fn largest_eigenvalue(mut matrix: Matrix) -> f64 {
    const SQUARINGS: i32 = 42;
    let mut logarithm = 0.0;
    for done in 0..SQUARINGS {
        let trace = matrix.diag().sum().re;
        logarithm += trace.ln() / 2f64.powi(done);
        matrix.mapv_inplace(|entry| entry / trace);
        matrix = matrix.dot(&matrix);
    }
    logarithm.exp()
}

#[cfg(test)]
mod tests {
    use super::{LARGEST, condition};

    #[test]
    fn two_elements_have_a_known_condition() {
        // The eigenvalues are 2 +- |1 + exp(j phase)|.
        for cosine in [1.0, 0.5, 0.01, 1e-3] {
            let found = condition(&[[0.0; 3], [0.5, 0.0, 0.0]], &[[0.0; 3], [cosine, 0.0, 0.0]]);
            let expected = (std::f64::consts::FRAC_PI_4 * cosine).tan().powi(-2);
            assert!((found / expected - 1.0).abs() < 1e-4, "{found} for {expected}");
        }
        let singular = condition(&[[0.0; 3], [0.5, 0.0, 0.0]], &[[0.3, 0.0, 0.0]]);
        assert!((singular / LARGEST - 1.0).abs() < 1e-9);
    }
}
