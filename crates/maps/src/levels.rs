//! A map with its coordinates, and the pictures of it.

use crate::Sweep;
use crate::plot::{Content, Curve, Image, Panel, Scale};
use inbounds::ops::beamform::bins_between;
use ndarray::{Array2, ArrayView3, Axis, s};
use std::ops::Range;

/// The label of an axis.
pub const ANGLE: &str = "angle (degrees)";

/// Power, as `[bins, elevations, angles]`, up to the last bin that is shown.
#[derive(Clone, Copy)]
pub struct Levels<'a> {
    /// Linear.
    pub power: ArrayView3<'a, f64>,
    /// Those of the last axis.
    pub angles: &'a Sweep,
    /// Those of the middle one, if the scan has any.
    pub elevations: Option<&'a Sweep>,
    /// In metres.
    pub range_step: Option<f64>,
    /// Nearer bins are not shown.
    pub first_bin: usize,
    /// In dB.
    pub dynamic_range: f64,
}

pub(crate) fn decibels(power: f64) -> f64 {
    10.0 * power.log10()
}

/// Those of so many `bins` from the nearest to the furthest range, in metres or without a `range_step` in bins.
pub fn shown_bins(
    bins: usize,
    range_step: Option<f64>,
    nearest: f64,
    furthest: Option<f64>,
) -> Range<usize> {
    bins_between(bins, range_step.unwrap_or(1.0), nearest, furthest.unwrap_or(f64::INFINITY))
}

impl Levels<'_> {
    /// In metres, or else in bins.
    pub fn range(&self, bin: usize) -> f64 {
        bin as f64 * self.range_step.unwrap_or(1.0)
    }

    fn shown(&self) -> ArrayView3<'_, f64> {
        self.power.slice(s![self.first_bin.., .., ..])
    }

    /// The levels that are shown, in dB, up to the strongest.
    pub fn span(&self) -> Range<f64> {
        let finite = self.shown().into_iter().filter(|power| power.is_finite());
        let top = Some(decibels(finite.fold(0.0, |top, &power| power.max(top))))
            .filter(|top| top.is_finite());
        top.unwrap_or(0.0) - self.dynamic_range..top.unwrap_or(0.0)
    }

    /// The part of [`span`](Self::span) that has levels, so that a flat map still shows its shape.
    pub fn used_span(&self) -> Range<f64> {
        const LEAST_DB: f64 = 0.1;
        let (span, low) =
            (self.span(), self.shown().fold(f64::INFINITY, |low, &power| power.min(low)));
        decibels(low).clamp(span.start, span.end - LEAST_DB)..span.end
    }

    /// A sector if there are several bins, and else the one bin by elevation, or as a curve.
    pub fn panel(&self, title: &str, span: Range<f64>) -> Panel {
        let (shown, mut title) = (self.shown(), title.to_owned());
        let scale = |sweep: &Sweep| Scale { first: sweep.values[0], step: sweep.step };
        let (rows, cols) = match (shown.dim(), self.elevations) {
            ((1, 2.., 1), Some(elevations)) => {
                let turned = Levels {
                    power: self.power.permuted_axes([0, 2, 1]),
                    angles: elevations,
                    ..*self
                };
                return cut(&title, "elevation (degrees)", self.first_bin, &[("", turned)], span);
            }
            ((1, 2.., _), Some(elevations)) => (scale(elevations), scale(self.angles)),
            ((1, ..), _) => return cut(&title, ANGLE, self.first_bin, &[("", *self)], span),
            _ => (
                Scale { first: self.range(self.first_bin), step: self.range(1) },
                scale(self.angles),
            ),
        };
        let is_sector = shown.dim().0 != 1;
        let (levels, labels) = if is_sector {
            if shown.dim().1 > 1 {
                title += ", strongest elevation";
            }
            let strongest = shown.fold_axis(Axis(1), f64::NAN, |&top, &power| top.max(power));
            let unit = if self.range_step.is_some() { "m" } else { "bins" };
            (strongest, [format!("x ({unit})"), format!("y ({unit})")])
        } else {
            let sky: Array2<f64> = shown.index_axis(Axis(0), 0).to_owned();
            (sky, [ANGLE.to_owned(), "elevation (degrees)".to_owned()])
        };
        Panel(Content::Image(Image {
            title,
            labels,
            levels: levels.mapv_into(decibels),
            rows,
            cols,
            is_sector,
            span,
            marks: Vec::new(),
        }))
    }
}

/// The level against the angle in `bin` of each of the named `maps`, at their first elevation.
pub fn cut(
    title: &str,
    label: &'static str,
    bin: usize,
    maps: &[(&str, Levels<'_>)],
    span: Range<f64>,
) -> Panel {
    let curve = |(name, map): &(&str, Levels<'_>)| {
        let levels = map.power.slice(s![bin, 0, ..]).into_iter().map(|&power| decibels(power));
        Curve {
            name: (*name).to_owned(),
            points: map.angles.values.iter().copied().zip(levels).collect(),
        }
    };
    let curves = maps.iter().map(curve).collect();
    Panel(Content::Curves { title: title.to_owned(), labels: [label, "power (dB)"], curves, span })
}
