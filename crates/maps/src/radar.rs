//! The picture of a radar's frame.

use crate::levels::decibels;
use crate::plot::{Content, Image, Panel, Scale, Scatter};
use inbounds::ops::radar::{Plan, Point};
use ndarray::ArrayRef2;

/// Range against speed with the detections marked, and the `points` seen from above.
///
/// `power` is one frame's of `plan`, and the picture has its bins from the `nearest` range to the `furthest`.
pub fn panels(
    plan: &Plan,
    power: &ArrayRef2<f32>,
    points: &[Point],
    [nearest, furthest]: [f64; 2],
    dynamic_range: f64,
) -> Vec<Panel> {
    let (range_step, speed_step, rows) = (plan.range_step(), plan.speed_step(), power.nrows());
    let bins = crate::shown_bins(power.ncols(), Some(range_step), nearest, Some(furthest));
    let levels =
        power.slice(ndarray::s![.., bins.clone()]).t().mapv(|power| decibels(power.into()));
    let top =
        levels.iter().copied().filter(|level| level.is_finite()).reduce(f64::max).unwrap_or(0.0);
    let speed_of = |row: usize| (row as f64 - (rows / 2) as f64) * speed_step;
    let image = Image {
        title: "range and speed".to_owned(),
        labels: ["speed (m/s, away)".to_owned(), "range (m)".to_owned()],
        levels,
        rows: Scale { first: bins.start as f64 * range_step, step: range_step },
        cols: Scale { first: speed_of(0), step: speed_step },
        is_sector: false,
        span: top - dynamic_range..top,
        marks: points.iter().map(|point| (speed_of(point.row), point.range)).collect(),
    };
    let place = |point: &Point| ((point.position()[0], point.position()[1]), point.speed);
    let scatter = Scatter {
        points: points.iter().filter(|point| point.angle.is_finite()).map(place).collect(),
        reach: bins.end as f64 * range_step,
    };
    vec![Panel(Content::Image(image)), Panel(Content::Scatter(scatter))]
}
