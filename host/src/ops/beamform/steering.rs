//! The phases with which an array hears each direction.

use super::vector::{Vector, dot, turned};
use crate::Complex;
use ndarray::Array2;
use rayon::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Steering<'a> {
    pub(super) positions: &'a [Vector],
    /// The sources' distance from position 0, unless they are far away. It is negative if the columns are negated, which
    /// conjugates the phases.
    pub(super) focus: Option<f64>,
}

impl<'a> Steering<'a> {
    pub(super) fn far(positions: &'a [Vector]) -> Self {
        Self { positions, focus: None }
    }

    pub(super) fn phase(&self, channel: usize, column: Vector) -> Complex<f64> {
        let position = self.positions[channel];
        let lead = dot(position, column);
        // `r - |r u - p|`, in a form that cancels nothing where `r` is large.
        turned(self.focus.map_or(lead, |r| {
            let shortfall = ((2.0 * lead - dot(position, position) / r) / r).min(1.0);
            r * shortfall / (1.0 + (1.0 - shortfall).sqrt())
        }))
    }

    /// `[channels, columns]`.
    pub(super) fn table(&self, columns: &[Vector]) -> Array2<Complex<f64>> {
        let entry = |at: usize| self.phase(at / columns.len(), columns[at % columns.len()]);
        let entries = (0..self.positions.len() * columns.len())
            .into_par_iter()
            .with_min_len(1 << 14)
            .map(entry);
        Array2::from_shape_vec([self.positions.len(), columns.len()], entries.collect())
            .expect("one entry for each pair")
    }
}
