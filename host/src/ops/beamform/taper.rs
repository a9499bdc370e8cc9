//! Weights that lower the sidelobes of delay-and-sum.

use super::geometry::NEAR;
use super::{Geometry, bad_setting};
use crate::Result;
use std::f64::consts::TAU;

/// A window across the aperture. On a uniform line each is the symmetric window of its name in SciPy
/// and MATLAB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Taper {
    /// Equal weights: the narrowest beam, and on a long uniform line sidelobes of -13 dB.
    #[default]
    None,
    /// There, sidelobes of -31 dB and a beam 1.6 times as wide.
    Hann,
    /// There, sidelobes below -90 dB and a beam 2.1 times as wide.
    Nuttall,
}

crate::ops::named::names!(Taper, "taper": None "none", Hann "hann", Nuttall "nuttall");

impl Taper {
    /// The weight of each element.
    ///
    /// A line is tapered along itself. Any other array gets the product of a window along each of x, y
    /// and z that it spans by half a wavelength or more. An axis with no element between its ends is
    /// left out. It is an error if no weight remains.
    pub fn weights(self, geometry: &Geometry) -> Result<Vec<f64>> {
        let positions = geometry.positions();
        let (axes, shortest) = match geometry.as_line() {
            Some(line) => (vec![line.offsets], 0.0),
            None => ((0..3).map(|axis| positions.iter().map(|p| p[axis]).collect()).collect(), 0.5),
        };
        let mut weights = vec![1.0; positions.len()];
        for offsets in axes {
            let low = offsets.iter().copied().fold(f64::INFINITY, f64::min);
            let span = offsets.iter().map(|offset| offset - low).fold(0.0, f64::max);
            let is_inner = |offset: &f64| (NEAR..span - NEAR).contains(&(offset - low));
            if span >= shortest && offsets.iter().any(is_inner) {
                for (weight, offset) in weights.iter_mut().zip(offsets) {
                    *weight *= self.at((offset - low) / span);
                }
            }
        }
        if weights.iter().sum::<f64>() < 1e-9 {
            return bad_setting(
                "every element is on the array's edge, where the taper is 0: use none",
            );
        }
        Ok(weights)
    }

    /// The window at `place`, from 0 to 1.
    fn at(self, place: f64) -> f64 {
        let cosines: &[f64] = match self {
            Self::None => &[1.0],
            Self::Hann => &[0.5, -0.5],
            Self::Nuttall => &[0.3635819, -0.4891775, 0.1365995, -0.0106411],
        };
        (0..).zip(cosines).map(|(k, term)| term * (TAU * f64::from(k) * place).cos()).sum()
    }
}
