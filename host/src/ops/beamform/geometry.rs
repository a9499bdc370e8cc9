//! Where the elements are.

use super::vector::{Vector, across, dot, norm, plus, times};
use super::{bad_setting, past_limit};
use crate::Result;

/// The most elements in an array. A later release may raise it.
pub const MAX_ELEMENTS: usize = 256;

/// Past this many wavelengths, `f64` holds a phase too coarsely.
const FURTHEST: f64 = 1e9;
/// Elements this many wavelengths from a line count as on it, and from one another as in one place.
pub(super) const NEAR: f64 = 1e-3;
/// An array that is no thicker than this counts as a plane.
const FLAT: f64 = 0.02;
/// The fast form moves each element to its ideal place. Further than this, that could show 100 dB down.
const UNIFORM: f64 = 1e-11;

/// The positions of an array's elements, in wavelengths and in the order of the data.
///
/// Broadside is along y, angles grow towards x, and z is up.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    positions: Vec<Vector>,
}

/// An array whose elements lie on one line.
pub(super) struct Line {
    /// A unit vector along it.
    pub(super) axis: Vector,
    /// How far each element is along it, from the first.
    pub(super) offsets: Vec<f64>,
    pub(super) aperture: f64,
}

/// A line with equal steps.
pub(super) struct Uniform {
    /// The elements, from one end to the other.
    pub(super) order: Vec<u32>,
    pub(super) first: Vector,
    pub(super) step: Vector,
}

impl Geometry {
    /// From 1 to [`MAX_ELEMENTS`] positions, each as `[x, y, z]`.
    pub fn new(positions: impl IntoIterator<Item = [f64; 3]>) -> Result<Self> {
        let mut rest = positions.into_iter();
        let positions: Vec<_> = rest.by_ref().take(MAX_ELEMENTS + 1).collect();
        if positions.len() > MAX_ELEMENTS {
            return match rest.size_hint() {
                (more, Some(most)) if more == most => {
                    too_many(more.saturating_add(positions.len()))
                }
                _ => too_many(format_args!("over {MAX_ELEMENTS}")),
            };
        }
        if positions.is_empty() {
            return bad_setting("an array needs at least one element");
        }
        let is_sane = |position: &Vector| position.iter().all(|part| part.abs() <= FURTHEST);
        match positions.iter().position(|position| !is_sane(position)) {
            Some(at) => bad_setting(format!(
                "position {at} is {:?}, and must be within {FURTHEST:e} wavelengths of 0",
                positions[at]
            )),
            None => Ok(Self { positions }),
        }
    }

    /// Elements along x.
    pub fn line(x: impl IntoIterator<Item = f64>) -> Result<Self> {
        Self::new(x.into_iter().map(|x| [x, 0.0, 0.0]))
    }

    /// `elements` along x, from 0 and `spacing` apart.
    pub fn uniform_line(elements: usize, spacing: f64) -> Result<Self> {
        if !spacing.is_finite() || spacing == 0.0 {
            return bad_setting(format!("the spacing is {spacing}, and must be finite and not 0"));
        }
        Self::line((0..elements).map(|element| element as f64 * spacing))
    }

    /// The virtual array of a MIMO radar: element `t * receivers + r` is at transmitter `t`'s position
    /// plus receiver `r`'s.
    pub fn mimo(transmitters: &Self, receivers: &Self) -> Result<Self> {
        let (tx, rx) = (transmitters.positions(), receivers.positions());
        Self::new(
            (0..tx.len() * rx.len()).map(|at| plus(tx[at / rx.len()], 1.0, rx[at % rx.len()])),
        )
    }

    /// Each element's `[x, y, z]`.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.positions
    }

    /// The positions, less those that repeat an earlier one.
    pub(super) fn distinct(&self) -> Vec<Vector> {
        let is_new = |&(at, &position): &(usize, &Vector)| {
            self.positions[..at].iter().all(|&earlier| norm(plus(position, -1.0, earlier)) > NEAR)
        };
        self.positions.iter().enumerate().filter(is_new).map(|(_, &position)| position).collect()
    }

    /// The vectors between pairs of elements that are not in one place.
    pub(super) fn baselines(&self) -> impl Iterator<Item = Vector> {
        let pairs = self.positions.iter().enumerate().flat_map(|(at, &later)| {
            self.positions[..at].iter().map(move |&earlier| plus(later, -1.0, earlier))
        });
        pairs.filter(|&baseline| norm(baseline) > NEAR)
    }

    pub(super) fn as_line(&self) -> Option<Line> {
        let longest = self.baselines().max_by(|&a, &b| norm(a).total_cmp(&norm(b)))?;
        let aperture = norm(longest);
        let axis = longest.map(|part| part / aperture);
        let along = |&position| {
            let offset = plus(position, -1.0, self.positions[0]);
            (norm(across(offset, &[axis])) <= NEAR).then(|| dot(offset, axis))
        };
        let offsets = self.positions.iter().map(along).collect::<Option<_>>()?;
        Some(Line { axis, offsets, aperture })
    }

    /// A unit vector at right angles to the array, if that is a plane and no line.
    pub(super) fn normal(&self) -> Option<Vector> {
        let longest = |parts: &mut dyn Iterator<Item = Vector>| {
            parts.max_by(|&a, &b| norm(a).total_cmp(&norm(b)))
        };
        let a = longest(&mut self.baselines())?;
        let b = longest(&mut self.baselines().map(|baseline| across(baseline, &[a])))
            .filter(|&b| norm(b) > NEAR)?;
        let cross = [0, 1, 2].map(|axis| {
            a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3]
        });
        let normal = times(cross, 1.0 / norm(cross));
        self.baselines().all(|baseline| dot(baseline, normal).abs() <= FLAT).then_some(normal)
    }

    pub(super) fn as_uniform_line(&self) -> Option<Uniform> {
        self.as_line_within(UNIFORM)
    }

    /// The array as a line with equal steps, if no element is further than `tolerance` from its place.
    pub(super) fn as_line_within(&self, tolerance: f64) -> Option<Uniform> {
        let Line { offsets, .. } = self.as_line()?;
        let mut order: Vec<_> = (0..offsets.len() as u32).collect();
        order.sort_by(|&a, &b| offsets[a as usize].total_cmp(&offsets[b as usize]));
        let (at, gaps) = (|place: usize| self.positions[order[place] as usize], order.len() - 1);
        let (first, step) = (at(0), times(plus(at(gaps), -1.0, at(0)), 1.0 / gaps as f64));
        let is_in_place = |place: usize| {
            norm(plus(plus(first, place as f64, step), -1.0, at(place))) <= tolerance
        };
        (0..gaps).all(is_in_place).then_some(Uniform { order, first, step })
    }
}

fn too_many<T>(count: impl std::fmt::Display) -> Result<T> {
    past_limit(format!("the array has {count} elements, and the limit is {MAX_ELEMENTS}"))
}
